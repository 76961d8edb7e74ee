/* The guardian's side of the channel. It never waits for the launcher, which may be frozen. */
#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "services/launcher/guardian/channel.h"
#include "services/launcher/guardian/children.h"
#include "services/launcher/guardian/spawn.h"
#include "services/launcher/guardian/time_slice.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REQUESTS_PER_ROUND = 16,
    /* An orphan that is stuck in the kernel must not hold back every other child's notice. */
    ORPHAN_PATIENCE_MS = 2000,
    LONGEST_SLEEP_MS = 60 * 1000,
};

typedef struct {
    pid_t id;
    process_t *process;
    int *start_error; /* apart from the list, which moves while the child may write it */
} ward_t;

typedef struct {
    int channel;
    int exits;
    int null_device;
    const _Atomic int64_t *deadline_ms;
    buffer_t wards;                /* ward_t, in order of id */
    buffer_t notices;              /* notice_t: at most one for each start that was asked for */
    int64_t hold_notices_until_ms; /* while orphans are dying */
} keeper_t;

static ward_t *wards(const keeper_t *keeper)
{
    return (ward_t *)keeper->wards.bytes;
}

static size_t ward_count(const keeper_t *keeper)
{
    return keeper->wards.size / sizeof(ward_t);
}

static int compare_wards(const void *left, const void *right)
{
    return ((const ward_t *)left)->id - ((const ward_t *)right)->id;
}

static ward_t *find_ward(const keeper_t *keeper, pid_t id)
{
    size_t count = ward_count(keeper);
    return count ? bsearch(&(ward_t){.id = id}, wards(keeper), count, sizeof(ward_t), compare_wards)
                 : NULL;
}

static bool is_ward(void *keeper, pid_t id)
{
    return find_ward(keeper, id) != NULL;
}

static void add_ward(keeper_t *keeper, ward_t ward)
{
    ward_t *place = (ward_t *)buffer_extend(&keeper->wards, sizeof ward);
    for (; place > wards(keeper) && place[-1].id > ward.id; place--) {
        *place = place[-1];
    }
    *place = ward;
}

static void remove_ward(keeper_t *keeper, ward_t *ward)
{
    const ward_t *end = wards(keeper) + ward_count(keeper);
    free(ward->start_error);
    memmove(ward, ward + 1, (size_t)(end - ward - 1) * sizeof *ward);
    buffer_truncate(&keeper->wards, keeper->wards.size - sizeof *ward);
}

static void add_notice(keeper_t *keeper, process_t *process, process_end_t end)
{
    notice_t notice = {process, end};
    buffer_append(&keeper->notices, &notice, sizeof notice);
}

/* Points `list` at the next `count` strings, ends it with NULL, and returns what follows them. */
static const char *list_strings(const char **list, size_t count, const char *strings)
{
    for (size_t i = 0; i < count; i++) {
        list[i] = strings;
        strings += strlen(strings) + 1;
    }
    list[count] = NULL;
    return strings;
}

/* A request as it arrived. */
typedef struct {
    const request_t *request;
    size_t size;
    int given[STANDARD_DESCRIPTORS];
    size_t given_count;
} packet_t;

static pid_t start(const keeper_t *keeper, const packet_t *packet, int *start_error)
{
    const request_t *request = packet->request;
    if (clock_monotonic_ms() >= *keeper->deadline_ms) {
        return -ECANCELED;
    }
    process_spec_t spec = {.on_terminal = request->on_terminal};
    size_t used = 0;
    for (size_t i = 0; i < STANDARD_DESCRIPTORS; i++) {
        if (request->descriptor_given[i] && used == packet->given_count) {
            return -EMFILE;
        }
        spec.descriptors[i] =
            request->descriptor_given[i] ? packet->given[used++] : keeper->null_device;
    }
    size_t list_size = (size_t)request->argument_count + request->variable_count + 2;
    arena_t *arena = arena_new();
    spec.folder = arena_copy(arena, request + 1, packet->size - sizeof *request);
    const char **arguments = ARENA_ARRAY(arena, const char *, list_size);
    const char **variables = arguments + request->argument_count + 1;
    const char *strings = spec.folder + strlen(spec.folder) + 1;
    strings = list_strings(arguments, request->argument_count, strings);
    list_strings(variables, request->variable_count, strings);
    spec.arguments = arguments;
    spec.environment = variables;
    return spawn_child(&arena, &spec, start_error);
}

static void signal_process(const keeper_t *keeper, const process_t *process, int signal_number)
{
    for (size_t i = 0; i < ward_count(keeper); i++) {
        const ward_t *ward = &wards(keeper)[i];
        /* A child that left its group is still reached. */
        if (ward->process == process &&
            (kill(-ward->id, signal_number) != 0 || signal_number == SIGKILL)) {
            kill(ward->id, signal_number);
        }
    }
}

static void obey(keeper_t *keeper, const packet_t *packet)
{
    const request_t *request = packet->request;
    if (request->kind == REQUEST_TERMINATE || request->kind == REQUEST_KILL) {
        signal_process(keeper, request->process, request->kind == REQUEST_KILL ? SIGKILL : SIGTERM);
        return;
    }
    int *start_error = memory_new(sizeof *start_error);
    pid_t id =
        request->kind == REQUEST_START ? start(keeper, packet, start_error) : -request->start_error;
    if (id > 0) {
        add_ward(keeper, (ward_t){id, request->process, start_error});
    } else {
        free(start_error);
        add_notice(keeper, request->process, (process_end_t){.start_error = -id});
    }
}

