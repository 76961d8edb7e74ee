/* A launcher as proto/bus.proto describes one, with agents that behave at random. */
#include "common/base/proto.h"
#include "common/base/text.h"
#include "tests/simulation/simulation.h"

static process_t *find_process(const simulation_t *simulation, const Stamp *stamp)
{
    for (size_t i = 0; i < simulation->process_count; i++) {
        process_t *process = simulation->processes[i];
        if (text_equal(process->stamp.session_id, stamp->session_id) &&
            process->stamp.execution_number == stamp->execution_number) {
            return process;
        }
    }
    return NULL;
}

static void report(simulation_t *simulation, process_t *process, void *fact)
{
    Report *report = PROTO_NEW(simulation->arena, report);
    report->task_id = process->task_id;
    report->stamp = proto_copy(simulation->arena, &process->stamp);
    report->number = (int64_t)process->report_count + 1;
    proto_oneof_set(report, fact);
    ARENA_PUSH(simulation->arena, process->reports, process->report_count, report);
    transmit(simulation, process->task, report);
}

static void end(simulation_t *simulation, process_t *process, FailureFacts__Cause cause,
                FailureFacts__Stage stage)
{
    Report__Ended *ended = PROTO_NEW(simulation->arena, report__ended);
    if (cause) {
        ended->failure = PROTO_NEW(simulation->arena, failure_facts);
        ended->failure->cause = cause;
        ended->failure->stage = stage;
    }
    if (cause && stage == FAILURE_FACTS__STAGE__RESOLVE) {
        ended->failure->task_repository_id = process->workbench->checkouts[0]->row->id;
    }
    process->alive = false;
    report(simulation, process, ended);
}

static void become_ready(simulation_t *simulation, process_t *process)
{
    Report__Ready *ready = PROTO_NEW(simulation->arena, report__ready);
    ready->nonce = process->nonce = 1 + (int64_t)pick(simulation, 1 << 30);
    ready->conversation = "conversation";
    ready->conversation_lost = !process->ever_ready && chance(simulation, 10);
    process->ever_ready = true;
    report(simulation, process, ready);
}

static void end_turn(simulation_t *simulation, process_t *process, const char *stop_reason)
{
    Report__TurnEnded *ended = PROTO_NEW(simulation->arena, report__turn_ended);
    ended->stop_reason = stop_reason;
    process->in_turn = false;
    report(simulation, process, ended);
}

static void type_line(simulation_t *simulation, process_t *process)
{
    simulation->triggers_allowed[process->task]++;
    process->in_turn = true;
    process->answered = false;
    report(simulation, process, PROTO_NEW(simulation->arena, report__line_typed));
}

static process_t *add_process(simulation_t *simulation, size_t task, const Order *order)
{
    process_t *process = ARENA_NEW(simulation->arena, process_t);
    process->task = task;
    process->task_id = order->task_id;
    process->stamp = *order->stamp;
    process->alive = true;
    ARENA_PUSH(simulation->arena, simulation->processes, simulation->process_count, process);
    return process;
}

static void obey_running(simulation_t *simulation, process_t *process, const Order *order)
{
    int64_t ahead = order->stamp->prompt_generation - process->stamp.prompt_generation;
    if (order->kind_case == ORDER__KIND_STOP) {
        end(simulation, process, 0, 0);
    } else if (order->kind_case == ORDER__KIND_OFFER) {
        if (ahead == 0 && process->ever_ready && !process->nonce && !process->in_turn) {
            become_ready(simulation, process);
        }
    } else if (order->kind_case == ORDER__KIND_GRANT) {
        if (ahead == 1 && order->grant->nonce == process->nonce) {
            check_write(simulation, order->grant->text);
            process->stamp.prompt_generation++;
            process->nonce = 0;
            process->in_turn = true;
            process->answered = false;
        }
    } else if (order->kind_case == ORDER__KIND_CANCEL) {
        if (ahead == 1 || (ahead == 0 && process->in_turn)) {
            process->stamp.prompt_generation += ahead;
            process->nonce = 0;
            end_turn(simulation, process, chance(simulation, 70) ? "cancelled" : "end_turn");
        }
    }
}

void launcher_obey(simulation_t *simulation, size_t task, const Order *order)
{
    if (order->stamp->launcher_epoch != simulation->world->launcher->epoch) {
        return;
    }
    process_t *process = find_process(simulation, order->stamp);
    if (order->kind_case == ORDER__KIND_ARRANGE) {
        Report arranged = REPORT__INIT;
        Report__Arranged fact = REPORT__ARRANGED__INIT;
        fact.shelved = order->arrange->shelved;
        arranged.task_id = order->task_id;
        arranged.stamp = order->stamp;
        proto_oneof_set(&arranged, &fact);
        transmit(simulation, task, &arranged);
    } else if (!process && order->kind_case == ORDER__KIND_START) {
        check_start(simulation, order);
        add_process(simulation, task, order)->workbench = order->start->workbench;
    } else if (!process && order->kind_case == ORDER__KIND_STOP) {
        end(simulation, add_process(simulation, task, order), 0, 0);
    } else if (process && process->alive) {
        obey_running(simulation, process, order);
    }
}

/* A clean shutdown, or the end of an agent that has been idle for long or whose slot is needed. */
static bool leaves_quietly(simulation_t *simulation, const process_t *process)
{
    bool between_turns = process->ever_ready && !process->in_turn;
    if (simulation->calm) {
        return between_turns && !process->nonce;
    }
    return chance(simulation, between_turns && !process->nonce ? 35 : 5);
}

void launcher_advance(simulation_t *simulation, process_t *process)
{
    bool fails = !simulation->calm && chance(simulation, 10);
    if (!process->alive) {
        return;
    }
    if (fails && !process->ever_ready && process->workbench->n_checkouts) {
        end(simulation, process, FAILURE_FACTS__CAUSE__BRANCH_NOT_FOUND,
            FAILURE_FACTS__STAGE__RESOLVE);
    } else if (fails && (process->in_turn || !process->ever_ready)) {
        end(simulation, process, FAILURE_FACTS__CAUSE__AGENT_EXITED, FAILURE_FACTS__STAGE__TURN);
    } else if (leaves_quietly(simulation, process)) {
        end(simulation, process, 0, 0);
    } else if (!process->ever_ready) {
        become_ready(simulation, process);
    } else if (process->in_turn && !process->answered) {
        Report__Output *output = PROTO_NEW(simulation->arena, report__output);
        output->from_turn = process->answered = true;
        report(simulation, process, output);
    } else if (process->in_turn) {
        end_turn(simulation, process, chance(simulation, 90) ? "end_turn" : "max_tokens");
    } else if (!simulation->calm && !process->nonce && chance(simulation, 40)) {
        type_line(simulation, process);
    }
}

void launcher_take_acknowledgement(simulation_t *simulation, const Acknowledgement *acknowledgement)
{
    process_t *process = find_process(simulation, acknowledgement->stamp);
    if (process && (size_t)acknowledgement->number > process->acknowledged) {
        process->acknowledged = (size_t)acknowledgement->number;
    }
}

void launcher_repeat_reports(simulation_t *simulation, const process_t *process)
{
    for (size_t i = process->acknowledged; i < process->report_count; i++) {
        transmit(simulation, process->task, process->reports[i]);
    }
}

void launcher_crash(simulation_t *simulation)
{
    simulation->world->launcher->epoch++;
    for (size_t i = 0; i < simulation->process_count; i++) {
        simulation->processes[i]->alive = false;
        simulation->processes[i]->acknowledged = simulation->processes[i]->report_count;
    }
}
