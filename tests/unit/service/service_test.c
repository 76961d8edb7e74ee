#include "common/service/service.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STUCK_HOOK_GAVE_UP = 9
};

static void stuck_exit_hook(void)
{
    sleep(30);
    _exit(STUCK_HOOK_GAVE_UP);
}

static void a_finished_service_exits_although_a_library_hangs(UNUSED void **state)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        service_t *service = service_new(PROGRAM_PROJECTOR, "stuck", 1, (char *[]){"stuck", NULL});
        atexit(stuck_exit_hook);
        service_finish(service);
        service_run(service, NULL, NULL);
        service_destroy(&service);
        exit(EXIT_SUCCESS);
    }

    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_finished_service_exits_although_a_library_hangs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
