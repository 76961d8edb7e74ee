#include "services/launcher/git/listing.h"

#include "common/base/text.h"
#include "services/launcher/git/names.h"

#include <string.h>

static const char SYMBOLIC_BRANCH[] = "ref: refs/heads/";

/* The first column of the line that is about `ref`: its target if `symbolic`, else its commit. */
static const char *find_value(arena_t *arena, const char *listing, const char *ref, bool symbolic)
{
    const char *ending = arena_printf(arena, "\t%s\n", ref);
    for (const char *end = strstr(listing, ending); end; end = strstr(end + 1, ending)) {
        const char *line = end;
        while (line > listing && line[-1] != '\n') {
            line--;
        }
        const char *value = arena_copy(arena, line, (size_t)(end - line));
        if (symbolic ? text_starts_with(value, SYMBOLIC_BRANCH) : name_is_object(value)) {
            return value;
        }
    }
    return NULL;
}

const char *listing_commit(arena_t *arena, const char *listing, const char *ref)
{
    return find_value(arena, listing, ref, false);
}

const char *listing_default_branch(arena_t *arena, const char *listing)
{
    const char *target = find_value(arena, listing, "HEAD", true);
    if (!target || !listing_commit(arena, listing, "HEAD")) {
        return NULL;
    }
    return target + strlen(SYMBOLIC_BRANCH);
}

bool listing_empty(const char *listing)
{
    return !strstr(listing, "\trefs/heads/") && !strstr(listing, "\trefs/remotes/") &&
           !strstr(listing, "\tHEAD\n");
}
