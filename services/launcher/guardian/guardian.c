/* The launcher's side of the channel. */
#include "services/launcher/guardian/guardian.h"

#include "common/base/buffer.h"
#include "common/base/log.h"
#include "services/launcher/guardian/channel.h"
#include "services/launcher/guardian/children.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

/* A request that found the channel full. It owns its descriptors. */
typedef struct packet {
    buffer_t bytes;
    int descriptors[STANDARD_DESCRIPTORS];
    size_t descriptor_count;
    STAILQ_ENTRY(packet) link;
} packet_t;

struct process {
    guardian_t *guardian;
    process_ended_fn *ended;
    void *context;
    LIST_ENTRY(process) link;
};

struct guardian {
    int channel;
    _Atomic int64_t *deadline_ms;
    struct event *readable;
    struct event *writable;
    STAILQ_HEAD(, packet) backlog;
    LIST_HEAD(, process) processes;
};

static bool try_send(const guardian_t *guardian, const packet_t *packet)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof packet->descriptors)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){packet->bytes.bytes, packet->bytes.size},
                             .msg_iovlen = 1};
    if (packet->descriptor_count) {
        size_t size = packet->descriptor_count * sizeof(int);
        struct cmsghdr *header = (struct cmsghdr *)control;
        *header = (struct cmsghdr){
            .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), packet->descriptors, size);
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(size);
    }
    return sendmsg(guardian->channel, &message, MSG_NOSIGNAL) >= 0;
}

static void close_descriptors(packet_t *packet)
{
    while (packet->descriptor_count) {
        close(packet->descriptors[--packet->descriptor_count]);
    }
}

/* The guardian answers a refusal like any start that failed, so callers have one path. */
static void turn_into_refusal(packet_t *packet, int error)
{
    request_t *request = (request_t *)packet->bytes.bytes;
    if (request->kind == REQUEST_START) {
        request->kind = REQUEST_REFUSE;
        request->start_error = error;
        buffer_truncate(&packet->bytes, sizeof *request);
    }
    close_descriptors(packet);
}

static void drop_first_packet(guardian_t *guardian)
{
    packet_t *packet = STAILQ_FIRST(&guardian->backlog);
    STAILQ_REMOVE_HEAD(&guardian->backlog, link);
    close_descriptors(packet);
    buffer_free(&packet->bytes);
    free(packet);
}

static void on_writable(UNUSED evutil_socket_t channel, UNUSED short what, void *context)
{
    guardian_t *guardian = context;
    while (!STAILQ_EMPTY(&guardian->backlog)) {
        packet_t *packet = STAILQ_FIRST(&guardian->backlog);
        if (!try_send(guardian, packet)) {
            if (errno != EAGAIN) {
                turn_into_refusal(packet, errno);
            }
            event_add(guardian->writable, NULL);
            return;
        }
        drop_first_packet(guardian);
    }
}

/* Takes the packet's bytes, and borrows its descriptors. */
static void submit(guardian_t *guardian, packet_t *packet)
{
    if (STAILQ_EMPTY(&guardian->backlog) && try_send(guardian, packet)) {
        buffer_free(&packet->bytes);
        return;
    }
    packet_t *kept = memory_new(sizeof *kept);
    kept->bytes = packet->bytes;
    for (size_t i = 0; i < packet->descriptor_count; i++) {
        int copy = fcntl(packet->descriptors[i], F_DUPFD_CLOEXEC, 0);
        if (copy < 0) {
            turn_into_refusal(kept, errno);
            break;
        }
        kept->descriptors[kept->descriptor_count++] = copy;
    }
    STAILQ_INSERT_TAIL(&guardian->backlog, kept, link);
    event_add(guardian->writable, NULL);
}

static packet_t new_packet(process_t *process, request_kind_t kind)
{
    packet_t packet = {0};
    request_t *request = (request_t *)buffer_extend(&packet.bytes, sizeof *request);
    memset(request, 0, sizeof *request);
    request->process = process;
    request->kind = kind;
    return packet;
}

static uint32_t append_strings(buffer_t *bytes, const char *const *strings)
{
    uint32_t count = 0;
    for (; strings[count]; count++) {
        buffer_append(bytes, strings[count], strlen(strings[count]) + 1);
    }
    return count;
}