/* False if there was none. */
static bool take_request(keeper_t *keeper)
{
    static _Alignas(request_t) char bytes[MAX_REQUEST_BYTES];
    packet_t packet = {.request = (const request_t *)bytes};
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof packet.given)];
    struct msghdr message = {.msg_iov = &(struct iovec){bytes, sizeof bytes},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(keeper->channel, &message, MSG_CMSG_CLOEXEC);
    if (size <= 0) {
        return false;
    }
    packet.size = (size_t)size;
    const struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    if (header) {
        packet.given_count = (header->cmsg_len - CMSG_LEN(0)) / sizeof(int);
        memcpy(packet.given, CMSG_DATA(header), packet.given_count * sizeof(int));
    }
    obey(keeper, &packet);
    for (size_t i = 0; i < packet.given_count; i++) {
        close(packet.given[i]);
    }
    return true;
}

static process_end_t end_of(const ward_t *ward, int status)
{
    if (*ward->start_error) {
        return (process_end_t){.start_error = *ward->start_error};
    }
    return (process_end_t){.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                           .signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
}

static void reap(keeper_t *keeper)
{
    struct signalfd_siginfo signals[2];
    if (read(keeper->exits, signals, sizeof signals) <= 0) {
        return;
    }
    int status = 0;
    for (pid_t id = 0; (id = waitpid(-1, &status, WNOHANG)) > 0;) {
        ward_t *ward = find_ward(keeper, id);
        if (ward) {
            add_notice(keeper, ward->process, end_of(ward, status));
            remove_ward(keeper, ward);
        }
    }
    if (children_kill(is_ward, keeper) == 0) {
        keeper->hold_notices_until_ms = 0;
    } else if (keeper->hold_notices_until_ms == 0) {
        keeper->hold_notices_until_ms = clock_monotonic_ms() + ORPHAN_PATIENCE_MS;
    }
}

static void send_notices(keeper_t *keeper)
{
    while (keeper->notices.size) {
        size_t size = MIN(keeper->notices.size, MAX_NOTICES_PER_PACKET * sizeof(notice_t));
        if (send(keeper->channel, keeper->notices.bytes, size, MSG_NOSIGNAL) < 0) {
            return;
        }
        buffer_consume(&keeper->notices, size);
    }
}

/* False once the launcher is gone. */
static bool serve_round(keeper_t *keeper)
{
    int64_t now_ms = clock_monotonic_ms();
    int64_t sleep_ms = *keeper->deadline_ms - now_ms;
    if (sleep_ms <= 0 && ward_count(keeper)) {
        children_kill(NULL, NULL);
    }
    sleep_ms = sleep_ms > 0 && ward_count(keeper) ? MIN(sleep_ms, LONGEST_SLEEP_MS) : -1;
    struct pollfd watched[] = {{keeper->channel, POLLIN, 0}, {keeper->exits, POLLIN, 0}};
    if (now_ms < keeper->hold_notices_until_ms) {
        int64_t hold_ms = keeper->hold_notices_until_ms - now_ms;
        sleep_ms = sleep_ms < 0 ? hold_ms : MIN(sleep_ms, hold_ms);
    } else {
        send_notices(keeper);
        watched[0].events |= keeper->notices.size ? POLLOUT : 0;
    }
    poll(watched, COUNT_OF(watched), (int)sleep_ms);
    if (watched[0].revents & (POLLHUP | POLLERR)) {
        return false;
    }
    if (watched[1].revents) {
        reap(keeper);
    }
    if (watched[0].revents & POLLIN) {
        for (int i = 0; i < REQUESTS_PER_ROUND && take_request(keeper); i++) {
        }
    }
    return true;
}

static void close_inherited(int channel, int lock_descriptor)
{
    unsigned first = STDERR_FILENO + 1;
    int kept[] = {MIN(channel, lock_descriptor), MAX(channel, lock_descriptor)};
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        if (kept[i] >= (int)first) {
            close_range(first, (unsigned)kept[i] - 1, 0);
            first = (unsigned)kept[i] + 1;
        }
    }
    close_range(first, ~0U, 0);
}

/* Children inherit the default actions. The guardian itself ends only after the launcher. */
static int take_over_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    for (int number = 1; number < NSIG; number++) {
        signal(number, SIG_DFL);
    }
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

void keeper_run(int channel, int lock_descriptor, const _Atomic int64_t *deadline_ms)
{
    setsid();
    prctl(PR_SET_NAME, "slipway-guard");
    time_slice_lengthen();
    close_inherited(channel, lock_descriptor);
    keeper_t keeper = {.channel = channel,
                       .exits = take_over_signals(),
                       .null_device = open("/dev/null", O_RDWR | O_CLOEXEC),
                       .deadline_ms = deadline_ms};
    if (keeper.exits < 0 || keeper.null_device < 0 || !children_adopt_orphans()) {
        log_error("could not start the guardian: %m");
        _exit(EXIT_FAILURE);
    }
    while (serve_round(&keeper)) {
    }
    children_kill_all();
    _exit(EXIT_SUCCESS);
}
