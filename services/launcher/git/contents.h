/* Fills a checkout's folder. */
#pragma once

#include "services/launcher/git/checkout.h"

/* The filter that would download Git LFS files runs without the repository's credential. */
bool contents_fetch_large_files(const checkout_t *checkout, const char *commit);
/* Writes the files of a tree or commit, and makes the index at `place` match. */
bool contents_write(const checkout_t *checkout, const place_t *place, const char *tree);
bool contents_add_submodules(const checkout_t *checkout);
/* Copies the edits that the user's clone has on top of `edited_commit`, as unstaged changes. */
bool contents_add_local_edits(const checkout_t *checkout, const char *edited_commit);
