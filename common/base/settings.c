#include "common/base/settings.h"

#include "common/base/secret_file.h"
#include "common/base/text.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    OPTION_HELP = 'h',
    OPTION_VERSION = 'V',
    FIRST_SETTING_OPTION = 256
};

const char *setting_variable(arena_t *arena, const setting_t *setting)
{
    char *name = arena_printf(arena, "SLIPWAY_%s", setting->flag);
    for (char *letter = name; *letter; letter++) {
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    }
    return name;
}

const char *setting_value(arena_t *arena, const settings_t *settings, const setting_t *setting)
{
    const void *value = (const char *)settings + setting->offset;
    if (setting->kind == SETTING_NUMBER) {
        return arena_printf(arena, "%" PRId64, *(const int64_t *)value);
    }
    if (setting->kind == SETTING_SWITCH) {
        return *(const bool *)value ? "true" : "false";
    }
    return *(const char *const *)value;
}

log_options_t settings_log_options(const settings_t *settings)
{
    log_level_t level = LOG_LEVEL_INFO;
    if (!log_level_parse(settings->log_level, &level)) {
        fprintf(stderr, "--log-level must be debug, info, warning or error, not \"%s\"\n",
                settings->log_level);
        exit(EXIT_USAGE);
    }
    const char *format = text_or(settings->log_format, "");
    bool json = strcasecmp(format, "json") == 0;
    if (!json && strcasecmp(format, "text") != 0) {
        fprintf(stderr, "--log-format must be text or json, not \"%s\"\n", format);
        exit(EXIT_USAGE);
    }
    return (log_options_t){.least = level, .json = json};
}

/* `source` is the flag or variable that gave the text. */
static void assign(settings_t *settings, const setting_t *setting, const char *text,
                   const char *source)
{
    static const char *const SWITCHED_ON[] = {"true", "1"};
    static const char *const SWITCHED_OFF[] = {"false", "0", ""};
    void *value = (char *)settings + setting->offset;
    int64_t number = 0;
    if (setting->kind == SETTING_TEXT) {
        *(const char **)value = text;
    } else if (setting->kind == SETTING_SWITCH) {
        *(bool *)value = text_in_list(text, SWITCHED_ON, COUNT_OF(SWITCHED_ON));
        if (!*(bool *)value && !text_in_list(text, SWITCHED_OFF, COUNT_OF(SWITCHED_OFF))) {
            fprintf(stderr, "%s must be true or false, not \"%s\"\n", source, text);
            exit(EXIT_USAGE);
        }
    } else if (text_to_integer(text, &number) && number >= setting->least &&
               number <= setting->most) {
        *(int64_t *)value = number;
    } else {
        fprintf(stderr, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not \"%s\"\n",
                source, setting->least, setting->most, text);
        exit(EXIT_USAGE);
    }
}

static void print_help(arena_t *arena, program_t program, const char *usage)
{
    static const char *const ARGUMENTS[] = {
        [SETTING_TEXT] = " TEXT", [SETTING_NUMBER] = " N", [SETTING_SWITCH] = ""};
    printf("Usage: %s [flags]\n\nA flag overrides its variable. VARIABLE_FILE names a file that "
           "holds the value.\n",
           usage);
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        if (setting->programs & program) {
            printf("\n  --%s%s, %s\n      %s", setting->flag, ARGUMENTS[setting->kind],
                   setting_variable(arena, setting), setting->help);
            puts(setting->fallback ? arena_printf(arena, " (default %s)", setting->fallback) : "");
        }
    }
}

static struct option *options_for(arena_t *arena, program_t program)
{
    struct option *options = ARENA_ARRAY(arena, struct option, SETTING_COUNT + 3);
    struct option *next = options;
    *next++ = (struct option){.name = "help", .val = OPTION_HELP};
    *next++ = (struct option){.name = "version", .val = OPTION_VERSION};
    for (size_t i = 0; i < SETTING_COUNT; i++) {
        if (SETTINGS[i].programs & program) {
            *next++ = (struct option){
                .name = SETTINGS[i].flag,
                .has_arg = SETTINGS[i].kind == SETTING_SWITCH ? no_argument : required_argument,
                .val = FIRST_SETTING_OPTION + (int)i,
            };
        }
    }
    return options;
}

/* The variable's value, or the text of the file that VARIABLE_FILE names. */
static const char *value_from_environment(arena_t *arena, const char *variable)
{
    /* Settings last as long as the process. */
    static arena_t *file_texts;
    const char *value = getenv(variable);
    const char *path = getenv(arena_printf(arena, "%s_FILE", variable));
    if (text_empty(path)) {
        return value;
    }
    if (!text_empty(value)) {
        fprintf(stderr, "%s and %s_FILE are both set: keep one\n", variable, variable);
        exit(EXIT_USAGE);
    }
    file_texts = file_texts ? file_texts : arena_new();
    const char *reason = NULL;
    value = secret_file_read(file_texts, path, &reason);
    if (!value) {
        fprintf(stderr, "cannot read \"%s\", which %s_FILE names: %s\n", path, variable, reason);
        exit(EXIT_USAGE);
    }
    return value;
}

settings_t settings_read(program_t program, const char *usage, int argc, char **argv)
{
    settings_t settings = {0};
    arena_t *arena = arena_new();
    for (const setting_t *setting = SETTINGS; setting < SETTINGS + SETTING_COUNT; setting++) {
        const char *variable = setting_variable(arena, setting);
        const char *given =
            setting->programs & program ? value_from_environment(arena, variable) : NULL;
        assign(&settings, setting, text_or(given, text_or(setting->fallback, "")), variable);
    }

    const struct option *options = options_for(arena, program);
    optind = 0;
    int option = 0;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) >= FIRST_SETTING_OPTION) {
        const setting_t *setting = &SETTINGS[option - FIRST_SETTING_OPTION];
        assign(&settings, setting, optarg ? optarg : "true",
               arena_printf(arena, "--%s", setting->flag));
    }
    if (option == OPTION_HELP) {
        print_help(arena, program, usage);
    }
    arena_destroy(&arena);

    if (option == OPTION_VERSION) {
        puts("slipway " SLIPWAY_VERSION);
    }
    if (option == OPTION_HELP || option == OPTION_VERSION) {
        exit(EXIT_SUCCESS);
    }
    if (option == -1 && optind < argc) {
        fprintf(stderr, "unexpected argument \"%s\"\n", argv[optind]);
    }
    if (option != -1 || optind < argc) {
        fprintf(stderr, "Run `%s --help` for the flags.\n", usage);
        exit(EXIT_USAGE);
    }
    settings_log_options(&settings); /* so that `up` refuses what its services would */
    return settings;
}

const char *settings_take_secret(arena_t *arena, const char *given)
{
    const char *secret = arena_text(arena, text_trim(arena, given));
    if (!text_empty(given)) {
        memset((char *)given, '*', strlen(given));
    }
    return secret;
}
