#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/id.h"
#include "common/base/log.h"
#include "services/launcher/failure_output.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DAY_US (MICROSECONDS_PER_SECOND * 24 * 3600)

static const service_t *launcher(arena_t *arena)
{
    service_t *service = ARENA_NEW(arena, service_t);
    service->settings.launcher_dir = mkdtemp(arena_text(arena, "/tmp/slipway-output-XXXXXX"));
    assert_non_null(service->settings.launcher_dir);
    return service;
}

static void assert_emptied_by_age(const service_t *service)
{
    failure_output_prune(service, clock_now_us() + 15 * DAY_US);
    assert_int_equal(rmdir(service->settings.launcher_dir), 0);
}

static const char *keep(arena_t *arena, const service_t *service, const char *const *lines,
                        size_t count)
{
    FailureFacts facts = FAILURE_FACTS__INIT;
    facts.cause = FAILURE_FACTS__CAUSE__GIT_FAILED;
    facts.stage = FAILURE_FACTS__STAGE__FETCH;
    facts.error_stamp = id_new(arena);
    failure_output_keep(service, &facts, LOG_NO_SUBJECT, lines, count);
    return facts.error_stamp;
}

static void output_is_found_under_its_own_stamp_until_it_is_old(void **state)
{
    const service_t *service = launcher(*state);
    const char *first = keep(*state, service, (const char *[]){"one", "two"}, 2);
    keep(*state, service, (const char *[]){arena_printf(*state, "%s forged", first)}, 1);

    failure_output_prune(service, clock_now_us() + 13 * DAY_US);

    assert_string_equal(failure_output_find(*state, service, first),
                        "git_failed at stage fetch\none\ntwo\n");
    assert_null(failure_output_find(*state, service, id_new(*state)));
    assert_emptied_by_age(service);
}

static void a_storm_pushes_out_the_oldest_output(void **state)
{
    enum {
        LINE_BYTES = 1000,
        LINE_COUNT = 100
    };
    const service_t *service = launcher(*state);
    const char *line = memset(arena_alloc(*state, LINE_BYTES + 1), 'x', LINE_BYTES);
    const char *lines[LINE_COUNT];
    for (size_t i = 0; i < LINE_COUNT; i++) {
        lines[i] = line;
    }
    const char *oldest = keep(*state, service, lines, 1);
    const char *newest = NULL;

    for (int i = 0; i <= 2 * FAILURE_OUTPUT_FILE_BYTES / (LINE_BYTES * LINE_COUNT); i++) {
        newest = keep(*state, service, lines, LINE_COUNT);
    }

    assert_null(failure_output_find(*state, service, oldest));
    assert_non_null(strstr(failure_output_find(*state, service, newest), line));
    assert_emptied_by_age(service);
}

static void only_the_last_lines_are_kept_and_none_controls_a_terminal(void **state)
{
    buffer_t printed = {0};
    for (int i = 1; i <= 150; i++) {
        buffer_printf(&printed, "line %d\r\n", i);
    }
    buffer_append_text(&printed, "\033[2J plum-7731");
    const char **lines = NULL;

    size_t count = failure_output_lines(*state, buffer_finish(&printed, *state),
                                        (const char *[]){"plum-7731"}, 1, &lines);

    assert_int_equal(count, 100);
    assert_string_equal(lines[0], "line 52");
    assert_string_equal(lines[99], "\uFFFD[2J [redacted]");
}

int main(void)
{
    log_configure("test", "", (log_options_t){.least = LOG_LEVEL_ERROR});
    const struct CMUnitTest tests[] = {
        ARENA_TEST(output_is_found_under_its_own_stamp_until_it_is_old),
        ARENA_TEST(a_storm_pushes_out_the_oldest_output),
        ARENA_TEST(only_the_last_lines_are_kept_and_none_controls_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
