#include "tests/unit/unit.h"

#include "common/base/settings.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OUTPUT_CAPACITY = 1 << 16
};

static settings_t read_with(program_t program, char *flag)
{
    char *argv[] = {"program", flag, NULL};
    return settings_read(program, "program", flag ? 2 : 1, argv);
}

/* Reading exits on a mistake and after --help, so a child does it. Returns what it printed. */
static const char *output_of_exit(arena_t *arena, program_t program, char *flag,
                                  int expected_status)
{
    FILE *output = tmpfile();
    assert_non_null(output);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(output), STDOUT_FILENO);
        dup2(fileno(output), STDERR_FILENO);
        read_with(program, flag);
        _exit(EXIT_FAILURE);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), expected_status);
    char *text = arena_alloc(arena, OUTPUT_CAPACITY + 1);
    assert_true(pread(fileno(output), text, OUTPUT_CAPACITY, 0) > 0);
    fclose(output);
    return text;
}

static void a_flag_overrides_a_variable_which_overrides_the_default(UNUSED void **state)
{
    unsetenv("SLIPWAY_LEASE_S");
    assert_int_equal(read_with(PROGRAM_LAUNCHER, NULL).lease_s, 60);
    setenv("SLIPWAY_LEASE_S", "5", 1);
    assert_int_equal(read_with(PROGRAM_LAUNCHER, NULL).lease_s, 5);
    assert_int_equal(read_with(PROGRAM_LAUNCHER, "--lease-s=9").lease_s, 9);
    unsetenv("SLIPWAY_LEASE_S");
}

static void a_program_reads_only_its_own_settings(void **state)
{
    setenv("SLIPWAY_DATABASE_URL", "dbname=x", 1);
    assert_string_equal(read_with(PROGRAM_ENGINE, NULL).database_url, "dbname=x");
    assert_string_equal(read_with(PROGRAM_LAUNCHER, NULL).database_url, "");
    unsetenv("SLIPWAY_DATABASE_URL");
    const char *help = output_of_exit(*state, PROGRAM_LAUNCHER, "--help", EXIT_SUCCESS);
    assert_non_null(strstr(help, "--lease-s N, SLIPWAY_LEASE_S"));
    assert_null(strstr(help, "--database-url"));
}

static void a_switch_is_on_once_it_is_named(UNUSED void **state)
{
    unsetenv("SLIPWAY_DEMO");
    assert_false(read_with(PROGRAM_UP, NULL).demo);
    assert_true(read_with(PROGRAM_UP, "--demo").demo);
}

static void a_mistake_ends_the_program_and_is_named(void **state)
{
    static char *const MISTAKES[][2] = {
        {"--lease-s=0", "--lease-s must be a whole number from 1"},
        {"--lease-s=soon", "not \"soon\""},
        {"--no-such-flag", "no-such-flag"},
        {"stray", "unexpected argument \"stray\""},
    };
    for (size_t i = 0; i < COUNT_OF(MISTAKES); i++) {
        const char *output = output_of_exit(*state, PROGRAM_LAUNCHER, MISTAKES[i][0], EXIT_USAGE);
        assert_non_null(strstr(output, MISTAKES[i][1]));
    }
}

static void no_two_settings_share_a_flag_or_a_field(UNUSED void **state)
{
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            assert_string_not_equal(SETTINGS[i].flag, SETTINGS[earlier].flag);
            assert_int_not_equal(SETTINGS[i].offset, SETTINGS[earlier].offset);
        }
    }
}

static void write_file(const char *path, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    fclose(file);
}

static void a_value_may_come_from_a_file_as_people_save_it(void **state)
{
    static const char SAVED[] = "\xEF\xBB\xBF a-secret\r\n";
    static const char UTF_16[] = "\xFF\xFEs\0e\0";
    char path[] = "/tmp/slipway-setting-XXXXXX";
    close(mkstemp(path));
    setenv("SLIPWAY_GITHUB_TOKEN_FILE", path, 1);

    write_file(path, SAVED, sizeof SAVED - 1);
    assert_string_equal(read_with(PROGRAM_ENGINE, NULL).github_token, "a-secret");
    assert_string_equal(read_with(PROGRAM_LAUNCHER, NULL).github_token, "");

    setenv("SLIPWAY_GITHUB_TOKEN", "another", 1);
    assert_non_null(strstr(output_of_exit(*state, PROGRAM_ENGINE, NULL, EXIT_USAGE), "both set"));
    unsetenv("SLIPWAY_GITHUB_TOKEN");
    write_file(path, UTF_16, sizeof UTF_16 - 1);
    assert_non_null(strstr(output_of_exit(*state, PROGRAM_ENGINE, NULL, EXIT_USAGE), "not UTF-8"));
    unlink(path);
    assert_non_null(strstr(output_of_exit(*state, PROGRAM_ENGINE, NULL, EXIT_USAGE), path));
    unsetenv("SLIPWAY_GITHUB_TOKEN_FILE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(a_flag_overrides_a_variable_which_overrides_the_default),
        ARENA_TEST(a_program_reads_only_its_own_settings),
        ARENA_TEST(a_switch_is_on_once_it_is_named),
        ARENA_TEST(a_mistake_ends_the_program_and_is_named),
        ARENA_TEST(no_two_settings_share_a_flag_or_a_field),
        ARENA_TEST(a_value_may_come_from_a_file_as_people_save_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
