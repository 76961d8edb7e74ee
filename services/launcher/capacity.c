#include "services/launcher/capacity.h"

#include "common/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    /* Real agents take 130 to 400 MB, and run tools besides. */
    BYTES_PER_AGENT = 512 << 20,
    RESERVED_BYTES = 512 << 20,
    MAX_DEFAULT_SLOTS = 1024,
    MAX_LINE_BYTES = 4096,
};

/* INT64_MAX if the file is absent or says "max". */
static int64_t read_limit(const char *path)
{
    char text[32] = "";
    int64_t limit = 0;
    FILE *file = fopen(path, "re");
    if (file) {
        text[fread(text, 1, sizeof text - 1, file)] = '\0';
        text[strcspn(text, "\n")] = '\0';
        fclose(file);
    }
    return text_to_integer(text, &limit) ? limit : INT64_MAX;
}

/* A group's parents bind it too. It cuts `group` down as it goes. */
static int64_t lowest_limit(arena_t *arena, const char *mount, char *group, const char *file)
{
    int64_t lowest = INT64_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        int64_t limit = read_limit(arena_printf(arena, "%s%s/%s", mount, group, file));
        lowest = MIN(lowest, limit);
    }
    return lowest;
}

/* `line` is "0::GROUP" in version 2 of control groups, and "N:memory:GROUP" in version 1. */
static int64_t limit_of_line(arena_t *arena, const char *root, char *line)
{
    const char *mount = arena_printf(arena, "%s/sys/fs/cgroup", root);
    if (text_starts_with(line, "0::")) {
        return lowest_limit(arena, mount, line + strlen("0::"), "memory.max");
    }
    char *controller = strstr(line, ":memory:");
    return controller ? lowest_limit(arena, arena_printf(arena, "%s/memory", mount),
                                     controller + strlen(":memory:"), "memory.limit_in_bytes")
                      : INT64_MAX;
}

int64_t capacity_memory_bytes(const char *root)
{
    int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    arena_t *arena = arena_new();
    FILE *groups = fopen(arena_printf(arena, "%s/proc/self/cgroup", root), "re");
    char line[MAX_LINE_BYTES];
    while (groups && fgets(line, sizeof line, groups)) {
        line[strcspn(line, "\n")] = '\0';
        int64_t limit = limit_of_line(arena, root, line);
        bytes = MIN(bytes, limit);
    }
    if (groups) {
        fclose(groups);
    }
    arena_destroy(&arena);
    return bytes;
}

int64_t capacity_available_bytes(void)
{
    static const char NAME[] = "MemAvailable:";
    int64_t bytes = INT64_MAX;
    FILE *figures = fopen("/proc/meminfo", "re");
    char line[MAX_LINE_BYTES];
    while (figures && fgets(line, sizeof line, figures)) {
        if (text_starts_with(line, NAME)) {
            bytes = strtoll(line + strlen(NAME), NULL, 10) * 1024;
        }
    }
    if (figures) {
        fclose(figures);
    }
    return bytes;
}

int64_t capacity_default_slots(int64_t memory_bytes)
{
    int64_t slots = (memory_bytes - RESERVED_BYTES) / BYTES_PER_AGENT;
    return slots < 1 ? 1 : MIN(slots, MAX_DEFAULT_SLOTS);
}
