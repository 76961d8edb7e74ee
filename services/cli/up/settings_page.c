#include "services/cli/up/settings_page.h"

#include "common/base/settings.h"

#include <inttypes.h>
#include <stdlib.h>

static const char INTRODUCTION[] =
    "# Settings\n"
    "\n"
    "Each setting is a flag and a variable, and the flag wins. `slipway up` hands each setting "
    "that\n"
    "it takes to the services that need it, and chooses the others itself. Give secrets as\n"
    "variables: every user of a machine can read a program's flags.\n"
    "\n"
    "In place of any variable, `VARIABLE_FILE` may name a file that holds its value, as in\n"
    "`SLIPWAY_OPERATOR_TOKEN_FILE=/run/secrets/operator-token`. It is read once, at the start. A\n"
    "byte-order mark, carriage returns and surrounding white space are ignored.\n"
    "\n"
    "This page is generated: `slipway settings-page > docs/settings.md`.\n"
    "\n"
    "| Flag | Variable | Value | Default | Taken by | Meaning |\n"
    "| --- | --- | --- | --- | --- | --- |\n";

static void print_programs(unsigned programs)
{
    static const struct {
        program_t program;
        const char *name;
    } NAMES[] = {
        {PROGRAM_UP, "up"},
        {PROGRAM_GATEWAY, "gateway"},
        {PROGRAM_ENGINE, "workflow-engine"},
        {PROGRAM_LAUNCHER, "launcher"},
        {PROGRAM_PROJECTOR, "error-projector"},
    };
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        if (programs & NAMES[i].program) {
            printf("%s%s", separator, NAMES[i].name);
            separator = ", ";
        }
    }
}

static const char *describe_value(arena_t *arena, const setting_t *setting)
{
    if (setting->kind == SETTING_NUMBER) {
        return arena_printf(arena, "%" PRId64 " to %" PRId64, setting->least, setting->most);
    }
    return setting->kind == SETTING_SWITCH ? "true or false" : "text";
}

int settings_page_main(UNUSED int argc, UNUSED char **argv)
{
    arena_t *arena = arena_new();
    fputs(INTRODUCTION, stdout);
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        printf("| `--%s` | `%s` | %s | %s | ", setting->flag, setting_variable(arena, setting),
               describe_value(arena, setting),
               setting->fallback ? arena_printf(arena, "`%s`", setting->fallback) : "");
        print_programs(setting->programs);
        printf(" | %s |\n", setting->help);
    }
    arena_destroy(&arena);
    return EXIT_SUCCESS;
}
