/* What the launcher and its guardian say to each other, one packet at a time. */
#pragma once

#include "services/launcher/guardian/process.h"

#include <stdatomic.h>
#include <stdint.h>

enum {
    STANDARD_DESCRIPTORS = 3,
    /* A packet must fit in a socket's default send buffer. */
    MAX_REQUEST_BYTES = 192 * 1024,
    MAX_NOTICES_PER_PACKET = 256,
};

typedef enum {
    REQUEST_START,
    REQUEST_REFUSE,
    REQUEST_TERMINATE,
    REQUEST_KILL
} request_kind_t;

/* A start is followed by its folder, arguments and variables, each ending in a NUL, and carries
 * the descriptors that are given. */
typedef struct {
    process_t *process; /* only a name to the guardian */
    request_kind_t kind;
    int start_error; /* what a refusal is to be answered with */
    uint32_t argument_count;
    uint32_t variable_count;
    bool descriptor_given[STANDARD_DESCRIPTORS];
    bool on_terminal;
} request_t;

typedef struct {
    process_t *process;
    process_end_t end;
} notice_t;

/* The guardian's whole life. `deadline_ms` is in shared memory, so that a renewal never waits
 * behind requests. */
_Noreturn void keeper_run(int channel, int lock_descriptor, const _Atomic int64_t *deadline_ms);
