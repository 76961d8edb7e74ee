#include "services/cli/client/instance.h"

#include "common/base/text.h"
#include "services/cli/data_folder.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *plain_url(arena_t *arena, const char *given)
{
    char *url = arena_text(arena, text_trim(arena, text_or(given, "")));
    for (size_t size = strlen(url); size > 0 && url[size - 1] == '/'; size--) {
        url[size - 1] = '\0';
    }
    return url;
}

static bool has_line(arena_t *arena, const char *lines, const char *line)
{
    return strstr(arena_printf(arena, "\n%s\n", lines), arena_printf(arena, "\n%s\n", line));
}

static Problem *not_running(arena_t *arena, const char *data_dir_flag)
{
    const char *folder = data_folder_choose(arena, data_dir_flag);
    return problem_with_hint(
        problem_new(arena, 503, "not_running", "Slipway is not running in \"%s\"",
                    text_or(folder, "the default data folder")),
        "Start it with `slipway up` (or `slipway up --demo` to look around), or set SLIPWAY_URL "
        "and SLIPWAY_TOKEN to use another machine's.");
}

static Problem *check_token(arena_t *arena, const instance_t *instance)
{
    if (text_empty(instance->token)) {
        return problem_with_hint(
            problem_new(arena, 401, "token_missing", "there is no token for %s", instance->url),
            "Set SLIPWAY_TOKEN. The instance's operator makes one with `slipway token create`.");
    }
    for (const char *letter = instance->token; *letter; letter++) {
        if (!isgraph((unsigned char)*letter)) {
            return problem_new(arena, 401, "token_malformed",
                               "the token has a space or a control character in it");
        }
    }
    return NULL;
}

Problem *instance_find(arena_t *arena, const char *data_dir_flag, instance_t *instance)
{
    return instance_find_at(arena, data_dir_flag, NULL, instance);
}

Problem *instance_find_at(arena_t *arena, const char *data_dir_flag, const char *url,
                          instance_t *instance)
{
    const char *folder = data_folder_find_running(arena, data_dir_flag);
    const char *local_urls = folder ? data_folder_read(arena, folder, DATA_FILE_URL) : "";
    const char *first_local_url = arena_copy(arena, local_urls, strcspn(local_urls, "\n"));
    instance->url = text_or(plain_url(arena, url ? url : getenv("SLIPWAY_URL")), first_local_url);
    instance->token = text_trim(arena, text_or(getenv("SLIPWAY_TOKEN"), ""));

    if (text_empty(instance->token) && !text_empty(getenv("SLIPWAY_TASK_ID"))) {
        return problem_new(arena, 401, "token_missing",
                           "an agent acts only with its own token, and SLIPWAY_TOKEN is not set");
    }
    if (text_empty(instance->url)) {
        return not_running(arena, data_dir_flag);
    }
    if (!text_starts_with(instance->url, "http://") &&
        !text_starts_with(instance->url, "https://")) {
        return problem_new(arena, 400, "invalid_url", "%s must begin with http:// or https://",
                           url ? "a gateway's URL" : "SLIPWAY_URL");
    }
    if (text_empty(instance->token) && has_line(arena, local_urls, instance->url)) {
        instance->token = data_folder_read(arena, folder, DATA_FILE_TOKEN);
    }
    return check_token(arena, instance);
}
