#include "common/db/address.h"
#include "services/workflow-engine/engine.h"

int main(int argc, char **argv)
{
    service_t *service = service_new(PROGRAM_ENGINE, "workflow-engine", argc, argv);
    db_check_address(service);
    port_check_settings(service);
    engine_t *engine = engine_new(service);
    service_run(service, NULL, NULL);
    engine_destroy(&engine);
    service_destroy(&service);
    return 0;
}
