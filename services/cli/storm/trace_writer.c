#include "services/cli/storm/trace_writer.h"

#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "services/cli/terminal/output.h"
#include "services/cli/up/files.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_line(trace_writer_t *writer, TraceLine line)
{
    line.base = (ProtobufCMessage)PROTOBUF_C_MESSAGE_INIT(&trace_line__descriptor);
    buffer_truncate(&writer->line, 0);
    transcode_write(&writer->line, &line);
    buffer_append_text(&writer->line, "\n");
    writer->total_bytes += fwrite(writer->line.bytes, 1, writer->line.size, writer->file);
}

Problem *trace_writer_open(trace_writer_t *writer, invocation_t *invocation, const char *source)
{
    const char *path = invocation_value(invocation, "--output");
    *writer = (trace_writer_t){.invocation = invocation,
                               .path = text_equal(path, "-") ? NULL : path,
                               .file = stdout,
                               .summary = TRACE_SUMMARY__INIT};
    if (writer->path) {
        /* Renaming would replace a link, a pipe or a device rather than write to it. */
        struct stat status;
        if (lstat(path, &status) != 0 || S_ISREG(status.st_mode)) {
            writer->draft = arena_printf(invocation->arena, "%s.%d.part", path, getpid());
        }
        writer->file = fopen(text_or(writer->draft, path), "we");
    }
    if (!writer->file) {
        return system_problem(invocation->arena, "could not write %s", path);
    }
    TraceHeader header = TRACE_HEADER__INIT;
    header.version = TRACE_VERSION;
    header.source = source;
    write_line(writer, (TraceLine){.trace = &header});
    return NULL;
}

int trace_write_workflow(trace_writer_t *writer, TraceWorkflow *workflow)
{
    write_line(writer, (TraceLine){.workflow = workflow});
    return ++writer->summary.workflows;
}

int trace_write_repository(trace_writer_t *writer, int files)
{
    TraceRepository repository = TRACE_REPOSITORY__INIT;
    repository.files = files;
    write_line(writer, (TraceLine){.repository = &repository});
    return ++writer->summary.repositories;
}

Problem *trace_write_task(trace_writer_t *writer, TraceTask *task)
{
    arena_t *arena = writer->invocation->arena;
    write_line(writer, (TraceLine){.task = task});
    writer->summary.duration_ms = task->at_ms;
    if (++writer->summary.tasks > MAX_TRACE_TASKS || writer->total_bytes > MAX_TRACE_BYTES ||
        task->at_ms > MAX_TRACE_AT_MS) {
        return problem_with_hint(problem_new(arena, 400, "trace_too_large",
                                             "a trace has at most %d tasks, %d MiB and a year",
                                             MAX_TRACE_TASKS, MAX_TRACE_BYTES >> 20),
                                 "Take a shorter stretch of time.");
    }
    return ferror(writer->file) ? system_problem(arena, "could not write the trace") : NULL;
}

Problem *trace_writer_close(trace_writer_t *writer, Problem *problem)
{
    arena_t *arena = writer->invocation->arena;
    buffer_free(&writer->line);
    if (!writer->path) {
        return problem;
    }
    if (fclose(writer->file) != 0 && !problem) {
        problem = system_problem(arena, "could not write %s", writer->path);
    }
    if (writer->draft) {
        problem = problem ? problem : file_rename(arena, writer->draft, writer->path);
        unlink(writer->draft);
    }
    if (!problem && writer->invocation->json) {
        output_message_json(&writer->summary);
    } else if (!problem) {
        output_line(arena, "Wrote %s: %" PRId64 " tasks, which arrive over %.1f s.", writer->path,
                    writer->summary.tasks, (double)writer->summary.duration_ms / 1000);
    }
    return problem;
}
