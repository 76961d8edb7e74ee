/* The rules against a random workflow, random users and a model launcher, over a network that
 * loses, repeats and reorders. One seed gives one run. */
#pragma once

#include "tests/unit/rules/world.h"

/* The model launcher's view of one execution. */
typedef struct {
    size_t task;
    const char *task_id;
    Stamp stamp; /* its generation is the last one written */
    const Workbench *workbench;
    bool alive;
    bool in_turn;
    bool answered;
    int64_t nonce; /* of the Ready that is outstanding, or 0 */
    bool ever_ready;
    Report **reports;
    size_t report_count;
    size_t acknowledged;
} process_t;

/* A user's message, which the checker recognises by the mark in its text. */
typedef struct {
    size_t task;
    const char *id;
    const char *mark;
    int writes;
    int writes_allowed;
} tracked_prompt_t;

typedef struct {
    size_t task;
    const void *message; /* an Order, a Report or a PullRequestLookup */
} packet_t;

typedef struct {
    world_t *world;
    arena_t *arena;
    uint64_t seed;
    uint64_t random;
    bool calm; /* no more faults, so that everything can settle */
    packet_t *network;
    size_t packet_count;
    process_t **processes;
    size_t process_count;
    tracked_prompt_t **prompts;
    size_t prompt_count;
    const char **old_stamps;
    size_t old_stamp_count;
    int triggers_allowed[WORLD_MAX_TASKS];
} simulation_t;

/* In simulation.c */
void simulate(arena_t *arena, uint64_t seed);
size_t pick(simulation_t *simulation, size_t count);
bool chance(simulation_t *simulation, size_t percent);
void transmit(simulation_t *simulation, size_t task, const void *message);
/* Decides, checks the outcome, and sends its effects. */
outcome_t *decide(simulation_t *simulation, size_t task, const input_t *input);

/* In users.c */
void make_random_workflow(simulation_t *simulation);
void act_as_user(simulation_t *simulation);

/* In launcher_model.c */
void launcher_obey(simulation_t *simulation, size_t task, const Order *order);
void launcher_take_acknowledgement(simulation_t *simulation,
                                   const Acknowledgement *acknowledgement);
/* The agent does the next thing that it would. */
void launcher_advance(simulation_t *simulation, process_t *process);
void launcher_repeat_reports(simulation_t *simulation, const process_t *process);
void launcher_crash(simulation_t *simulation);

/* In checker.c. Each fails the test, naming the seed. */
void check_decision(simulation_t *simulation, size_t task, const input_t *input,
                    const TaskAggregate *before, const outcome_t *outcome);
void check_start(simulation_t *simulation, const Order *order);
void check_write(simulation_t *simulation, const char *text);
void check_board(simulation_t *simulation);
void check_settled(simulation_t *simulation);
