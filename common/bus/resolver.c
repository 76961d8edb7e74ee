#include "common/bus/resolver.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/bus/host_port.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    REFRESH_MS = 2000,
    RETRY_MS = 500
};

/* Its thread and the resolver each let go of it once, and the second frees it. */
typedef struct {
    arena_t *arena;
    host_port_t address;
    const char **found;
    size_t count;
    atomic_bool let_go;
} lookup_t;

typedef struct entry {
    struct entry *next;
    char *name;
    lookup_t *known;
    lookup_t *pending;
    int64_t due_ms;
    bool failure_logged;
} entry_t;

struct resolver {
    entry_t *entries;
};

static void let_go(lookup_t *lookup)
{
    if (lookup && atomic_exchange(&lookup->let_go, true)) {
        arena_t *arena = lookup->arena;
        arena_destroy(&arena);
    }
}

static void *look_up(void *context)
{
    lookup_t *lookup = context;
    lookup->found = host_port_resolve(lookup->arena, lookup->address, false, &lookup->count);
    let_go(lookup);
    return NULL;
}

static bool start_thread(lookup_t *lookup)
{
    /* Signals belong to the loop's thread. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, look_up, lookup) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
    }
    return started;
}

static void begin_lookup(entry_t *entry)
{
    arena_t *arena = arena_new();
    lookup_t *lookup = ARENA_NEW(arena, lookup_t);
    lookup->arena = arena;
    entry->pending = lookup;
    bool valid = host_port_parse(arena, entry->name, 0, &lookup->address);
    if (valid) {
        lookup->found = host_port_resolve(arena, lookup->address, true, &lookup->count);
    }
    if (!valid || lookup->count || !start_thread(lookup)) {
        let_go(lookup);
    }
}

static void take_result(entry_t *entry)
{
    bool found = entry->pending->count > 0;
    if (!found && !entry->failure_logged) {
        log_warning("could not find the address of \"%s\"; trying again", entry->name);
    }
    entry->failure_logged = !found;
    let_go(found ? entry->known : entry->pending);
    entry->known = found ? entry->pending : entry->known;
    entry->pending = NULL;
    entry->due_ms = clock_monotonic_ms() + (found ? REFRESH_MS : RETRY_MS);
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
        begin_lookup(entry);
    }
    if (entry->pending && atomic_load(&entry->pending->let_go)) {
        take_result(entry);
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
        let_go(entry->known);
        let_go(entry->pending);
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

resolver_t *resolver_new(void)
{
    return memory_new(sizeof(resolver_t));
}

void resolver_destroy(resolver_t **resolver)
{
    if (*resolver) {
        forget_others(*resolver, NULL, 0);
        free(*resolver);
        *resolver = NULL;
    }
}
