#include "services/launcher/lease.h"

#include "common/api/labels.h"
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/service/alarm.h"

#include <stdlib.h>
#include <sys/param.h>

enum {
    RENEWALS_PER_LEASE = 6,
    LONGEST_PERIOD_MS = 5000,
    LONGEST_RETRY_MS = 500
};

struct lease {
    arena_t *arena;
    identity_t *identity;
    guardian_t *guardian;
    bus_t *bus;
    lease_lost_fn *on_lost;
    void *context;
    lease_describe_fn *describe;
    void *describe_context;
    alarm_t *renewal_due;
    alarm_t *expiry;
    int64_t length_ms;
    int64_t period_ms;

    Renewal latest;       /* its epoch is zero between epochs */
    buffer_t sent_times;  /* int64_t, of the renewals of the past lease, ending with the latest */
    int64_t acknowledged; /* the highest renewal that an engine is known to have stored */
    int64_t deadline_ms;  /* zero until the epoch's first acknowledgement */
    unsigned misses;      /* varies the choice of engine */
};

static void lose(lease_t *lease, const char *reason)
{
    if (!lease->latest.leaving) {
        log_warning("%s, so the launcher kills its agents and registers again", reason);
    }
    lease->latest.epoch = 0;
    lease->deadline_ms = 0;
    guardian_allow_until(lease->guardian, 0);
    alarm_stop(lease->renewal_due);
    alarm_stop(lease->expiry);
    lease->on_lost(lease->context);
}

static void on_expiry(void *lease)
{
    lose(lease, "the lease ran out");
}

bool lease_holds(const lease_t *lease)
{
    return clock_monotonic_ms() < lease->deadline_ms;
}

int64_t lease_remaining_ms(const lease_t *lease)
{
    int64_t left_ms = lease->deadline_ms - clock_monotonic_ms();
    return MAX(left_ms, 0);
}

/* After a freeze, messages are read before the overdue alarm rings. */
static bool is_current(const lease_t *lease, int64_t epoch)
{
    return epoch != 0 && epoch == lease->latest.epoch &&
           (lease->deadline_ms == 0 || lease_holds(lease));
}

static void note_sending(lease_t *lease)
{
    int64_t now_ms = clock_monotonic_ms();
    buffer_append(&lease->sent_times, &now_ms, sizeof now_ms);
    while (*(const int64_t *)lease->sent_times.bytes + lease->length_ms <= now_ms) {
        buffer_consume(&lease->sent_times, sizeof now_ms);
    }
}

/* When a lease that counts from this renewal runs out; zero if it is unknown or forgotten. */
static int64_t deadline_of(const lease_t *lease, int64_t renewal)
{
    int64_t count = (int64_t)(lease->sent_times.size / sizeof(int64_t));
    int64_t first = lease->latest.renewal - count + 1;
    if (renewal < first || renewal > lease->latest.renewal) {
        return 0;
    }
    return ((const int64_t *)lease->sent_times.bytes)[renewal - first] + lease->length_ms;
}

static bool send_renewal(lease_t *lease)
{
    if (lease->latest.epoch == 0) {
        return false;
    }
    alarm_after(lease->renewal_due, MIN(lease->period_ms / 2, LONGEST_RETRY_MS));
    char key[ID_TEXT_SIZE + 16];
    snprintf(key, sizeof key, "%s/%u", lease->identity->id, lease->misses);
    const char *engine = bus_route(lease->bus, key);
    if (!engine) {
        return false;
    }
    lease->latest.renewal++;
    note_sending(lease);
    arena_t *arena = arena_new();
    Renewal renewal = lease->latest;
    lease->describe(lease->describe_context, arena, &renewal);
    bool sent = bus_send(lease->bus, engine, &renewal);
    arena_destroy(&arena);
    return sent;
}

static void on_renewal_due(void *context)
{
    lease_t *lease = context;
    lease->misses += lease->acknowledged < lease->latest.renewal;
    send_renewal(lease);
}

