#include "services/launcher/guardian/spawn.h"

#include "common/base/text.h"
#include "services/launcher/environment.h"

#include <errno.h>
#include <linux/futex.h>
#include <paths.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It shares the guardian's errno and the sanitizers' state, so it calls no library. */
#define IN_CHILD __attribute__((no_sanitize("address", "undefined")))

enum {
    CRADLE_COUNT = 32,
    STACK_BYTES = 16 * 1024,
    EXIT_NOT_STARTED = 127,
    KERNEL_SIGNAL_SET_BYTES = (NSIG - 1) / 8,
};

/* What a child uses until its program replaces it. */
typedef struct {
    _Atomic pid_t is_occupied; /* the kernel clears it */
    arena_t *arena;
    process_spec_t spec;
    const char **paths;           /* where the program may be; NULL-terminated */
    const char **shell_arguments; /* the second is left for the program's path */
    int *start_error;
    _Alignas(16) char stack[STACK_BYTES];
} cradle_t;

/* system_call returns a negated errno. Where that has to pass through `errno`, the guardian waits.
 */
#ifdef __x86_64__
#define CLONE_WAITING 0

IN_CHILD static long system_call(long number, long first, long second, long third, long fourth)
{
    register long in_r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(in_r10)
                     : "rcx", "r11", "memory");
    return number;
}
#else
#define CLONE_WAITING CLONE_VFORK

IN_CHILD static long system_call(long number, long first, long second, long third, long fourth)
{
    long result = syscall(number, first, second, third, fourth);
    return result < 0 ? -errno : result;
}
#endif

/* Others get only a group: the guardian's session has no terminal, and a new one costs more. */
IN_CHILD static long become_leader(const process_spec_t *spec)
{
    if (!spec->on_terminal) {
        return system_call(SYS_setpgid, 0, 0, 0, 0);
    }
    long result = system_call(SYS_setsid, 0, 0, 0, 0);
    return result < 0 ? result : system_call(SYS_ioctl, spec->descriptors[0], TIOCSCTTY, 0, 0);
}

IN_CHILD static long settle_in(const process_spec_t *spec)
{
    static const sigset_t NO_SIGNALS;
    const long calls[][5] = {
        {SYS_prctl, PR_SET_CHILD_SUBREAPER, 1, 0, 0},
        {SYS_prctl, PR_SET_PDEATHSIG, SIGKILL, 0, 0},
        {SYS_chdir, (long)spec->folder, 0, 0, 0},
        {SYS_dup3, spec->descriptors[STDIN_FILENO], STDIN_FILENO, 0, 0},
        {SYS_dup3, spec->descriptors[STDOUT_FILENO], STDOUT_FILENO, 0, 0},
        {SYS_dup3, spec->descriptors[STDERR_FILENO], STDERR_FILENO, 0, 0},
        {SYS_rt_sigprocmask, SIG_SETMASK, (long)&NO_SIGNALS, 0, KERNEL_SIGNAL_SET_BYTES},
    };
    long result = become_leader(spec);
    for (size_t i = 0; i < COUNT_OF(calls) && result >= 0; i++) {
        result = system_call(calls[i][0], calls[i][1], calls[i][2], calls[i][3], calls[i][4]);
    }
    return result;
}

/* The last three come from network file systems. */
IN_CHILD static bool is_absence(long result)
{
    return result == -ENOENT || result == -ENOTDIR || result == -ESTALE || result == -ENODEV ||
           result == -ETIMEDOUT;
}

/* As execvp does: a file that may not be run is passed over, and one without `#!` is a script. */
IN_CHILD static long run_program(cradle_t *cradle)
{
    long environment = (long)cradle->spec.environment;
    long result = -ENOENT;
    bool was_denied = false;
    for (const char **path = cradle->paths; *path; path++) {
        result = system_call(SYS_execve, (long)*path, (long)cradle->spec.arguments, environment, 0);
        if (result == -ENOEXEC) {
            cradle->shell_arguments[1] = *path;
            return system_call(SYS_execve, (long)_PATH_BSHELL, (long)cradle->shell_arguments,
                               environment, 0);
        }
        was_denied |= result == -EACCES;
        if (result != -EACCES && !is_absence(result)) {
            return result;
        }
    }
    return was_denied ? -EACCES : result;
}

IN_CHILD static int run_child(void *context)
{
    cradle_t *cradle = context;
    long result = settle_in(&cradle->spec);
    *cradle->start_error = (int)-(result < 0 ? result : run_program(cradle));
    return EXIT_NOT_STARTED;
}

static const char **list_shell_arguments(arena_t *arena, const char *const *arguments)
{
    size_t count = 0;
    while (arguments[count]) {
        count++;
    }
    const char **list = ARENA_ARRAY(arena, const char *, count + 2);
    list[0] = _PATH_BSHELL;
    memcpy((void *)(list + 1), (const void *)arguments, count * sizeof *list);
    return list;
}

static cradle_t *await_free_cradle(void)
{
    static cradle_t cradles[CRADLE_COUNT];
    static size_t waits;
    for (;;) {
        for (size_t i = 0; i < CRADLE_COUNT; i++) {
            if (!cradles[i].is_occupied) {
                return &cradles[i];
            }
        }
        /* Only briefly for any one child, which may be stuck on a disk while others get through. */
        syscall(SYS_futex, &cradles[waits++ % CRADLE_COUNT].is_occupied, FUTEX_WAIT, true,
                &(struct timespec){.tv_nsec = 50 * 1000 * 1000L});
    }
}

pid_t spawn_child(arena_t **arena, const process_spec_t *spec, int *start_error)
{
    cradle_t *cradle = await_free_cradle();
    arena_destroy(&cradle->arena);
    cradle->arena = *arena;
    *arena = NULL;
    cradle->spec = *spec;
    cradle->paths = environment_program_paths(cradle->arena, spec->environment, spec->arguments[0]);
    cradle->shell_arguments = list_shell_arguments(cradle->arena, spec->arguments);
    cradle->start_error = start_error;
    cradle->is_occupied = true;
    pid_t id = clone(run_child, cradle->stack + STACK_BYTES,
                     CLONE_VM | CLONE_WAITING | CLONE_CHILD_CLEARTID | SIGCHLD, cradle, NULL, NULL,
                     &cradle->is_occupied);
    if (id < 0) {
        cradle->is_occupied = false;
        return -errno;
    }
    return id;
}
