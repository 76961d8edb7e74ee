#include "services/cli/reference/manual.h"

#include "common/base/text.h"
#include "services/cli/command/arguments.h"
#include "services/cli/command/help.h"
#include "services/cli/reference/parameters.h"

#include <limits.h>
#include <string.h>

typedef struct {
    const char *name;
    program_t program;
    const char *summary;
} service_page_t;

static const service_page_t SERVICE_PAGES[] = {
    {"slipway-gateway", PROGRAM_GATEWAY, "serve Slipway's API and web app"},
    {"slipway-workflow-engine", PROGRAM_ENGINE, "decide what happens to Slipway's tasks"},
    {"slipway-launcher", PROGRAM_LAUNCHER, "make checkouts and run agents for Slipway"},
    {"slipway-error-projector", PROGRAM_PROJECTOR, "sum up Slipway's failures, and send webhooks"},
};

static const char *const VARIABLES[][2] = {
    {"SLIPWAY_URL", "The instance to talk to; by default the one that runs on this machine"},
    {"SLIPWAY_TOKEN", "The token to use; by default that of the local instance's operator"},
    {"SLIPWAY_DATA_DIR", "The data folder; by default ~/.local/share/slipway"},
    {"NO_COLOR", "Turns colours off"},
    {"SSL_CERT_FILE", "The certificate authorities to trust for an https address"},
};

/* One line of text, in which roff must find no request or escape. */
static void print_line(const char *text, size_t size)
{
    static const char *const ESCAPES[UCHAR_MAX + 1] = {
        ['\\'] = "\\e", ['-'] = "\\-", ['`'] = "\\(ga", ['\''] = "\\(aq", ['~'] = "\\(ti"};
    fputs("\\&", stdout);
    for (const char *letter = text; letter < text + size; letter++) {
        const char *escape = ESCAPES[(unsigned char)*letter];
        if (escape) {
            fputs(escape, stdout);
        } else {
            putchar(*letter);
        }
    }
    putchar('\n');
}

/* Indented lines are examples or tables, so they keep their shape. */
static void print_text(const char *text)
{
    while (*text) {
        size_t size = strcspn(text, "\n");
        bool is_indented = *text == ' ';
        fputs(is_indented ? ".nf\n" : "", stdout);
        if (size == 0) {
            puts(".PP");
        } else {
            print_line(text, size);
        }
        fputs(is_indented ? ".fi\n" : "", stdout);
        text += size + (text[size] == '\n');
    }
}

static void print_item(const char *term, const char *meaning)
{
    puts(".TP\n.B");
    print_text(term);
    print_text(meaning);
}

static void print_parameters(arena_t *arena, const parameter_t *parameter)
{
    for (; parameter && parameter->name; parameter++) {
        print_item(help_spelling(arena, parameter), help_meaning(arena, parameter));
    }
}

static void print_heading(const char *name, const char *summary, const char *synopsis)
{
    printf(".TH %s 1 \"\" \"slipway " SLIPWAY_VERSION "\" \"Slipway\"\n.nh\n.ad l\n"
           ".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n.B %s\n%s\n.SH DESCRIPTION\n",
           name, name, summary, name, synopsis);
}

static void print_command(arena_t *arena, const command_t *command)
{
    printf(".SS \"%s\"\n", help_usage(arena, command));
    print_text(arena_printf(arena, "%s.", command->summary));
    if (command->details) {
        puts(".PP");
        print_text(command->details);
    }
    print_parameters(arena, parameters_of_command(arena, command));
}

/* Those of one word if `group` is NULL. */
static void print_commands(arena_t *arena, const command_group_t *group)
{
    for (size_t i = 0; command_at(i); i++) {
        if (command_is_listed_in(command_at(i), group)) {
            print_command(arena, command_at(i));
        }
    }
}

static void print_cli_page(arena_t *arena)
{
    print_heading("slipway", "launch coding agents on tasks, each in its own checkout",
                  "COMMAND [arguments] [flags]");
    print_text(HELP_BEGINNING);
    puts(".SH COMMON FLAGS");
    print_parameters(arena, COMMON_FLAGS);
    print_item("--help", "Explain the command");
    print_item("--version", "Print the version");
    puts(".SH COMMANDS");
    print_commands(arena, NULL);
    for (const command_group_t *group = COMMAND_GROUPS; group->name; group++) {
        printf(".SH \"COMMANDS: %s\"\n", group->name);
        print_text(arena_printf(arena, "%s.", group->summary));
        print_commands(arena, group);
    }
    puts(".SH ENVIRONMENT");
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        print_item(VARIABLES[i][0], VARIABLES[i][1]);
    }
    puts(".SH EXIT STATUS");
    print_text("0 for success, 1 for a failure, 2 for a mistake in the command line, and 130 after "
               "Ctrl-C.");
    puts(".SH SEE ALSO");
    for (size_t i = 0; i < COUNT_OF(SERVICE_PAGES); i++) {
        printf(".BR %s (1),\n", SERVICE_PAGES[i].name);
    }
    print_text("and the manual in share/doc/slipway, under /usr or /usr/local.");
}

static void print_service_page(arena_t *arena, const service_page_t *page)
{
    print_heading(page->name, page->summary, "[flags]");
    print_text("One of the four services that `slipway up` runs for one person, and that a "
               "deployment runs any number of.\n\n"
               "Each flag overrides the variable named with it. In place of a variable, "
               "VARIABLE_FILE may name a file that holds its value. Give secrets in those ways: "
               "every user of a machine can read a program's flags.");
    puts(".SH FLAGS");
    print_parameters(arena, parameters_of_program(arena, page->program));
    puts(".SH SEE ALSO\n.BR slipway (1)");
}

Problem *manual_print(invocation_t *invocation)
{
    const char *program = invocation_value(invocation, "PROGRAM");
    if (text_equal(program, "slipway")) {
        print_cli_page(invocation->arena);
        return NULL;
    }
    for (size_t i = 0; i < COUNT_OF(SERVICE_PAGES); i++) {
        if (text_equal(program, SERVICE_PAGES[i].name)) {
            print_service_page(invocation->arena, &SERVICE_PAGES[i]);
            return NULL;
        }
    }
    return usage_problem(invocation->arena, "there is no page for the program \"%s\"", program);
}
