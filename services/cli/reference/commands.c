#include "services/cli/reference/commands.h"

#include "common/base/text.h"
#include "services/cli/reference/completer.h"
#include "services/cli/reference/manual.h"

#define SHELLS "bash|zsh|fish"

/* Each script only asks `slipway complete`, so it suits every version. That prints a candidate and
 * its description on each line, and fails if the word is rather a file's name. */
static const char BASH_SCRIPT[] =
    "_slipway() {\n"
    "    local found candidate\n"
    "    COMPREPLY=()\n"
    "    found=$(slipway complete -- \"${COMP_WORDS[@]:1:COMP_CWORD}\" 2>/dev/null) ||\n"
    "        compopt -o default 2>/dev/null\n"
    "    while IFS=$'\\t' read -r candidate _; do\n"
    "        [[ $candidate ]] && printf -v candidate %q \"$candidate\" && "
    "COMPREPLY+=(\"$candidate\")\n"
    "    done <<<\"$found\"\n"
    "    return 0\n"
    "}\n"
    "complete -F _slipway slipway\n";

static const char ZSH_SCRIPT[] =
    "#compdef slipway\n"
    "_slipway() {\n"
    "    local found\n"
    "    local -a candidates\n"
    "    found=$(slipway complete -- \"${(@Q)words[2,CURRENT]}\" 2>/dev/null) || {\n"
    "        compset -P '--*='\n"
    "        _files\n"
    "        return\n"
    "    }\n"
    "    found=${${found//\\\\/\\\\\\\\}//:/\\\\:}\n"
    "    candidates=(${(f)${found//$'\\t'/:}})\n"
    "    _describe -V slipway candidates\n"
    "}\n"
    "if [[ $funcstack[1] == _slipway ]]; then _slipway; else compdef _slipway slipway; fi\n";

static const char FISH_SCRIPT[] =
    "function __slipway_complete\n"
    "    set -l current (commandline -ct)\n"
    "    slipway complete -- (commandline -opc)[2..] \"$current\" 2>/dev/null\n"
    "    or __fish_complete_path \"$current\"\n"
    "end\n"
    "complete -c slipway -f -k -a '(__slipway_complete)'\n";

static Problem *print_script(invocation_t *invocation)
{
    static const char *const SCRIPTS[][2] = {
        {"bash", BASH_SCRIPT}, {"zsh", ZSH_SCRIPT}, {"fish", FISH_SCRIPT}};
    const char *shell = invocation_value(invocation, SHELLS);
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++) {
        if (text_equal(shell, SCRIPTS[i][0])) {
            fputs(SCRIPTS[i][1], stdout);
            return NULL;
        }
    }
    return usage_problem(invocation->arena, "there is no completion for the shell \"%s\"", shell);
}

const command_t REFERENCE_COMMANDS[] = {
    {
        "completion",
        "Print the script with which a shell completes commands, flags, tasks and names",
        .details = "An installed Slipway needs none. Otherwise, add one of these to your shell's "
                   "start-up file:\n\n"
                   "  source <(slipway completion bash)\n"
                   "  source <(slipway completion zsh)\n"
                   "  slipway completion fish | source",
        .parameters = PARAMETERS({SHELLS, .help = "The shell"}),
        .offline = true,
        .run = print_script,
    },
    {
        "complete",
        "Print what the last of these words may become",
        .hidden = true,
        .main = completer_main,
    },
    {
        "manual-page",
        "Print a program's manual page as roff",
        .parameters = PARAMETERS({"PROGRAM", .help = "slipway, or a service's program"}),
        .hidden = true,
        .offline = true,
        .run = manual_print,
    },
    {0},
};
