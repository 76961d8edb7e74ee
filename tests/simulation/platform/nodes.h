/* Machines, each with its own clocks, and the service processes that live and die on them. */
#pragma once

#include "common/service/service.h"
#include "services/launcher/git/fiber.h"
#include "tests/simulation/simulation.h"

enum {
    MAX_MACHINES = 12
};

typedef struct {
    size_t index;
    program_t program;
    const char *name;
    node_t *node; /* the latest */
    bool gone;    /* nothing restarts on it */
    int64_t monotonic_start_us;
    int64_t drift_ppm;
    int64_t wall_error_us;
    int64_t cut_from_database_until_us;
    int64_t cut_from_until_us[MAX_MACHINES]; /* what it sends to each other machine is lost */

    /* A launcher's settings and disk. */
    const char *launcher_id;
    int64_t incarnation;
    int32_t slots;
    bool has_label;
} machine_t;

struct node {
    machine_t *machine;
    bool alive;
    int64_t frozen_until_us;
    service_t service;
    fiber_t *fiber;
    service_stop_fn *on_stop;
    void *stop_context;

    /* A launcher's guardian. */
    int64_t allowed_until_ms;
    int leases_lost;
};

extern machine_t machines[MAX_MACHINES];
extern size_t machine_count;

/* In nodes.c */
void nodes_begin(void);
void nodes_end(void);
machine_t *any_machine(unsigned programs);
/* SIGKILL. A successor starts after that long, unless the machine is gone. */
void node_kill(node_t *node, int64_t restart_ms);
/* SIGTERM. */
void node_stop(node_t *node);

/* In clocks.c. How long it takes until the machine's monotonic clock has counted this much. */
int64_t machine_true_us(const machine_t *machine, int64_t counted_us);
int64_t machine_monotonic_us(const machine_t *machine);
