#include "common/bus/resolver.h"

#include "common/base/clock.h"
#include "common/base/host_port.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/service/offload.h"

#include <stdlib.h>

enum {
    REFRESH_MS = 2000,
    RETRY_MS = 500
};

typedef struct {
    arena_t *arena;
    host_port_t address;
    const char **found;
    size_t count;
} lookup_t;

typedef struct entry {
    struct entry *next;
    char *name;
    lookup_t *known;
    offload_t *pending;
    int64_t due_ms;
    bool failure_logged;
} entry_t;

struct resolver {
    struct event_base *loop;
    entry_t *entries;
};

static void discard(void *state)
{
    arena_t *arena = state ? ((lookup_t *)state)->arena : NULL;
    arena_destroy(&arena);
}

static void look_up(void *state)
{
    lookup_t *lookup = state;
    lookup->found = host_port_resolve(lookup->arena, lookup->address, false, &lookup->count);
}

static void take_result(void *context, void *state)
{
    entry_t *entry = context;
    lookup_t *lookup = state;
    offload_destroy(&entry->pending);
    bool found = lookup->count > 0;
    if (!found && !entry->failure_logged) {
        log_warning("could not find the address of \"%s\"; trying again", entry->name);
    }
    entry->failure_logged = !found;
    discard(found ? entry->known : lookup);
    entry->known = found ? lookup : entry->known;
    entry->due_ms = clock_monotonic_ms() + (found ? REFRESH_MS : RETRY_MS);
}

static void begin_lookup(const resolver_t *resolver, entry_t *entry)
{
    arena_t *arena = arena_new();
    lookup_t *lookup = ARENA_NEW(arena, lookup_t);
    lookup->arena = arena;
    bool valid = host_port_parse(arena, entry->name, 0, &lookup->address);
    if (valid) {
        lookup->found = host_port_resolve(arena, lookup->address, true, &lookup->count);
    }
    if (!valid || lookup->count) {
        take_result(entry, lookup);
    } else {
        entry->pending = offload_start(
            resolver->loop, (offload_spec_t){look_up, take_result, discard, lookup, entry});
    }
}

static const lookup_t *refresh(resolver_t *resolver, const char *name)
{
    entry_t *entry = resolver->entries;
    while (entry && !text_equal(entry->name, name)) {
        entry = entry->next;
    }
    if (!entry) {
        entry = memory_new(sizeof *entry);
        entry->name = memory_copy_text(name);
        entry->next = resolver->entries;
        resolver->entries = entry;
    }
    if (!entry->pending && clock_monotonic_ms() >= entry->due_ms) {
        begin_lookup(resolver, entry);
    }
    return entry->known;
}

static void forget_others(resolver_t *resolver, const char *const *names, size_t count)
{
    for (entry_t **place = &resolver->entries; *place;) {
        entry_t *entry = *place;
        if (text_in_list(entry->name, names, count)) {
            place = &entry->next;
            continue;
        }
        *place = entry->next;
        discard(entry->known);
        offload_destroy(&entry->pending);
        free(entry->name);
        free(entry);
    }
}

const char **resolver_addresses(resolver_t *resolver, arena_t *arena, const char *const *names,
                                size_t name_count, size_t *count)
{
    forget_others(resolver, names, name_count);
    const char **addresses = NULL;
    *count = 0;
    for (size_t i = 0; i < name_count; i++) {
        const lookup_t *known = refresh(resolver, names[i]);
        for (size_t j = 0; known && j < known->count; j++) {
            if (!text_in_list(known->found[j], addresses, *count)) {
                ARENA_PUSH(arena, addresses, *count, arena_text(arena, known->found[j]));
            }
        }
    }
    return addresses;
}

resolver_t *resolver_new(struct event_base *loop)
{
    resolver_t *resolver = memory_new(sizeof *resolver);
    resolver->loop = loop;
    return resolver;
}

void resolver_destroy(resolver_t **resolver)
{
    if (*resolver) {
        forget_others(*resolver, NULL, 0);
        free(*resolver);
        *resolver = NULL;
    }
}
