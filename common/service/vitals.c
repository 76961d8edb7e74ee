#include "common/service/vitals.h"

#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/service/metrics.h"
#include "common/service/queue_meter.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESCRIPTORS "/proc/self/fd"

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void measure_memory(void)
{
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file) {
        return;
    }
    char line[128];
    const char *resident_pages = fgets(line, sizeof line, file) ? strchr(line, ' ') : NULL;
    if (resident_pages) {
        metric_set(METRIC_PROCESS_MEMORY, NO_LABELS,
                   strtod(resident_pages, NULL) * (double)sysconf(_SC_PAGESIZE));
    }
    fclose(file);
}

static void count_descriptors(void)
{
    /* Since Linux 6.2 the folder's size is the count, which spares listing thousands. */
    struct stat status;
    if (stat(DESCRIPTORS, &status) == 0 && status.st_size > 0) {
        metric_set(METRIC_PROCESS_OPEN_FDS, NO_LABELS, (double)status.st_size);
        return;
    }
    DIR *folder = opendir(DESCRIPTORS);
    if (!folder) {
        return;
    }
    int64_t count = -1; /* the listing's own is among them */
    for (const struct dirent *entry = NULL; (entry = readdir(folder));) {
        count += entry->d_name[0] != '.';
    }
    closedir(folder);
    metric_set(METRIC_PROCESS_OPEN_FDS, NO_LABELS, (double)count);
}

static void measure_process(void)
{
    struct rusage usage;
    if (getrusage(RUSAGE_SELF, &usage) == 0) {
        metric_set(METRIC_PROCESS_CPU, NO_LABELS,
                   seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
    }
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        metric_set(METRIC_PROCESS_MAX_FDS, NO_LABELS, (double)limit.rlim_cur);
    }
    measure_memory();
    count_descriptors();
}

static Vitals *read_queues(arena_t *arena, const service_t *service)
{
    Vitals *vitals = PROTO_NEW(arena, vitals);
    queues_read(arena, service->program, vitals);
    return vitals;
}

Vitals *vitals_read(arena_t *arena, const service_t *service)
{
    Vitals *vitals = read_queues(arena, service);
    measure_process();
    metrics_read(arena, vitals);
    return vitals;
}

Vitals *vitals_report(arena_t *arena, const service_t *service)
{
    return text_empty(service->settings.metrics_listen) ? vitals_read(arena, service)
                                                        : read_queues(arena, service);
}
