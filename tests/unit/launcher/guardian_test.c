#include "common/base/clock.h"
#include "common/base/memory.h"
#include "services/launcher/guardian/guardian.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    HOUR_MS = 3600 * 1000
};

/* Prints the id of a grandchild that has left the session and ignores SIGTERM. */
static const char ESCAPING[] =
    "(setsid sh -c 'trap \"\" TERM; echo $$; exec sleep 600' &) ; exec sleep 600";

typedef struct {
    bool ended;
    process_end_t end;
} outcome_t;

static struct event_base *loop;
static guardian_t *guardian;

static int start_guardian(UNUSED void **state)
{
    loop = event_base_new();
    guardian = guardian_start(loop, -1);
    guardian_allow_until(guardian, clock_monotonic_ms() + HOUR_MS);
    return 0;
}

static int stop_guardian(UNUSED void **state)
{
    guardian_destroy(&guardian);
    event_base_free(loop);
    return 0;
}

static void on_ended(void *outcome, process_end_t end)
{
    *(outcome_t *)outcome = (outcome_t){true, end};
}

static process_end_t await(const outcome_t *outcome)
{
    while (!outcome->ended) {
        event_base_loop(loop, EVLOOP_ONCE);
    }
    return outcome->end;
}

static process_t *start(const char *program, const char *script, int output, outcome_t *outcome)
{
    process_spec_t spec = {.arguments = (const char *[]){program, "-c", script, NULL},
                           .environment = (const char *[]){"PATH=/usr/bin:/bin", "CODE=7", NULL},
                           .folder = "/",
                           .descriptors = {-1, output, -1}};
    return process_start(guardian, &spec, on_ended, outcome);
}

static process_t *start_escaping(outcome_t *outcome, pid_t *grandchild)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    process_t *process = start("sh", ESCAPING, ends[1], outcome);
    close(ends[1]);
    char text[32] = "";
    assert_true(read(ends[0], text, sizeof text - 1) > 0);
    close(ends[0]);
    *grandchild = (pid_t)strtol(text, NULL, 10);
    return process;
}

static void a_child_gets_its_folder_and_only_its_environment(UNUSED void **state)
{
    outcome_t outcome = {0};
    start("sh", "[ \"$PWD$HOME\" = / ] && exit $CODE", -1, &outcome);
    assert_int_equal(await(&outcome).exit_code, 7);
}

static void a_start_that_fails_gives_its_errno(UNUSED void **state)
{
    outcome_t missing = {0};
    outcome_t oversized = {0};
    static char script[300 * 1024];
    memset(script, ' ', sizeof script - 1);
    start("no-such-program", "", -1, &missing);
    start("sh", script, STDOUT_FILENO, &oversized);
    assert_int_equal(await(&missing).start_error, ENOENT);
    assert_int_equal(await(&oversized).start_error, E2BIG);
}

static void write_program(const char *path, const char *text, mode_t mode)
{
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, mode);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

static process_end_t run_in(const char *folder, const char *program, const char *path_variable)
{
    outcome_t outcome = {0};
    process_spec_t spec = {.arguments = (const char *[]){program, "4", NULL},
                           .environment = (const char *[]){path_variable, NULL},
                           .folder = folder,
                           .descriptors = {-1, -1, -1}};
    process_start(guardian, &spec, on_ended, &outcome);
    return await(&outcome);
}

static void a_program_is_looked_for_as_a_shell_would(UNUSED void **state)
{
    char folder[] = "/tmp/slipway-guardian-XXXXXX";
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    assert_int_equal(mkdir("denied", S_IRWXU), 0);
    write_program("denied/tool", "exit 1", S_IRUSR);
    write_program("tool", "exit $1", S_IRWXU);

    assert_int_equal(run_in(folder, "tool", "PATH=missing:tool:denied:").exit_code, 4);
    assert_int_equal(run_in(folder, "./tool", "PATH=denied").exit_code, 4);
    assert_int_equal(run_in(folder, "tool", "PATH=denied:missing").start_error, EACCES);
    assert_int_equal(run_in(folder, "", "PATH=.").start_error, ENOENT);
    assert_int_equal(run_in(folder, "false", NULL).exit_code, 1);
    assert_int_equal(unlink("tool") + unlink("denied/tool") + rmdir("denied") + rmdir(folder), 0);
    assert_int_equal(chdir("/"), 0);
    assert_int_equal(run_in(folder, "false", NULL).start_error, ENOENT);
}