/* False if the renewal is too old to hold a lease. */
static bool acknowledge(lease_t *lease, int64_t renewal)
{
    int64_t deadline_ms = deadline_of(lease, renewal);
    int64_t left_ms = deadline_ms - clock_monotonic_ms();
    if (left_ms > 0 && renewal > lease->acknowledged) {
        if (lease->acknowledged == 0) {
            log_info("registered as launcher %s, with %d slots", lease->identity->id,
                     lease->latest.slots);
        }
        lease->acknowledged = renewal;
        lease->deadline_ms = deadline_ms;
        guardian_allow_until(lease->guardian, deadline_ms);
        alarm_after(lease->expiry, left_ms);
        if (renewal == lease->latest.renewal) {
            alarm_after(lease->renewal_due, left_ms - lease->length_ms + lease->period_ms);
        }
    }
    return left_ms > 0;
}

void lease_take_answer(lease_t *lease, const Lease *answer)
{
    if (!is_current(lease, answer->epoch)) {
        return;
    }
    if (answer->ended || (lease->latest.leaving && answer->renewal == lease->latest.renewal)) {
        lose(lease, "an engine ended the epoch");
    } else {
        acknowledge(lease, answer->renewal);
    }
}

/* An Order shows that its renewal is stored, which serves one that overtakes the first Lease. */
bool lease_admit(lease_t *lease, const Order *order)
{
    return order->stamp && is_current(lease, order->stamp->launcher_epoch) &&
           acknowledge(lease, order->renewal);
}

bool lease_begin(lease_t *lease)
{
    if (!identity_advance(lease->identity)) {
        return false;
    }
    lease->latest.epoch = id_random_number();
    lease->latest.incarnation = lease->identity->incarnation;
    lease->latest.renewal = 0;
    lease->acknowledged = 0;
    buffer_free(&lease->sent_times);
    send_renewal(lease);
    return true;
}

void lease_renew(lease_t *lease)
{
    send_renewal(lease);
}

void lease_drain(lease_t *lease)
{
    lease->latest.slots = 0;
    send_renewal(lease);
}

bool lease_leave(lease_t *lease)
{
    lease->latest.leaving = true;
    return send_renewal(lease);
}

lease_t *lease_new(const service_t *service, identity_t *identity, guardian_t *guardian, bus_t *bus,
                   lease_lost_fn *on_lost, void *context)
{
    lease_t *lease = memory_new(sizeof *lease);
    lease->identity = identity;
    lease->guardian = guardian;
    lease->bus = bus;
    lease->on_lost = on_lost;
    lease->context = context;
    lease->renewal_due = alarm_new(service->loop, on_renewal_due, lease);
    lease->expiry = alarm_new(service->loop, on_expiry, lease);
    lease->length_ms = service->settings.lease_s * 1000;
    lease->period_ms = MIN(lease->length_ms / RENEWALS_PER_LEASE, LONGEST_PERIOD_MS);
    renewal__init(&lease->latest);
    lease->latest.launcher_id = identity->id;
    lease->latest.name = service->settings.instance;
    lease->latest.lease_s = (int32_t)service->settings.lease_s;
    lease->latest.slots = (int32_t)service->settings.launcher_slots;
    lease->arena = arena_new();
    lease->latest.labels =
        labels_split(lease->arena, service->settings.launcher_labels, &lease->latest.n_labels);
    return lease;
}

void lease_describe_with(lease_t *lease, lease_describe_fn *describe, void *context)
{
    lease->describe = describe;
    lease->describe_context = context;
}

void lease_destroy(lease_t **lease)
{
    if (*lease) {
        alarm_destroy(&(*lease)->renewal_due);
        alarm_destroy(&(*lease)->expiry);
        buffer_free(&(*lease)->sent_times);
        arena_destroy(&(*lease)->arena);
        free(*lease);
        *lease = NULL;
    }
}