process_t *process_start(guardian_t *guardian, const process_spec_t *spec, process_ended_fn *ended,
                         void *context)
{
    process_t *process = memory_new(sizeof *process);
    *process = (process_t){.guardian = guardian, .ended = ended, .context = context};
    LIST_INSERT_HEAD(&guardian->processes, process, link);

    packet_t packet = new_packet(process, REQUEST_START);
    buffer_append(&packet.bytes, spec->folder, strlen(spec->folder) + 1);
    uint32_t argument_count = append_strings(&packet.bytes, spec->arguments);
    uint32_t variable_count = append_strings(&packet.bytes, spec->environment);
    request_t *request = (request_t *)packet.bytes.bytes;
    request->argument_count = argument_count;
    request->variable_count = variable_count;
    request->on_terminal = spec->on_terminal;
    if (argument_count == 0 || packet.bytes.size > MAX_REQUEST_BYTES) {
        turn_into_refusal(&packet, argument_count ? E2BIG : ENOENT);
    }
    for (size_t i = 0; request->kind == REQUEST_START && i < STANDARD_DESCRIPTORS; i++) {
        request->descriptor_given[i] = spec->descriptors[i] >= 0;
        if (request->descriptor_given[i]) {
            packet.descriptors[packet.descriptor_count++] = spec->descriptors[i];
        }
    }
    submit(guardian, &packet);
    return process;
}

void process_terminate(process_t *process)
{
    packet_t packet = new_packet(process, REQUEST_TERMINATE);
    submit(process->guardian, &packet);
}

void process_kill(process_t *process)
{
    packet_t packet = new_packet(process, REQUEST_KILL);
    submit(process->guardian, &packet);
}

static void on_readable(evutil_socket_t channel, UNUSED short what, UNUSED void *context)
{
    notice_t notices[MAX_NOTICES_PER_PACKET];
    ssize_t size = recv(channel, notices, sizeof notices, 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
        return;
    }
    if (size <= 0) {
        log_error("the guardian died, so the launcher kills its agents and exits");
        children_kill_all();
        _exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < (size_t)size / sizeof *notices; i++) {
        process_t *process = notices[i].process;
        process->ended(process->context, notices[i].end);
        LIST_REMOVE(process, link);
        free(process);
    }
}

guardian_t *guardian_start(struct event_base *loop, int lock_descriptor)
{
    if (!children_adopt_orphans()) {
        log_error("cannot guard agents: this system gives no /proc/thread-self/children: %m");
        exit(EXIT_FAILURE);
    }
    int ends[2];
    _Atomic int64_t *deadline_ms =
        mmap(NULL, sizeof *deadline_ms, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool ready = deadline_ms != MAP_FAILED &&
                 socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0;
    pid_t id = ready ? fork() : -1;
    if (id < 0) {
        log_error("could not start the guardian: %m");
        exit(EXIT_FAILURE);
    }
    if (id == 0) {
        close(ends[0]);
        keeper_run(ends[1], lock_descriptor, deadline_ms);
    }
    close(ends[1]);

    guardian_t *guardian = memory_new(sizeof *guardian);
    guardian->channel = ends[0];
    guardian->deadline_ms = deadline_ms;
    guardian->readable = event_new(loop, ends[0], EV_READ | EV_PERSIST, on_readable, guardian);
    guardian->writable = event_new(loop, ends[0], EV_WRITE, on_writable, guardian);
    STAILQ_INIT(&guardian->backlog);
    LIST_INIT(&guardian->processes);
    event_add(guardian->readable, NULL);
    return guardian;
}

void guardian_destroy(guardian_t **guardian)
{
    guardian_t *self = *guardian;
    if (!self) {
        return;
    }
    event_free(self->readable);
    event_free(self->writable);
    close(self->channel);
    children_kill_all();
    while (!STAILQ_EMPTY(&self->backlog)) {
        drop_first_packet(self);
    }
    for (process_t *process = LIST_FIRST(&self->processes); process;) {
        process_t *next = LIST_NEXT(process, link);
        free(process);
        process = next;
    }
    munmap((void *)self->deadline_ms, sizeof *self->deadline_ms);
    free(self);
    *guardian = NULL;
}

void guardian_allow_until(guardian_t *guardian, int64_t deadline_ms)
{
    *guardian->deadline_ms = deadline_ms;
}
