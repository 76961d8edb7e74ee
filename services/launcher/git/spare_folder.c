#include "services/launcher/git/spare_folder.h"

#include "common/base/buffer.h"
#include "common/service/alarm.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each launch puts the next spare off by this much, so a storm pays for no renaming. */
enum {
    LULL_MS = 10
};

struct spare_folder {
    buffer_t path;
    bool made;
    alarm_t *lull;
};

static void make(void *context)
{
    spare_folder_t *spare = context;
    spare->made = spare->made || mkdir(spare->path.bytes, S_IRWXU) == 0;
}

spare_folder_t *spare_folder_new(struct event_base *loop, const char *root)
{
    spare_folder_t *spare = memory_new(sizeof *spare);
    buffer_printf(&spare->path, "%s/spare", root);
    rmdir(spare->path.bytes);
    spare->lull = alarm_new(loop, make, spare);
    return spare;
}

void spare_folder_destroy(spare_folder_t **spare)
{
    if (*spare) {
        buffer_free(&(*spare)->path);
        alarm_destroy(&(*spare)->lull);
        free(*spare);
        *spare = NULL;
    }
}

bool spare_folder_place(spare_folder_t *spare, const char *path)
{
    alarm_after(spare->lull, LULL_MS);
    if (spare->made &&
        renameat2(AT_FDCWD, spare->path.bytes, AT_FDCWD, path, RENAME_NOREPLACE) == 0) {
        spare->made = false;
        return true;
    }
    return mkdir(path, S_IRWXU) == 0 || errno == EEXIST;
}
