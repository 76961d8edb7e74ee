/* Keeps the reference in docs/monitoring.md in step with the tables of queues and metrics. */
#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/service/metrics.h"
#include "common/service/queue_meter.h"
#include "proto/domain.pb-c.h"
#include "tests/unit/generated_page.h"

#define PAGE "docs/monitoring.md"
#define MARKER "<!-- What follows is made from the tables in common/service. -->\n"

static void write_programs(buffer_t *page, unsigned programs)
{
    static const char *const NAMES[] = {"gateway", "engine", "launcher", "projector"};
    const char *separator = "";
    for (size_t i = 0; i < COUNT_OF(NAMES) && programs != PROGRAM_SERVICES; i++) {
        if (programs & 1U << i) {
            buffer_printf(page, "%s%s", separator, NAMES[i]);
            separator = ", ";
        }
    }
    buffer_append_text(page, programs == PROGRAM_SERVICES ? "all" : "");
}

static void write_queues(buffer_t *page)
{
    buffer_append_text(page, "\n## Every queue\n\n| Queue | In | Backed up after | What waits |\n"
                             "| --- | --- | --- | --- |\n");
    for (const queue_description_t *queue = QUEUES; queue < QUEUES + QUEUE_COUNT; queue++) {
        buffer_printf(page, "| `%s` | %s", queue->name, queue->shared_by ? "PostgreSQL" : "");
        write_programs(page, queue->shared_by ? 0 : queue->programs);
        if (queue->patience_s) {
            buffer_printf(page, " | %d s", (int)queue->patience_s);
        } else {
            buffer_append_text(page, " | never");
        }
        buffer_printf(page, " | %s |\n", queue->waits_for);
    }
}

static void write_metrics(buffer_t *page)
{
    buffer_append_text(page, "\n## Every metric\n\n| Metric | Type | From | Meaning |\n"
                             "| --- | --- | --- | --- |\n");
    for (const metric_description_t *metric = METRICS; metric < METRICS + METRIC_COUNT; metric++) {
        buffer_printf(page, "| `%s", metric->name);
        for (size_t i = 0; i < METRIC_MAX_LABELS && metric->labels[i]; i++) {
            buffer_printf(page, "%s%s", i ? "," : "{", metric->labels[i]);
        }
        buffer_printf(page, "%s` | %s | ", metric->labels[0] ? "}" : "",
                      METRIC_TYPE_NAMES[metric->type]);
        write_programs(page, metric->programs);
        buffer_printf(page, " | %s |\n", metric->help);
    }
}

static void the_manual_lists_every_queue_and_metric(void **state)
{
    buffer_t tables = {0};
    write_queues(&tables);
    write_metrics(&tables);
    generated_page_check(*state, PAGE, MARKER, buffer_finish(&tables, *state));
}

static void every_reason_for_a_launch_to_wait_has_its_queue(void **state)
{
    const ProtobufCEnumDescriptor *reasons = &task__waiting_for__descriptor;
    for (unsigned i = 1; i < reasons->n_values; i++) {
        const char *name = proto_enum_name(*state, reasons, reasons->values[i].value);
        if (reasons->values[i].value != TASK__WAITING_FOR__INPUT &&
            queue_named(name) == QUEUE_COUNT) {
            fail_msg("tasks that wait for %s are in no queue", name);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_manual_lists_every_queue_and_metric),
        ARENA_TEST(every_reason_for_a_launch_to_wait_has_its_queue),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
