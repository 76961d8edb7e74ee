/* Listeners and a dialler on one loop, over real sockets in a temporary folder. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/bus/bus.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATIENCE_MS = 30000,
    KEY_COUNT = 64
};

typedef struct {
    service_t service;
    bus_t *bus;
    int peers;
    int64_t hints;
    int64_t last_sequence;
} party_t;

typedef struct {
    arena_t *arena;
    struct event_base *loop;
    char *folder;
    party_t first;
    party_t second;
    party_t dialler;
} scene_t;

#define RUN_UNTIL(scene, condition)                                                                \
    for (int64_t deadline_ms = clock_monotonic_ms() + PATIENCE_MS; !(condition);) {                \
        assert_true(clock_monotonic_ms() < deadline_ms);                                           \
        event_base_loop((scene)->loop, EVLOOP_ONCE);                                               \
    }

static void on_envelope(void *context, UNUSED const char *peer, const Envelope *envelope)
{
    party_t *party = context;
    for (size_t i = 0; i < envelope->n_changes; i++) {
        assert_true(envelope->changes[i]->sequence > party->last_sequence);
        party->last_sequence = envelope->changes[i]->sequence;
        party->hints++;
    }
}

static void on_peer(void *context, UNUSED const char *peer, bool present)
{
    ((party_t *)context)->peers += present ? 1 : -1;
}

static bus_handlers_t prepare(const scene_t *scene, party_t *party, const char *name)
{
    *party = (party_t){.service = {.name = name, .loop = scene->loop, .arena = scene->arena}};
    party->service.settings.bus_dir = scene->folder;
    party->service.settings.instance = name;
    return (bus_handlers_t){on_envelope, on_peer, party};
}

static void start_listener(const scene_t *scene, party_t *party, const char *name)
{
    bus_handlers_t handlers = prepare(scene, party, name);
    party->bus = bus_listen(&party->service, BUS_DOOR_COMMANDS, handlers);
}

static int set_up(void **state)
{
    arena_t *arena = arena_new();
    scene_t *scene = ARENA_NEW(arena, scene_t);
    scene->arena = arena;
    scene->loop = event_base_new();
    scene->folder =
        mkdtemp(arena_printf(arena, "%s/bus-XXXXXX", text_or(getenv("TMPDIR"), "/tmp")));
    assert_non_null(scene->folder);
    start_listener(scene, &scene->first, "first");
    start_listener(scene, &scene->second, "second");
    bus_handlers_t handlers = prepare(scene, &scene->dialler, "dialler");
    scene->dialler.bus = bus_dial(&scene->dialler.service, BUS_DOOR_COMMANDS, "dialler", handlers);
    RUN_UNTIL(scene, scene->dialler.peers == 2);
    *state = scene;
    return 0;
}

static int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int type,
                        UNUSED struct FTW *position)
{
    return remove(path);
}

static int tear_down(void **state)
{
    scene_t *scene = *state;
    arena_t *arena = scene->arena;
    bus_destroy(&scene->dialler.bus);
    bus_destroy(&scene->first.bus);
    bus_destroy(&scene->second.bus);
    event_base_free(scene->loop);
    int result = nftw(scene->folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    arena_destroy(&arena);
    return result;
}

static bool send_hint(scene_t *scene, const char *peer, int64_t sequence, size_t padding_bytes)
{
    Changed hint = CHANGED__INIT;
    hint.sequence = sequence;
    hint.task_id = memset(arena_alloc(scene->arena, padding_bytes + 1), 'x', padding_bytes);
    return bus_send(scene->dialler.bus, peer, &hint);
}

static void a_burst_of_many_frames_arrives_whole_and_in_order(void **state)
{
    scene_t *scene = *state;
    for (int64_t sequence = 1; sequence <= 5000; sequence++) {
        assert_true(send_hint(scene, "first", sequence, 1000));
    }
    RUN_UNTIL(scene, scene->first.last_sequence == 5000);
    assert_int_equal(scene->first.hints, 5000);
    assert_int_equal(scene->second.hints, 0);
}

static void a_message_that_is_too_large_is_lost_alone(void **state)
{
    scene_t *scene = *state;
    send_hint(scene, "first", 1, BUS_MAX_MESSAGE_BYTES - 100);
    send_hint(scene, "first", 2, 3 * (size_t)BUS_MAX_MESSAGE_BYTES);
    send_hint(scene, "first", 3, 0);
    RUN_UNTIL(scene, scene->first.last_sequence == 3);
    assert_int_equal(scene->first.hints, 2);
}

static void a_listener_that_comes_back_gets_its_keys_back(void **state)
{
    scene_t *scene = *state;
    const char *keys[KEY_COUNT];
    const char *routes[KEY_COUNT];
    for (size_t i = 0; i < KEY_COUNT; i++) {
        keys[i] = arena_printf(scene->arena, "%zu", i);
        routes[i] = arena_text(scene->arena, bus_route(scene->dialler.bus, keys[i]));
    }
    assert_true(text_in_list("first", routes, KEY_COUNT));
    assert_true(text_in_list("second", routes, KEY_COUNT));

    bus_destroy(&scene->first.bus);
    RUN_UNTIL(scene, scene->dialler.peers == 1);
    assert_false(send_hint(scene, "first", 1, 0));
    for (size_t i = 0; i < KEY_COUNT; i++) {
        assert_string_equal(bus_route(scene->dialler.bus, keys[i]), "second");
    }

    start_listener(scene, &scene->first, "first");
    RUN_UNTIL(scene, scene->dialler.peers == 2);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        assert_string_equal(bus_route(scene->dialler.bus, keys[i]), routes[i]);
    }
}

#define BUS_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        BUS_TEST(a_burst_of_many_frames_arrives_whole_and_in_order),
        BUS_TEST(a_message_that_is_too_large_is_lost_alone),
        BUS_TEST(a_listener_that_comes_back_gets_its_keys_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
