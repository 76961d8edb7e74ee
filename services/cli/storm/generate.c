#include "common/api/storm.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/fields.h"
#include "services/cli/storm/commands.h"
#include "services/cli/storm/flags.h"
#include "services/cli/storm/trace_writer.h"

#include <math.h>
#include <sys/param.h>

enum {
    USUAL_RATE = 100,
    MEAN_PROMPT_BYTES = 400,
    /* From the end of a wave of failures until someone retries them all. */
    REACTION_MS = 500
};

typedef struct {
    arena_t *arena; /* of the current line */
    uint64_t seed;
    int tasks;
    double rate; /* 0: all at once */
    int turn_ms;
    int output_bytes;
    int wip_limit;
    int files;
    int index;
    double at_ms;
} generator_t;

/* SplitMix64, so that a seed means the same everywhere. Above 0 and below 1. */
static double draw(generator_t *generator)
{
    uint64_t bits = generator->seed += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94D049BB133111EB);
    return ((double)((bits ^ (bits >> 31)) >> 12) + 0.5) / (double)(UINT64_C(1) << 52);
}

static int draw_below(generator_t *generator, int count)
{
    return (int)(draw(generator) * count);
}

static int draw_around(generator_t *generator, int mean)
{
    return (int)lround((0.5 + draw(generator)) * mean);
}

static TraceTurn *add_turn(generator_t *generator, TraceTask *task)
{
    TraceTurn *turn = PROTO_NEW(generator->arena, trace_turn);
    turn->duration_ms = draw_around(generator, generator->turn_ms);
    turn->output_bytes = draw_around(generator, generator->output_bytes);
    PROTO_PUSH(generator->arena, task, turns, turn);
    return turn;
}

static TraceAction *add_action(generator_t *generator, TraceTask *task, TraceAction__Kind kind)
{
    TraceAction *action = PROTO_NEW(generator->arena, trace_action);
    action->kind = kind;
    action->at_ms = task->at_ms;
    PROTO_PUSH(generator->arena, task, actions, action);
    return action;
}

/* With a rate that rises in proportion to time, the count rises with its square. */
static void shape_ramp(generator_t *generator, TraceTask *task)
{
    double duration_ms = 2000.0 * generator->tasks / generator->rate;
    task->at_ms =
        llround(duration_ms * sqrt((generator->index + draw(generator)) / generator->tasks));
}

static void shape_hot_repository(generator_t *generator, TraceTask *task)
{
    task->repository_number = 1;
    task->branch_number = draw_below(generator, SYNTHETIC_BRANCHES + 1);
}

static void shape_wip_pileup(generator_t *generator, TraceTask *task)
{
    task->start = TRACE_TASK__START__AUTO;
    task->priority = draw_below(generator, 3);
    add_turn(generator, task);
}

/* Most of the middle third fails, half of those before any output. A few users give up. */
static void shape_failure_wave(generator_t *generator, TraceTask *task)
{
    TraceTurn *turn = task->turns[0];
    if (generator->index * 3 / generator->tasks != 1) {
        return;
    }
    if (draw_below(generator, 10) == 0) {
        turn->end = TRACE_TURN__END__CANCELLED;
        return;
    }
    int causes = TRACE_TURN__END__AUTHENTICATION_REQUIRED - TRACE_TURN__END__AGENT_EXITED + 1;
    turn->end = TRACE_TURN__END__AGENT_EXITED + draw_below(generator, causes);
    turn->output_bytes *= draw_below(generator, 2);
    add_turn(generator, task);
    TraceAction *recovery = add_action(generator, task, TRACE_ACTION__KIND__RECOVER);
    int64_t wave_end_ms = llround(2000.0 * generator->tasks / 3 / generator->rate);
    recovery->at_ms = MAX(task->at_ms, wave_end_ms + REACTION_MS);
    recovery->repeats = 1 + draw_below(generator, 3);
}

static void shape_duplicates(generator_t *generator, TraceTask *task)
{
    task->repeats = 1 + draw_below(generator, 3);
    add_turn(generator, task);
    TraceAction *message = add_action(generator, task, TRACE_ACTION__KIND__MESSAGE);
    message->prompt_bytes = draw_around(generator, MEAN_PROMPT_BYTES);
    message->repeats = 1 + draw_below(generator, 3);
}

typedef struct {
    const char *name;
    int usual_rate;
    void (*shape_task)(generator_t *generator, TraceTask *task); /* may be NULL */
} shape_t;

