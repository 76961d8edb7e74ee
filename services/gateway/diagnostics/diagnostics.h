/* The operations that ask every launcher. Each finishes its call, later. */
#pragma once

#include "services/gateway/calls/call.h"

void check_run(call_t *call);
void failure_output_run(call_t *call);
