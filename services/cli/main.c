#include "services/cli/command/dispatch.h"

int main(int argc, char **argv)
{
    return command_dispatch(argc, argv);
}
