#include "services/cli/reference/parameters.h"

#include "common/base/text.h"

static const char *value_name(const setting_t *setting)
{
    if (setting->kind == SETTING_TEXT) {
        return text_ends_with(setting->flag, "-dir") ? "FOLDER" : "TEXT";
    }
    return setting->kind == SETTING_NUMBER ? "N" : NULL;
}

const parameter_t *parameters_of_program(arena_t *arena, program_t program)
{
    parameter_t *parameters = ARENA_ARRAY(arena, parameter_t, SETTING_COUNT + 1);
    parameter_t *next = parameters;
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (!(setting->programs & program)) {
            continue;
        }
        const char *fallback =
            setting->fallback ? arena_printf(arena, "; default %s", setting->fallback) : "";
        *next++ = (parameter_t){
            .name = arena_printf(arena, "--%s", setting->flag),
            .value = value_name(setting),
            .help = arena_printf(arena, "%s (%s%s)", setting->help,
                                 setting_variable(arena, setting), fallback),
        };
    }
    return parameters;
}

const parameter_t *parameters_of_command(arena_t *arena, const command_t *command)
{
    return text_equal(command->name, "up") ? parameters_of_program(arena, PROGRAM_UP)
                                           : command->parameters;
}
