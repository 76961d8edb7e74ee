/* Puts a checkout's work away in the clone, and brings it back.
 *
 * The files go into a commit under refs/slipway/shelves/. The worktree's own folder in the clone
 * stays, so its HEAD, index, reflog, submodules and any merge or rebase under way are never lost.
 */
#pragma once

#include "services/launcher/git/checkout.h"

/* Removes the folder, unless it holds something that a commit cannot. That is no failure. */
bool shelf_put(checkout_t *checkout);
/* For a finished checkout that is shelved, or whose folder has vanished. */
bool shelf_restore(checkout_t *checkout);
