#include "services/cli/up/postgres.h"

#include "common/base/text.h"
#include "services/cli/data_folder.h"
#include "services/cli/up/files.h"
#include "services/cli/up/postgres_programs.h"
#include "services/cli/up/user_namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* PostgreSQL knows its folder only by an inherited descriptor. That path is short enough for a
 * socket, needs no quoting, and works when its user may not pass through the folders above. */
#define FOLDER "/proc/self/fd/3"
#define SOCKET_NAME ".s.PGSQL.5432"
#define PLAIN_IN_URL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-"

enum {
    FOLDER_DESCRIPTOR = 3
};

/* In the cluster's own file, so that an operator can change them. Durability stays as it is. */
static const char TUNING[] = "\n# Set by `slipway up` when it made this cluster.\n"
                             "max_connections = 600\n"
                             "shared_buffers = 256MB\n"
                             "max_wal_size = 2GB\n"
                             "checkpoint_timeout = 15min\n"
                             "random_page_cost = 1.1\n"
                             "jit = off\n"
                             "update_process_title = off\n"
                             "log_checkpoints = off\n"
                             "log_line_prefix = '%m postgres[%p] '\n";

static const char *const ENVIRONMENT[] = {"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC", NULL};

typedef struct {
    const char *folder;
    const char *programs;
    /* PostgreSQL refuses to run as root. Where root is the only id, it takes another's name. */
    enum {
        RUN_AS_SELF,
        RUN_AS_OTHER_USER,
        RUN_AS_RENAMED_ROOT
    } run_as;
    uid_t user;
    gid_t group;
} cluster_t;

static Problem *choose_user(arena_t *arena, cluster_t *cluster)
{
    if (geteuid() != 0) {
        return NULL;
    }
    const struct passwd *account = getpwnam("postgres");
    if (!account) {
        account = getpwnam("nobody");
    }
    if (!account) {
        return problem_new(arena, 500, "postgres_user_missing",
                           "PostgreSQL cannot run as root, and there is no user \"postgres\"");
    }
    cluster->user = account->pw_uid;
    cluster->group = account->pw_gid;
    cluster->run_as = RUN_AS_OTHER_USER;
    if (chown(cluster->folder, cluster->user, cluster->group) == 0) {
        return NULL;
    }
    cluster->run_as = RUN_AS_RENAMED_ROOT;
    return errno == EINVAL ? NULL
                           : system_problem(arena, "could not give folder \"%s\" to user \"%s\"",
                                            cluster->folder, account->pw_name);
}

static Problem *enter_cluster(arena_t *arena, const void *context)
{
    const cluster_t *cluster = context;
    int folder = open(cluster->folder, O_RDONLY | O_DIRECTORY);
    if (folder < 0 || dup2(folder, FOLDER_DESCRIPTOR) < 0 || chdir("/") != 0) {
        return system_problem(arena, "could not open folder \"%s\"", cluster->folder);
    }
    if (cluster->run_as == RUN_AS_RENAMED_ROOT) {
        return user_namespace_enter_as(arena, cluster->user, cluster->group);
    }
    if (cluster->run_as == RUN_AS_OTHER_USER &&
        (setgroups(0, NULL) != 0 || setgid(cluster->group) != 0 || setuid(cluster->user) != 0)) {
        return system_problem(arena, "could not become PostgreSQL's user");
    }
    return NULL;
}

/* PostgreSQL takes any process with the recorded id for a live server: also a zombie, or a
 * stranger after a reboot. */
static void remove_stale_lock(arena_t *arena, const cluster_t *cluster, const char *name)
{
    long pid = strtol(data_folder_read(arena, cluster->folder, name), NULL, 10);
    char program[PATH_MAX] = "";
    ssize_t size = readlink(arena_printf(arena, "/proc/%ld/exe", labs(pid)), program, PATH_MAX - 1);
    if (size < 0 ? errno == ENOENT : !strstr(program, "/postgres")) {
        unlink(arena_printf(arena, "%s/%s", cluster->folder, name));
    }
}

static Problem *prepare_server(arena_t *arena, const void *cluster)
{
    remove_stale_lock(arena, cluster, "data/postmaster.pid");
    remove_stale_lock(arena, cluster, SOCKET_NAME ".lock");
    return enter_cluster(arena, cluster);
}

