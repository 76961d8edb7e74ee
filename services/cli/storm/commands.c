#include "services/cli/storm/commands.h"

#include "services/cli/storm/trace_writer.h"

const command_t STORM_COMMANDS[] = {
    {
        "storm record",
        "Export a stretch of real traffic as a trace",
        .details =
            "The trace has arrivals, the shapes of workflows, the lengths and sizes of turns,\n"
            "failures, recoveries and cancels. It has no text, names or ids.",
        .parameters = PARAMETERS(
            {"--from", "TIME",
             .help = "RFC 3339, or a while ago such as 30m (default: 1h before --to)"},
            {"--to", "TIME", .help = "Likewise (default: now)"},
            {"--all-workspaces", .help = "Every workspace but those of storms"},
            {"--files", "N", .help = "The size of each repository's stand-in (default: 100)"},
            TRACE_OUTPUT_PARAMETER),
        .run = storm_record,
    },
    {
        "storm generate",
        "Make a seeded trace",
        .details = "  burst           every task at once\n"
                   "  steady          random arrivals at a constant rate\n"
                   "  ramp            a rate that rises from nothing to --rate\n"
                   "  hot-repository  a burst of checkouts of one repository's branches\n"
                   "  wip-pileup      more tasks than two limited steps can take\n"
                   "  failure-wave    a stretch of failures, then recoveries that race\n"
                   "  duplicates      creations and messages that are sent several times",
        .parameters = PARAMETERS(
            {"SHAPE", .help = "One of the shapes above"},
            {"--tasks", "N", .help = "How many tasks (default: 1000)"},
            {"--rate", "N", .help = "Arrivals a second (default: 100; none for a burst)"},
            {"--turn-ms", "N", .help = "The mean length of a turn (default: 50)"},
            {"--output-bytes", "N", .help = "The mean size of an answer (default: 1000)"},
            {"--wip", "N", .help = "The limit of wip-pileup's steps (default: 4)"},
            {"--files", "N", .help = "The size of hot-repository's repository (default: 100)"},
            {"--seed", "N", .help = "The same seed gives the same trace (default: 1)"},
            TRACE_OUTPUT_PARAMETER),
        .offline = true,
        .run = storm_generate,
    },
    {
        "storm replay",
        "Play a trace against Slipway, and give a verdict",
        .details =
            "It needs the operator's token. It works in a workspace of its own, where only a\n"
            "scripted agent can run, and removes that afterwards. The exit status is 0 only\n"
            "if the verdict is `passed`.",
        .parameters = PARAMETERS(
            {"TRACE", .help = "A trace's file, or - for standard input"},
            {"--speed", "N", .help = "Play N times as fast, turns included (default: 1)"},
            {"--via", "rest|mcp", .help = "How to send the requests (default: rest)"},
            {"--gateway", "URL", .repeats = true,
             .help = "Spread the requests over these, instead of using SLIPWAY_URL"},
            {"--slots", "N", .help = "The most agents that are alive at once (default: 32)"},
            {"--connections", "N", .help = "The most requests under way (default: 256)"},
            {"--patience-s", "N", .help = "Give up after so long without progress (default: 60)"},
            {"--report", "FILE", .help = "Write the report as JSON, which can be a baseline"},
            {"--html", "FILE", .help = "Write the report as a page with plots"},
            {"--max-p50-ms", "N", .help = "Fail if the median launch takes longer"},
            {"--max-p99-ms", "N", .help = "Fail if the 99th percentile does"},
            {"--min-rate", "N", .help = "Fail with fewer launches a second"},
            {"--max-failed", "N", .help = "Allow N failures that the trace lacks (default: 0)"},
            {"--baseline", "FILE", .help = "Fail if slower than this report of the same trace"},
            {"--tolerance", "PERCENT", .help = "How much slower is allowed (default: 20)"},
            {"--keep", .help = "Leave the workspace to look at, for `storm clean` to remove"}),
        .offline = true,
        .run = storm_replay,
    },
    {
        "storm clean",
        "Remove what interrupted replays left",
        .details = "A replay shows every second that it is alive, and such a one is left alone.",
        .parameters = PARAMETERS(
            {"--watch-s", "N", .help = "How long to watch for a sign of life (default: 10)"}),
        .run = storm_clean,
    },
    {0},
};
