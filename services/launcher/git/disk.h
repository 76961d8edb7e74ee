/* Files and folders, as steps of a job. A step that fails returns false, and fails the job. */
#pragma once

#include "services/launcher/git/job.h"

const char *disk_join(job_t *job, const char *folder, const char *name);
/* True too when it cannot be told, so that doubt never leads to an overwrite. */
bool disk_has(const char *path);
/* The bytes of a small file, followed by a NUL. No data if it cannot be read. */
ProtobufCBinaryData disk_read(job_t *job, const char *path);

/* Private to the launcher's user. It may exist already. */
bool disk_make_folder(job_t *job, const char *path);
/* A crash leaves the old contents or the new. */
bool disk_write(job_t *job, const char *path, const void *bytes, size_t size);
bool disk_write_line(job_t *job, const char *path, const char *line);
bool disk_rename(job_t *job, const char *from, const char *to);
/* These two accept a path that does not exist. */
bool disk_remove_file(job_t *job, const char *path);
bool disk_remove_tree(job_t *job, const char *path);
