#include "services/launcher/git/branch_page.h"

#include "common/api/git_names.h"
#include "common/base/problem.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "services/launcher/git/listing.h"
#include "services/launcher/git/names.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum {
    DEFAULT_LIMIT = 100,
    MAX_LIMIT = 1000
};

/* A cursor is this, and then the last name that was given in order: none, if only the default. */
static const char CURSOR_PREFIX[] = "after:";
static const char OWN[] = "refs/heads/";
static const char ORIGINS[] = "refs/remotes/origin/";

typedef struct {
    const char *name;
    const char *commit;
} entry_t;

typedef struct {
    entry_t *items;
    size_t count;
} entry_list_t;

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const entry_t *)left)->name, ((const entry_t *)right)->name);
}

static void sort(entry_list_t *entries)
{
    if (entries->count) {
        qsort(entries->items, entries->count, sizeof(entry_t), compare_names);
    }
}

/* Names that no request could carry, or that no base may have, are left out. */
static void add(arena_t *arena, entry_list_t *entries, entry_t entry)
{
    size_t size = strlen(entry.name);
    if (text_valid_prefix(entry.name, size) == size && !git_branch_fault(entry.name)) {
        ARENA_PUSH(arena, entries->items, entries->count, entry);
    }
}

static entry_list_t read_entries(arena_t *arena, const char *listing, bool is_local)
{
    entry_list_t all = {0};
    entry_list_t origins = {0};
    char *lines = arena_text(arena, listing);
    for (char *ref = strsep(&lines, "\n"); ref; ref = strsep(&lines, "\n")) {
        const char *commit = strsep(&ref, "\t");
        if (!name_is_object(commit)) {
            continue;
        }
        if (text_starts_with(ref, OWN)) {
            add(arena, &all, (entry_t){ref + strlen(OWN), commit});
        } else if (is_local && text_starts_with(ref, ORIGINS)) {
            add(arena, &origins, (entry_t){ref + strlen(ORIGINS), commit});
        }
    }
    sort(&all);
    size_t own_count = all.count;
    for (size_t i = 0; i < origins.count; i++) {
        entry_t entry = origins.items[i];
        /* The plain name would mean the clone's own branch. */
        if (own_count && bsearch(&entry, all.items, own_count, sizeof entry, compare_names)) {
            entry.name -= strlen("origin/");
        }
        ARENA_PUSH(arena, all.items, all.count, entry);
    }
    if (origins.count) {
        sort(&all);
    }
    return all;
}

static const wchar_t *lower_case(arena_t *arena, const char *text)
{
    size_t size = strlen(text);
    wchar_t *letters = ARENA_ARRAY(arena, wchar_t, size + 1);
    size_t count = mbstowcs(letters, text, size);
    if (count > size) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        letters[i] = (wchar_t)towlower((wint_t)letters[i]);
    }
    return letters;
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80) {
        text++;
    }
    return !*text;
}

static void keep_matches(arena_t *arena, entry_list_t *entries, const char *search)
{
    /* Only a locale knows the cases of other letters. Without one, they must match exactly. */
    locale_t unicode = is_ascii(search) ? NULL : newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t previous = uselocale(unicode);
    const wchar_t *wanted = unicode ? lower_case(arena, search) : NULL;
    size_t kept = 0;
    for (size_t i = 0; i < entries->count; i++) {
        const char *name = entries->items[i].name;
        const wchar_t *letters = wanted && !is_ascii(name) ? lower_case(arena, name) : NULL;
        if (strcasestr(name, search) || (letters && wcsstr(letters, wanted))) {
            entries->items[kept++] = entries->items[i];
        }
    }
    entries->count = kept;
    uselocale(previous);
    if (unicode) {
        freelocale(unicode);
    }
}

static void add_branch(arena_t *arena, BranchList *page, const entry_t *entry, bool is_default)
{
    Branch *branch = PROTO_NEW(arena, branch);
    branch->name = entry->name;
    branch->commit = entry->commit;
    branch->is_default = is_default;
    PROTO_PUSH(arena, page, branches, branch);
}

Problem *branch_page_check(arena_t *arena, const ListBranchesRequest *request)
{
    if (!text_empty(request->cursor) && !text_starts_with(request->cursor, CURSOR_PREFIX)) {
        return problem_invalid(arena, "cursor",
                               "\"cursor\" must be the next_cursor of this list's last page");
    }
    return NULL;
}

BranchList *branch_page(arena_t *arena, const char *listing, bool is_local,
                        const ListBranchesRequest *request)
{
    entry_list_t entries = read_entries(arena, listing, is_local);
    keep_matches(arena, &entries, text_trim(arena, request->search));
    const char *default_name = listing_default_branch(arena, listing);
    size_t limit = request->limit > 0 ? (size_t)request->limit : DEFAULT_LIMIT;
    limit = limit < MAX_LIMIT ? limit : MAX_LIMIT;
    bool is_first = text_empty(request->cursor);
    const char *after = is_first ? "" : request->cursor + strlen(CURSOR_PREFIX);

    BranchList *page = PROTO_NEW(arena, branch_list);
    page->total = (int64_t)entries.count;
    for (size_t i = 0; is_first && i < entries.count; i++) {
        if (text_equal(entries.items[i].name, default_name)) {
            add_branch(arena, page, &entries.items[i], true);
            break;
        }
    }
    for (size_t i = 0; i < entries.count; i++) {
        const entry_t *entry = &entries.items[i];
        if (strcmp(entry->name, after) <= 0 || text_equal(entry->name, default_name)) {
            continue;
        }
        if (page->n_branches == limit) {
            page->next_cursor = arena_printf(arena, "%s%s", CURSOR_PREFIX, after);
            break;
        }
        add_branch(arena, page, entry, false);
        after = entry->name;
    }
    return page;
}
