#include "services/launcher/launcher.h"

int main(int argc, char **argv)
{
    service_t *service = service_new(PROGRAM_LAUNCHER, "launcher", argc, argv);
    int exit_code = launcher_run(service);
    service_destroy(&service);
    return exit_code;
}
