/* The bare clone that all checkouts of one repository, at one address, share. */
#pragma once

#include "services/launcher/git/command.h"
#include "services/launcher/git/names.h"

/* A request to the remote that has ended, kept for the jobs that waited for it. */
typedef struct {
    arena_t *arena;
    int64_t last_ticket; /* it began after the jobs with tickets up to this one did */
    const char *ref;     /* of a fetch */
    outcome_t outcome;
} shared_outcome_t;

typedef struct {
    arena_t *arena;
    const char *name;
    const char *url;
    bool is_local; /* `url` is the folder of a user's clone, which is only ever read */
    place_t place;
    bool swept;
    int64_t next_upkeep_ms;
    gate_t writing; /* held to sweep, create or fetch */

    /* For remote.c. */
    gate_t asking;
    int64_t tickets;
    int64_t pull_request_ticket; /* the latest whose job needs the heads of pull requests */
    size_t visitors;
    shared_outcome_t listing;
    shared_outcome_t failed_fetch;
    char known_commit[SHA256_DIGITS + 1]; /* one that the clone was just seen to have */
} clone_t;

/* A changed address gives another clone, so that two histories never share refs. */
const char *clone_name(job_t *job, const Repository *repository);
/* The clone need not exist on the disk yet. */
clone_t *clone_open(job_t *job, const char *name, const char *url);
void clone_destroy_all(yard_t *yard);

bool clone_exists(const clone_t *clone);
/* Makes an empty clone that can hold objects named like `commit`. Hold `writing`. */
bool clone_create(job_t *job, clone_t *clone, const char *commit);
/* The address of a local clone's own origin, or NULL. */
const char *clone_upstream(job_t *job, const clone_t *clone);
