#include "common/service/offload.h"

#include "common/base/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct offload {
    offload_spec_t spec;
    struct event *ended;
    int bell;
    _Atomic(void *) unclaimed; /* the state, from the end of the work until `done` takes it */
    atomic_int owners;         /* the loop and the thread */
};

static void release(offload_t *offload)
{
    if (atomic_fetch_sub(&offload->owners, 1) == 1) {
        if (offload->unclaimed) {
            offload->spec.discard(offload->unclaimed);
        }
        close(offload->bell);
        free(offload);
    }
}

static void *work_and_ring(void *context)
{
    offload_t *offload = context;
    offload->spec.work(offload->spec.state);
    offload->unclaimed = offload->spec.state;
    eventfd_write(offload->bell, 1);
    release(offload);
    return NULL;
}

static void on_ended(UNUSED evutil_socket_t descriptor, UNUSED short what, void *context)
{
    offload_t *offload = context;
    offload->spec.done(offload->spec.context, atomic_exchange(&offload->unclaimed, NULL));
}

/* Signals are the loop's, so the thread blocks them all. */
static bool start_thread(offload_t *offload)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, work_and_ring, offload) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_detach(thread);
    }
    return started;
}

offload_t *offload_start(struct event_base *loop, offload_spec_t spec)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (bell < 0) {
        spec.discard(spec.state);
        return NULL;
    }
    offload_t *offload = memory_new(sizeof *offload);
    offload->spec = spec;
    offload->bell = bell;
    offload->ended = event_new(loop, bell, EV_READ, on_ended, offload);
    event_add(offload->ended, NULL);
    offload->owners = 2;
    if (!start_thread(offload)) {
        offload->unclaimed = spec.state;
        offload->owners = 1;
        offload_destroy(&offload);
    }
    return offload;
}

void offload_destroy(offload_t **offload)
{
    if (*offload) {
        event_free((*offload)->ended);
        release(*offload);
        *offload = NULL;
    }
}
