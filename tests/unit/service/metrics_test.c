#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/exposition.h"
#include "common/service/queue_meter.h"
#include "tests/unit/unit.h"

#include <string.h>

static const char *expose(arena_t *arena, const char *replica, const Vitals *vitals)
{
    exposition_t *exposition = exposition_new(arena);
    exposition_add_vitals(exposition, "s", replica, vitals);
    return exposition_finish(exposition);
}

static const char *expose_own(arena_t *arena)
{
    Vitals *vitals = PROTO_NEW(arena, vitals);
    metrics_read(arena, vitals);
    return expose(arena, "r", vitals);
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fail_msg("\"%s\" is not in:\n%s", part, text);
    }
}

static const Queue *read_inbox(arena_t *arena)
{
    Vitals *vitals = PROTO_NEW(arena, vitals);
    queues_read(arena, PROGRAM_ENGINE, vitals);
    size_t index = 0;
    while (!text_equal(vitals->queues[index]->queue, "inbox")) {
        index++;
    }
    return vitals->queues[index];
}

static void buckets_are_cumulative_and_include_their_bound(void **state)
{
    metric_observe(METRIC_BATCH_INPUTS, NO_LABELS, 2);
    metric_observe(METRIC_BATCH_INPUTS, NO_LABELS, 3);
    metric_observe(METRIC_BATCH_INPUTS, NO_LABELS, 5000);

    const char *text = expose_own(*state);
    assert_has(text, "# TYPE slipway_batch_inputs histogram\n");
    assert_has(text, "le=\"1\"} 0\n");
    assert_has(text, "le=\"2\"} 1\n");
    assert_has(text, "le=\"2048\"} 2\n");
    assert_has(text, "le=\"+Inf\"} 3\n");
    assert_has(text, "slipway_batch_inputs_sum{service=\"s\",replica=\"r\"} 5005\n");
    assert_has(text, "slipway_batch_inputs_count{service=\"s\",replica=\"r\"} 3\n");
}

static void label_values_beyond_the_limit_are_counted_together(void **state)
{
    for (int i = 0; i < METRIC_MAX_SERIES + 40; i++) {
        metric_count(METRIC_FAILURES, LABELS(arena_printf(*state, "cause_%d", i)));
    }
    metric_count(METRIC_FAILURES, LABELS("cause_0"));

    const char *text = expose_own(*state);
    assert_has(text, "cause=\"other\"} 40\n");
    assert_has(text, "cause=\"cause_0\"} 2\n");
}

static void a_name_stays_inside_its_label(void **state)
{
    Vitals *vitals = PROTO_NEW(*state, vitals);
    queues_read(*state, PROGRAM_LAUNCHER, vitals);

    assert_has(expose(*state, "a\"} 1\nb\\\xff", vitals),
               "replica=\"a\\\"} 1 b\\\\\xef\xbf\xbd\",");
}

static void what_the_tables_do_not_know_is_left_out(void **state)
{
    const char *names[] = {"from_a_later_version", "slipway_failures_total",
                           "slipway_batch_inputs"};
    Vitals *vitals = PROTO_NEW(*state, vitals);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        MetricSeries *shapeless = PROTO_NEW(*state, metric_series);
        shapeless->name = names[i];
        PROTO_PUSH(*state, vitals, series, shapeless);
    }
    PROTO_PUSH(*state, vitals, queues, PROTO_NEW(*state, queue));

    assert_string_equal(expose(*state, "r", vitals), "");
}

static void the_oldest_age_follows_whichever_item_is_left(void **state)
{
    enum {
        HOUR_MS = 3600 * 1000
    };
    queue_ticket_t tickets[3] = {0};
    for (size_t i = 0; i < COUNT_OF(tickets); i++) {
        queue_enter(QUEUE_INBOX, &tickets[i]);
        tickets[i].entered_ms -= (int64_t)(3 - i) * HOUR_MS;
    }
    queue_enter(QUEUE_INBOX, &tickets[0]);
    queue_leave(&tickets[1]);
    queue_leave(&tickets[1]);
    assert_int_equal(read_inbox(*state)->depth, 2);
    assert_int_equal(read_inbox(*state)->oldest_age_ms / HOUR_MS, 3);

    queue_enter(QUEUE_GITHUB, &tickets[0]);
    assert_int_equal(read_inbox(*state)->oldest_age_ms / HOUR_MS, 1);

    queue_leave(&tickets[0]);
    queue_leave(&tickets[2]);
    const Queue *inbox = read_inbox(*state);
    assert_int_equal(inbox->depth, 0);
    assert_int_equal(inbox->oldest_age_ms, 0);
    assert_int_equal(inbox->entered, 3);
    assert_int_equal(inbox->left, 3);
}

static void a_rate_forgets_what_happened_before_its_window(void **state)
{
    queues_tick();
    queue_refuse(QUEUE_INBOX);
    assert_true(read_inbox(*state)->refused_per_second > 0);

    for (int second = 0; second < 5; second++) {
        queues_tick();
    }
    assert_false(read_inbox(*state)->refused_per_second > 0);
    assert_int_equal(read_inbox(*state)->refused, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(buckets_are_cumulative_and_include_their_bound),
        ARENA_TEST(label_values_beyond_the_limit_are_counted_together),
        ARENA_TEST(a_name_stays_inside_its_label),
        ARENA_TEST(what_the_tables_do_not_know_is_left_out),
        ARENA_TEST(the_oldest_age_follows_whichever_item_is_left),
        ARENA_TEST(a_rate_forgets_what_happened_before_its_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
