#include "services/launcher/git/spare_files.h"

#include "common/base/text.h"
#include "services/launcher/git/contents.h"
#include "services/launcher/git/disk.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 4096,
    /* They hold up the loop. git writes whatever is left. */
    MAX_RENAMES = 512
};

static place_t place_of(job_t *job, const spare_files_t *files)
{
    return (place_t){.folder = disk_join(job, files->folder, "files"),
                     .git_dir = files->clone->place.git_dir,
                     .has_files = true,
                     .index = disk_join(job, files->folder, "index")};
}

bool spare_files_estimate(job_t *job, spare_files_t *files)
{
    entries_t entries =
        GIT_LIST(job, &files->clone->place, "ls-tree", "-r", "-t", "-l", "-z", files->commit);
    files->bytes = 0;
    for (size_t i = 0; i < entries.count; i++) {
        /* MODE TYPE OBJECT SIZE<tab>PATH */
        const char *entry = entries.items[i];
        const char *size = memrchr(entry, ' ', strcspn(entry, "\t"));
        files->bytes += ((size ? strtoll(size, NULL, 10) : 0) / BLOCK_BYTES + 1) * BLOCK_BYTES;
    }
    return job_ok(job);
}

bool spare_files_write(job_t *job, const spare_files_t *files)
{
    place_t place = place_of(job, files);
    disk_make_folder(job, disk_join(job, job->yard->root, "spares"));
    disk_make_folder(job, files->folder);
    disk_make_folder(job, place.folder);
    return contents_write(&(checkout_t){.job = job, .clone = files->clone}, &place, files->commit);
}

/* A line for each file, or NULL. No program can set a time of change, and a folder's covers its
 * names. The clone's settings are among the files, since they shape what git writes. */
static const char *take_stock(job_t *job, const spare_files_t *files)
{
    const char *git_dir = files->clone->place.git_dir;
    const char *settings = disk_join(job, git_dir, "config");
    const char *attributes = disk_join(job, git_dir, "info/attributes");
    outcome_t outcome =
        TOOL(job, "find", files->folder, settings, disk_has(attributes) ? attributes : settings,
             "-printf", "%k %i %C@\\n");
    return outcome.succeeded ? outcome.output : NULL;
}

bool spare_files_seal(job_t *job, spare_files_t *files)
{
    place_t place = place_of(job, files);
    /* Half of a split index would stay behind in the clone. */
    bool refreshed = GIT_ASK(job, &place, "-c", "core.splitIndex=false", "update-index",
                             "--refresh", "--force-write-index");
    const char *stock = refreshed ? take_stock(job, files) : NULL;
    /* These find what changed before the seal, as the seal finds what changes after. */
    if (!stock || !GIT_ASK(job, &place, "diff-index", "--quiet", files->commit, "--") ||
        !text_equal(GIT_ASK(job, &place, "ls-files", "--others", "--directory"), "")) {
        return false;
    }
    files->seal = name_digest(job->arena, stock);
    files->bytes = 0;
    for (const char *line = stock; *line; line = strchr(line, '\n') + 1) {
        files->bytes += strtoll(line, NULL, 10) * 1024;
    }
    return true;
}

/* A switch would leave unchanged files as the old attributes had converted them. */
static bool has_same_attributes(job_t *job, const spare_files_t *files, const char *commit)
{
    return text_equal(files->commit, commit) ||
           GIT_ASK(job, &files->clone->place, "diff-tree", "-r", "--quiet", files->commit, commit,
                   "--", "*.gitattributes");
}

static void move_entries(job_t *job, const char *from, const char *to)
{
    DIR *listing = opendir(from);
    for (int count = 0; listing && count < MAX_RENAMES; count++) {
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            break;
        }
        /* It fails for the two dots, and for a name that the agent has taken. */
        rename(disk_join(job, from, entry->d_name), disk_join(job, to, entry->d_name));
    }
    if (listing) {
        closedir(listing);
    }
}

bool spare_files_use(const spare_files_t *files, checkout_t *checkout, const char *commit)
{
    job_t *job = checkout->job;
    const char *stock = has_same_attributes(job, files, commit) ? take_stock(job, files) : NULL;
    place_t from = place_of(job, files);
    const place_t *to = &checkout->place;
    if (!stock || !job_ok(job) || !text_equal(name_digest(job->arena, stock), files->seal) ||
        rename(from.index, disk_join(job, to->git_dir, "index")) != 0) {
        return false;
    }
    /* A folder that a process stands in cannot be replaced. */
    bool moved_whole = !checkout->is_occupied &&
                       disk_remove_file(job, disk_join(job, to->folder, ".git")) &&
                       rename(from.folder, to->folder) == 0;
    if (!moved_whole) {
        move_entries(job, from.folder, to->folder);
    }
    checkout_attach(checkout);
    if (!moved_whole || !text_equal(files->commit, commit)) {
        contents_write(checkout, to, "HEAD");
    }
    return true;
}
