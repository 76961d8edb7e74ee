/* Typed causes from what git prints in the C locale. Pure. */
#pragma once

#include "common/base/arena.h"
#include "proto/domain.pb-c.h"

FailureFacts__Cause diagnose_git(const char *messages);
/* Why a named credential did not get git in, or zero if that was not the trouble. */
FailureFacts__Cause diagnose_sign_in(const char *messages);
FailureFacts__Cause diagnose_errno(int error);
/* The path, within the checkout at `folder`, of the submodule that the messages blame, or "". */
const char *diagnose_submodule(arena_t *arena, const char *messages, const char *folder);