static const shape_t SHAPES[] = {
    {"burst", 0, NULL},
    {"steady", USUAL_RATE, NULL},
    {"ramp", USUAL_RATE, shape_ramp},
    {"hot-repository", 0, shape_hot_repository},
    {"wip-pileup", 0, shape_wip_pileup},
    {"failure-wave", USUAL_RATE, shape_failure_wave},
    {"duplicates", USUAL_RATE, shape_duplicates},
};

static TraceStep *add_step(arena_t *arena, TraceWorkflow *workflow)
{
    TraceStep *step = PROTO_NEW(arena, trace_step);
    PROTO_PUSH(arena, workflow, steps, step);
    return step;
}

/* Work and review, to which a message adds a round; or two limited steps in a row. */
static TraceWorkflow *make_workflow(const generator_t *generator, bool limited)
{
    TraceWorkflow *workflow = PROTO_NEW(generator->arena, trace_workflow);
    for (int number = 1; number <= (limited ? 2 : 1); number++) {
        TraceStep *step = add_step(generator->arena, workflow);
        step->auto_start = true;
        step->wip_limit = limited ? generator->wip_limit : 0;
        step->turn_complete_step_number = number + 1;
    }
    TraceStep *last = add_step(generator->arena, workflow);
    last->completes = limited;
    last->turn_start_step_number = limited ? 0 : 1;
    return workflow;
}

static Problem *write_all(generator_t *generator, const shape_t *shape, trace_writer_t *writer)
{
    trace_write_workflow(writer, make_workflow(generator, shape->shape_task == shape_wip_pileup));
    if (shape->shape_task == shape_hot_repository) {
        trace_write_repository(writer, generator->files);
    }
    Problem *problem = NULL;
    for (; !problem && generator->index < generator->tasks; generator->index++) {
        arena_reset(generator->arena);
        TraceTask *task = PROTO_NEW(generator->arena, trace_task);
        task->at_ms = llround(generator->at_ms);
        task->start = TRACE_TASK__START__NOW;
        task->prompt_bytes = draw_around(generator, MEAN_PROMPT_BYTES);
        add_turn(generator, task);
        if (shape->shape_task) {
            shape->shape_task(generator, task);
        }
        problem = trace_write_task(writer, task);
        if (generator->rate > 0) {
            generator->at_ms -= log(draw(generator)) * 1000 / generator->rate;
        }
    }
    return problem;
}

static const shape_t *find_shape(arena_t *arena, const char *name, Problem **problem)
{
    const char *names[COUNT_OF(SHAPES)];
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++) {
        if (text_equal(SHAPES[i].name, name)) {
            return &SHAPES[i];
        }
        names[i] = SHAPES[i].name;
    }
    *problem = problem_with_hint(usage_problem(arena, "unknown shape \"%s\"", name),
                                 unknown_name_hint(arena, name, "shape", names, COUNT_OF(names)));
    return NULL;
}

Problem *storm_generate(invocation_t *invocation)
{
    arena_t *arena = invocation->arena;
    flags_t flags = {.invocation = invocation};
    const shape_t *shape = find_shape(arena, invocation_value(invocation, "SHAPE"), &flags.problem);
    if (!shape) {
        return flags.problem;
    }
    int seed = flag_integer(&flags, "--seed", 1, 0, INT32_MAX);
    generator_t generator = {.seed = (uint64_t)seed};
    generator.tasks = flag_integer(&flags, "--tasks", 1000, 1, MAX_TRACE_TASKS);
    generator.rate = flag_number(&flags, "--rate", shape->usual_rate, 0.1, 1e6);
    generator.turn_ms = flag_integer(&flags, "--turn-ms", 50, 0, MAX_TRACE_TURN_MS / 2);
    generator.output_bytes =
        flag_integer(&flags, "--output-bytes", 1000, 0, MAX_TRACE_OUTPUT_BYTES / 2);
    generator.wip_limit = flag_integer(&flags, "--wip", 4, 1, MAX_TRACE_WIP_LIMIT);
    generator.files = flag_integer(&flags, "--files", 100, 1, MAX_SYNTHETIC_FILES);
    trace_writer_t writer;
    const char *source = arena_printf(arena, "%s, seed %d", shape->name, seed);
    Problem *problem =
        flags.problem ? flags.problem : trace_writer_open(&writer, invocation, source);
    if (problem) {
        return problem;
    }
    generator.arena = arena_new();
    problem = write_all(&generator, shape, &writer);
    arena_destroy(&generator.arena);
    return trace_writer_close(&writer, problem);
}
