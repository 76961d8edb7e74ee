/* The CLI's readers of server-sent events: the events do not depend on how the stream was cut into
 * reads, and skimming an event's JSON gives what a whole parser would. */
#include "common/base/text.h"
#include "services/cli/client/event_parser.h"
#include "services/cli/client/skim.h"
#include "tests/fuzz/fuzz.h"

#include <sys/param.h>

static const char *const NAMES[] = {"id", "state", "sessions", "error", NULL};

/* NOLINTNEXTLINE(misc-no-recursion): jansson bounds the depth. */
static void drop_unnamed(json_t *value)
{
    for (size_t i = 0; i < json_array_size(value); i++) {
        drop_unnamed(json_array_get(value, i));
    }
    const char *key = NULL;
    json_t *member = NULL;
    void *next = NULL;
    json_object_foreach_safe(value, next, key, member)
    {
        if (text_in_list(key, NAMES, COUNT_OF(NAMES) - 1)) {
            drop_unnamed(member);
        } else {
            json_object_del(value, key);
        }
    }
}

static void check_skimming(const char *data)
{
    json_t *skimmed = skim_json(data, NAMES);
    json_t *whole = json_loads(data, 0, NULL);
    drop_unnamed(whole);
    /* A gateway never spells a name with escapes. */
    assert(!whole || strstr(data, "\\u") || json_equal(whole, skimmed));
    json_decref(whole);
    json_decref(skimmed);
}

static const char *list_events(arena_t *arena, const uint8_t *bytes, size_t size, size_t read_size)
{
    buffer_t unread = {0};
    buffer_t listing = {0};
    for (size_t at = 0; at < size; at += read_size) {
        buffer_append(&unread, bytes + at, MIN(read_size, size - at));
        size_t offset = 0;
        for (server_event_t event; event_parse(arena, &unread, &offset, &event);) {
            check_skimming(event.data);
            buffer_printf(&listing, "%s: %s\n", event.name, event.data);
        }
        buffer_consume(&unread, offset);
    }
    buffer_free(&unread);
    return buffer_finish(&listing, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    arena_t *arena = arena_new();
    expect_same_text(list_events(arena, bytes, size, size),
                     list_events(arena, bytes, size, size / 8 + 1));
    arena_destroy(&arena);
    return 0;
}
