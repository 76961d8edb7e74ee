/* Checks on the branch names and addresses that people give, before git ever sees them. Pure. */
#pragma once

#include "common/base/arena.h"

/* Each gives NULL if all is well, or else a reason that reads on from the thing's name, such as
 * "must not start with a dash". The reason never quotes its input, which may hold a password. */
const char *git_branch_fault(const char *name);
/* Accepts https, http, ssh, git and file URLs, [USER@]HOST:PATH, and absolute paths. */
const char *git_url_fault(const char *url);
/* Of "owner/name". */
const char *git_github_repository_fault(const char *repository);

/* People paste branches as git prints them. This is the name less one leading "refs/heads/",
 * "refs/remotes/origin/" or "origin/". */
const char *git_plain_branch(const char *name);

/* "owner/name" if the address is that of a repository on github.com, or else "". */
const char *git_github_repository(arena_t *arena, const char *url);

/* All three are empty for a path. A short SSH address has the scheme "ssh". */
typedef struct {
    const char *scheme;
    const char *user;
    const char *host; /* with its port */
} git_remote_t;
git_remote_t git_remote(arena_t *arena, const char *url);

/* The file beside the credentials that has the keys of SSH hosts. */
#define GIT_KNOWN_HOSTS "known_hosts"
const char *git_credential_name_fault(const char *name);
/* Why no credential may be sent to that address, as a reason that reads on from "credential". */
const char *git_credential_url_fault(arena_t *arena, const char *url);
