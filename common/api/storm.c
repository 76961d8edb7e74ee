#include "common/api/storm.h"

#include "common/base/text.h"

#include <string.h>

bool storm_is_agent(const AgentProfile *profile)
{
    return profile->n_command > 0 && text_equal(profile->command[0], STORM_AGENT);
}

int storm_synthetic_files(const char *url)
{
    int64_t files = 0;
    bool valid = text_starts_with(url, SYNTHETIC_URL_PREFIX) &&
                 text_to_integer(url + strlen(SYNTHETIC_URL_PREFIX), &files) && files >= 1 &&
                 files <= MAX_SYNTHETIC_FILES;
    return valid ? (int)files : 0;
}

const char *storm_branch_name(int number)
{
    static const char *const NAMES[SYNTHETIC_BRANCHES + 1] = {
        "main", "base-1", "base-2", "base-3", "base-4", "base-5", "base-6", "base-7", "base-8"};
    return NAMES[number];
}