static Problem *run_initdb(arena_t *arena, const home_t *home, const cluster_t *cluster,
                           const char *draft)
{
    const char *log_path = home_file(arena, home, HOME_LOGS "/initdb.log");
    int log = open(log_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (log < 0) {
        return system_problem(arena, "could not open log \"%s\"", log_path);
    }
    const char *const arguments[] = {
        arena_printf(arena, "%s/initdb", cluster->programs),
        arena_printf(arena, "--pgdata=" FOLDER "/%s", draft),
        "--username=slipway",
        "--auth-local=trust",
        "--auth-host=reject",
        "--encoding=UTF8",
        "--locale=C",
        "--lc-ctype=C.UTF-8",
        /* Every commit waits while a new file of the log is filled with zeros and synced. */
        "--wal-segsize=2",
        NULL,
    };
    bool made = spawn_run(&(spawn_t){.arguments = arguments,
                                     .environment = ENVIRONMENT,
                                     .prepare = enter_cluster,
                                     .context = cluster,
                                     .orphan_signal = SIGKILL},
                          log);
    close(log);
    return made ? NULL
                : problem_with_hint(
                      problem_new(arena, 500, "initdb_failed", "could not make the database"),
                      arena_printf(arena, "The cause is in %s", log_path));
}

/* Under another name until it is whole, so that an interrupted attempt is never taken for data. */
static Problem *make_cluster(arena_t *arena, const home_t *home, const cluster_t *cluster)
{
    const char *drafts = arena_printf(arena, "%s/unfinished", cluster->folder);
    folder_remove(drafts);
    const char *draft = arena_printf(arena, "unfinished/%d", getpid());
    Problem *problem = run_initdb(arena, home, cluster, draft);
    if (problem) {
        return problem;
    }
    const char *made = arena_printf(arena, "%s/%s", cluster->folder, draft);
    const char *settings = arena_printf(arena, "%s/postgresql.conf", made);
    if (!file_write(settings, O_APPEND | O_SYNC | O_NOFOLLOW, TUNING)) {
        return system_problem(arena, "could not write file \"%s\"", settings);
    }
    problem = file_rename(arena, made, arena_printf(arena, "%s/data", cluster->folder));
    folder_remove(drafts);
    return problem;
}

/* A path that will not do in a URL or a socket's name is reached through a descriptor, which stays
 * open for as long as this process lives. NULL with errno set on failure. */
static const char *socket_folder(arena_t *arena, const char *folder)
{
    size_t room = sizeof((struct sockaddr_un){0}.sun_path) - sizeof("/" SOCKET_NAME);
    if (strlen(folder) <= room && folder[strspn(folder, PLAIN_IN_URL)] == '\0') {
        return folder;
    }
    int descriptor = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return descriptor < 0 ? NULL : arena_printf(arena, "/proc/%d/fd/%d", getpid(), descriptor);
}

/* An ERROR goes to the service that caused it, which knows whether it matters. So does the
 * refusal of a connection while the server starts or stops. */
static bool is_alarming(const char *line)
{
    if (!strstr(line, " postgres[")) {
        return line[0] != '\t';
    }
    return strstr(line, "] PANIC: ") || strstr(line, "] WARNING: ") ||
           (strstr(line, "] FATAL: ") && !strstr(line, "the database system is") &&
            !strstr(line, "terminating connection") && !strstr(line, "connection to client lost"));
}

static child_spec_t server_spec(arena_t *arena, const home_t *home, const cluster_t *cluster)
{
    const char *const arguments[] = {
        arena_printf(arena, "%s/postgres", cluster->programs),
        ("-D" FOLDER "/data"),
        ("--unix_socket_directories=" FOLDER),
        "--unix_socket_permissions=0700",
        "--listen_addresses=",
        "--port=5432",
        /* The default makes files in /dev/shm, which agents could read and write. */
        "--dynamic_shared_memory_type=sysv",
        "--logging_collector=off",
        "--lc_messages=C",
        NULL,
    };
    return (child_spec_t){
        .name = "postgres",
        .tier = TIER_DATABASE,
        .spawn = {.arguments = arena_copy(arena, (const void *)arguments, sizeof arguments),
                  .environment = ENVIRONMENT,
                  .prepare = prepare_server,
                  .context = cluster,
                  .orphan_signal = SIGQUIT},
        .stop_signal = SIGINT,
        .log_path = home_file(arena, home, HOME_LOGS "/postgres.log"),
        .is_alarming = is_alarming,
        .ready_text = "database system is ready to accept connections",
    };
}

Problem *postgres_prepare(arena_t *arena, const home_t *home, postgres_t *postgres)
{
    cluster_t *cluster = ARENA_NEW(arena, cluster_t);
    cluster->folder = home_file(arena, home, HOME_POSTGRES);
    const char *version = data_folder_read(arena, cluster->folder, "data/PG_VERSION");
    Problem *problem = postgres_programs_find(arena, version, &cluster->programs);
    if (!problem) {
        problem = folder_make(arena, cluster->folder);
    }
    if (!problem) {
        problem = choose_user(arena, cluster);
    }
    if (!problem && !file_exists(home_file(arena, home, HOME_POSTGRES "/data"))) {
        problem = make_cluster(arena, home, cluster);
    }
    if (problem) {
        return problem;
    }
    const char *host = socket_folder(arena, cluster->folder);
    if (!host) {
        return system_problem(arena, "could not open folder \"%s\"", cluster->folder);
    }
    postgres->server = server_spec(arena, home, cluster);
    postgres->url =
        arena_printf(arena, "postgresql:///postgres?host=%s&port=5432&user=slipway", host);
    return file_replace(arena, home_file(arena, home, HOME_DATABASE_URL),
                        arena_printf(arena, "%s\n", postgres->url));
}
