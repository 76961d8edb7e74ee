/* What the engine, the launcher, the storm agent and `slipway storm` agree on. */
#pragma once

#include "proto/domain.pb-c.h"

#include <stdbool.h>

/* The only program that runs in a storm's workspace. Each launcher has it beside itself. */
#define STORM_AGENT "slipway-storm-agent"
/* Names the storm's folder on the agent's launcher, which holds the journal. */
#define STORM_FOLDER_VARIABLE "SLIPWAY_STORM_FOLDER"
#define STORM_JOURNAL_FILE "journal"

/* Followed by a number of files, the address of a repository that each launcher makes for itself.
 * It has the branches `main`, `base-1`, `base-2` and so on. */
#define SYNTHETIC_URL_PREFIX "synthetic://"
/* On each branch it holds REPOSITORY/BRANCH, so that an agent can tell where its files are from. */
#define SYNTHETIC_MARK_FILE "ORIGIN"

enum {
    MAX_SYNTHETIC_FILES = 20000,
    SYNTHETIC_BRANCHES = 8 /* besides main */
};

bool storm_is_agent(const AgentProfile *profile);
/* 0 unless the address is that of a synthetic repository. */
int storm_synthetic_files(const char *url);
/* `number` counts from 1, and 0 is main. */
const char *storm_branch_name(int number);
