#include "services/cli/up/postgres_programs.h"

#include "common/base/text.h"
#include "services/cli/up/files.h"

#include <glob.h>
#include <libgen.h>
#include <string.h>

/* Debian and Ubuntu keep each version's programs apart, and off the PATH. */
static const char *newest_packaged(arena_t *arena, const char *version)
{
    const char *pattern =
        arena_printf(arena, "/usr/lib/postgresql/%s/bin/initdb", text_or(version, "*"));
    glob_t found = {0};
    const char *newest = NULL;
    if (glob(pattern, 0, NULL, &found) == 0) {
        for (size_t i = 0; i < found.gl_pathc; i++) {
            if (!newest || strverscmp(found.gl_pathv[i], newest) > 0) {
                newest = arena_text(arena, found.gl_pathv[i]);
            }
        }
    }
    globfree(&found);
    return newest;
}

Problem *postgres_programs_find(arena_t *arena, const char *version, const char **folder)
{
    const char *initdb = newest_packaged(arena, version);
    if (!initdb) {
        /* If this is another version, the server says so and leaves the data alone. */
        initdb = program_on_path(arena, "initdb");
    }
    if (initdb) {
        *folder = dirname(arena_text(arena, initdb));
        return NULL;
    }
    if (text_empty(version)) {
        return problem_with_hint(
            problem_new(arena, 500, "postgres_missing", "no PostgreSQL server is installed"),
            "Install the package postgresql, or set SLIPWAY_DATABASE_URL.");
    }
    return problem_with_hint(
        problem_new(arena, 500, "postgres_missing",
                    "the database was made by PostgreSQL %s, which is not installed", version),
        arena_printf(arena, "Install the package postgresql-%s.", version));
}
