#include "services/cli/git_command.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_OUTPUT_BYTES = 64 * 1024 * 1024
};

/* Closes the file. Returns false if it could not be read whole. */
static bool take_contents(arena_t *arena, int file, const char **text, size_t *size)
{
    struct stat status = {0};
    bool fits = fstat(file, &status) == 0 && status.st_size <= MAX_OUTPUT_BYTES;
    *size = fits ? (size_t)status.st_size : 0;
    char *bytes = arena_alloc(arena, *size + 1);
    bool whole = fits && pread(file, bytes, *size, 0) == (ssize_t)*size;
    close(file);
    if (*size > 0 && bytes[*size - 1] == '\n') {
        bytes[--*size] = '\0';
    }
    *text = bytes;
    return whole;
}

/* Returns 0 or an errno. */
static int spawn_and_wait(const char *const *command, int output, int errors, int *status)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    pid_t child = 0;
    int error = posix_spawnp(&child, "git", &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (error == 0 && waitpid(child, status, 0) < 0) {
        error = errno == EINTR ? 0 : errno;
    }
    return error;
}

git_output_t git_command(arena_t *arena, const char *folder, const char *const *arguments)
{
    const char **command = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, command, count, "git");
    ARENA_PUSH(arena, command, count, "-C");
    ARENA_PUSH(arena, command, count, folder);
    for (; *arguments; arguments++) {
        ARENA_PUSH(arena, command, count, *arguments);
    }
    ARENA_PUSH(arena, command, count, NULL);

    /* Files in memory never fill, so git cannot block on one stream while we read the other. */
    int output = memfd_create("git-output", MFD_CLOEXEC);
    int errors = memfd_create("git-errors", MFD_CLOEXEC);
    int status = 0;
    int error = output < 0 || errors < 0 ? errno : spawn_and_wait(command, output, errors, &status);

    git_output_t result = {0};
    size_t errors_size = 0;
    bool whole = take_contents(arena, output, &result.output, &result.output_size);
    take_contents(arena, errors, &result.errors, &errors_size);
    if (error != 0) {
        result.errors = arena_printf(arena, "could not run git: %s", strerror(error));
    } else if (!whole) {
        result.errors = "git printed too much";
    }
    result.succeeded = error == 0 && whole && status == 0;
    return result;
}