static void children_that_start_together_each_get_their_own_end(UNUSED void **state)
{
    static const char *const PROGRAMS[] = {"sh", "no-such-program", "/", "/dev/null/sh"};
    static const int ERRORS[] = {0, ENOENT, EACCES, ENOTDIR};
    static outcome_t outcomes[1000];
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        char script[16];
        snprintf(script, sizeof script, "exit %zu", i % 128);
        start(PROGRAMS[i % COUNT_OF(PROGRAMS)], script, -1, &outcomes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        int error = ERRORS[i % COUNT_OF(ERRORS)];
        assert_int_equal(await(&outcomes[i]).start_error, error);
        assert_int_equal(outcomes[i].end.exit_code, error ? 0 : i % 128);
    }
}

static void a_child_can_be_stopped_before_it_reaches_its_program(UNUSED void **state)
{
    static outcome_t outcomes[100];
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        process_terminate(start("sh", "exec sleep 600", -1, &outcomes[i]));
    }
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        assert_int_equal(await(&outcomes[i]).signal_number, SIGTERM);
    }
}

static void ending_a_child_kills_its_descendants_and_no_others(UNUSED void **state)
{
    outcome_t first = {0};
    outcome_t second = {0};
    pid_t first_grandchild = 0;
    pid_t second_grandchild = 0;
    process_t *process = start_escaping(&first, &first_grandchild);
    start_escaping(&second, &second_grandchild);

    process_terminate(process);
    assert_int_equal(await(&first).signal_number, SIGTERM);
    assert_int_equal(kill(first_grandchild, 0), -1);
    assert_int_equal(kill(second_grandchild, 0), 0);

    guardian_destroy(&guardian);
    assert_int_equal(kill(second_grandchild, 0), -1);
}

static void nothing_lives_or_starts_past_the_deadline(UNUSED void **state)
{
    outcome_t running = {0};
    outcome_t late = {0};
    pid_t grandchild = 0;
    guardian_allow_until(guardian, clock_monotonic_ms() + 2000);
    start_escaping(&running, &grandchild);
    assert_int_equal(await(&running).signal_number, SIGKILL);
    assert_int_equal(kill(grandchild, 0), -1);

    start("sh", "exit 0", -1, &late);
    assert_int_equal(await(&late).start_error, ECANCELED);
}

static void starts_beyond_what_the_channel_holds_all_run(UNUSED void **state)
{
    static outcome_t outcomes[40];
    static char script[64 * 1024] = "exit 3";
    memset(script + strlen(script), ' ', sizeof script - strlen(script) - 1);
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        int output = open("/dev/null", O_WRONLY | O_CLOEXEC);
        start("sh", script, output, &outcomes[i]);
        close(output);
    }
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        assert_int_equal(await(&outcomes[i]).exit_code, 3);
    }
}

#define GUARDED_TEST(test) cmocka_unit_test_setup_teardown(test, start_guardian, stop_guardian)

int main(void)
{
    const struct CMUnitTest tests[] = {
        GUARDED_TEST(a_child_gets_its_folder_and_only_its_environment),
        GUARDED_TEST(a_start_that_fails_gives_its_errno),
        GUARDED_TEST(a_program_is_looked_for_as_a_shell_would),
        GUARDED_TEST(children_that_start_together_each_get_their_own_end),
        GUARDED_TEST(a_child_can_be_stopped_before_it_reaches_its_program),
        GUARDED_TEST(ending_a_child_kills_its_descendants_and_no_others),
        GUARDED_TEST(nothing_lives_or_starts_past_the_deadline),
        GUARDED_TEST(starts_beyond_what_the_channel_holds_all_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
