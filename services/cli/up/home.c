#include "services/cli/up/home.h"

#include "common/base/text.h"
#include "services/cli/data_folder.h"
#include "services/cli/up/files.h"

#include <errno.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TOKEN_BYTES = 32
};

const char *home_file(arena_t *arena, const home_t *home, const char *name)
{
    return arena_printf(arena, "%s/%s", home->path, name);
}

Problem *home_find_credentials(arena_t *arena, const char *flag, home_t *home)
{
    const char *given = text_or(flag, home_file(arena, home, HOME_CREDENTIALS));
    char resolved[PATH_MAX];
    /* The slash makes a file that is no folder an error. */
    if (!realpath(arena_printf(arena, "%s/", given), resolved)) {
        return system_problem(arena, "cannot use \"%s\" as the folder of credentials", given);
    }
    home->credentials = arena_text(arena, resolved);
    if (text_starts_with(arena_printf(arena, "%s/", home->path),
                         arena_printf(arena, "%s/", resolved))) {
        return problem_new(arena, 400, "invalid_setting",
                           "the folder of credentials is hidden from agents, so it cannot hold the "
                           "data folder");
    }
    return NULL;
}

static Problem *lock(arena_t *arena, const home_t *home)
{
    if (data_folder_lock(arena, home->path) >= 0) {
        return NULL;
    }
    if (errno != EAGAIN) {
        return system_problem(arena, "could not lock data folder \"%s\"", home->path);
    }
    return problem_with_hint(problem_new(arena, 409, "data_folder_in_use",
                                         "another `slipway up` is using data folder \"%s\"",
                                         home->path),
                             "Stop that one, or give this one its own --data-dir and --listen.");
}

static Problem *make_layout(arena_t *arena, const home_t *home)
{
    static const char *const FOLDERS[] = {
        HOME_PRIVATE_BUS "/commands",
        HOME_PRIVATE_BUS "/projections",
        HOME_LAUNCHER_BUS "/launchers",
        HOME_CREDENTIALS,
        HOME_LAUNCHERS,
        HOME_LOGS,
    };
    for (size_t i = 0; i < COUNT_OF(FOLDERS); i++) {
        Problem *problem = folder_make(arena, home_file(arena, home, FOLDERS[i]));
        if (problem) {
            return problem;
        }
    }
    /* A copy of the folder may have lost its modes, and they are all that guards the database. */
    const char *private = home_file(arena, home, HOME_PRIVATE);
    if (chmod(private, S_IRWXU) != 0) {
        return system_problem(arena, "could not close folder \"%s\" to other users", private);
    }
    const char *door = home_file(arena, home, HOME_PRIVATE_BUS "/launchers");
    if (symlink("../../" HOME_LAUNCHER_BUS "/launchers", door) != 0 && errno != EEXIST) {
        return system_problem(arena, "could not make link \"%s\"", door);
    }
    return NULL;
}

/* Draws it if its file is missing. */
static Problem *load_secret(arena_t *arena, const home_t *home, const char *name, const char **text)
{
    const char *path = home_file(arena, home, name);
    if (chmod(path, S_IRUSR | S_IWUSR) != 0 && errno != ENOENT) {
        return system_problem(arena, "could not close file \"%s\" to other users", path);
    }
    *text = data_folder_read(arena, home->path, name);
    if (!text_empty(*text)) {
        return NULL;
    }
    if (sodium_init() < 0) {
        return problem_new(arena, 500, "system_error", "the system gave no randomness for a token");
    }
    unsigned char secret[TOKEN_BYTES];
    char digits[2 * TOKEN_BYTES + 1];
    randombytes_buf(secret, sizeof secret);
    *text = arena_text(arena, sodium_bin2hex(digits, sizeof digits, secret, sizeof secret));
    return file_replace(arena, path, arena_printf(arena, "%s\n", *text));
}

Problem *home_open(arena_t *arena, const char *flag, home_t *home)
{
    const char *folder = data_folder_choose(arena, flag);
    if (!folder) {
        return problem_with_hint(
            problem_new(arena, 400, "no_data_folder", "this user has no home folder"),
            "Name a data folder with --data-dir.");
    }
    Problem *problem = folder_make(arena, folder);
    if (problem) {
        return problem;
    }
    home->path = realpath(folder, arena_alloc(arena, PATH_MAX));
    if (!home->path) {
        return system_problem(arena, "cannot use data folder \"%s\"", folder);
    }
    problem = lock(arena, home);
    if (problem) {
        return problem;
    }
    home->was_killed = unlink(home_file(arena, home, DATA_FILE_URL)) == 0;
    problem = make_layout(arena, home);
    if (!problem) {
        problem = load_secret(arena, home, HOME_BUS_SECRET, &home->bus_secret);
    }
    return problem ? problem : load_secret(arena, home, DATA_FILE_TOKEN, &home->token);
}

/* NULL if there is no default folder. */
static const char *current_link(arena_t *arena)
{
    const char *folder = data_folder_default(arena);
    return folder ? arena_printf(arena, "%s/" DATA_LINK_CURRENT, folder) : NULL;
}

/* Without the link, commands need --data-dir, and that is all. */
static bool link_from_default_folder(arena_t *arena, const home_t *home)
{
    const char *folder = data_folder_default(arena);
    if (!folder || folder_make(arena, folder) || path_leads_to(folder, home->path)) {
        return false;
    }
    unlink(current_link(arena));
    return symlink(home->path, current_link(arena)) == 0;
}

Problem *home_announce(arena_t *arena, const home_t *home, const char *urls)
{
    link_from_default_folder(arena, home);
    return file_replace(arena, home_file(arena, home, DATA_FILE_URL), urls);
}

void home_withdraw(arena_t *arena, const home_t *home)
{
    const char *link = current_link(arena);
    if (path_leads_to(link, home->path)) {
        unlink(link);
    }
    unlink(home_file(arena, home, DATA_FILE_URL));
    unlink(home_file(arena, home, HOME_DATABASE_URL));
}
