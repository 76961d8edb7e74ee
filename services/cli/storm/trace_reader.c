#include "common/base/buffer.h"
#include "common/base/proto.h"
#include "common/base/text.h"
#include "common/json/transcoder.h"
#include "common/json/values.h"
#include "services/cli/storm/plan.h"
#include "services/cli/up/files.h"

#include <sodium.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

enum {
    MAX_SOURCE_BYTES = 200,
    DIGEST_BYTES = crypto_generichash_BYTES_MIN
};

typedef struct {
    arena_t *arena;
    trace_t *trace;
    FILE *file;
    buffer_t line;
    int32_t line_number;
    size_t total_bytes;
    crypto_generichash_state digest;
} reader_t;

/* False at the end. A line that is too long is read only to just past the limit. */
static bool read_line(reader_t *reader)
{
    buffer_truncate(&reader->line, 0);
    int byte = 0;
    while (reader->line.size <= MAX_TRACE_LINE_BYTES &&
           (byte = getc_unlocked(reader->file)) != EOF && byte != '\n') {
        *buffer_extend(&reader->line, 1) = (char)byte;
    }
    reader->total_bytes += reader->line.size + 1;
    reader->line_number++;
    return byte != EOF || reader->line.size > 0;
}

/* The version comes first, so that a later one is not refused for its new fields. */
static Problem *check_version(arena_t *arena, const json_t *object)
{
    const json_t *version = json_object_get(json_object_get(object, "trace"), "version");
    if (!json_is_integer(version)) {
        return problem_invalid(arena, "", "a trace begins with {\"trace\": {\"version\": %d}}",
                               TRACE_VERSION);
    }
    if (json_integer_value(version) != TRACE_VERSION) {
        return problem_invalid(arena, "", "the trace has version %lld, and this Slipway reads %d",
                               json_integer_value(version), TRACE_VERSION);
    }
    return NULL;
}

static Problem *parse(const reader_t *reader, TraceLine *line)
{
    arena_t *arena = reader->arena;
    json_error_t error;
    json_t *object =
        values_parse(reader->line.bytes, reader->line.size, JSON_REJECT_DUPLICATES, &error);
    if (!object) {
        return problem_invalid(arena, "", "the line is not JSON: %s", error.text);
    }
    Problem *problem = reader->trace->source ? NULL : check_version(arena, object);
    if (!problem && json_is_object(object)) {
        problem = transcode_read(arena, object, TRANSCODE_STRICT, line);
    }
    json_decref(object);
    if (!problem && !!line->trace + !!line->workflow + !!line->repository + !!line->task != 1) {
        return problem_invalid(
            arena, "", "a line is an object with one of trace, workflow, repository or task");
    }
    return problem;
}

static Problem *take_task(const reader_t *reader, TraceTask *task)
{
    trace_t *trace = reader->trace;
    Problem *problem = trace_check_task(reader->arena, trace, task);
    if (problem) {
        return problem;
    }
    plan_t *plan = plan_make(reader->arena, trace->workflows[task->workflow_number - 1], task);
    if (!plan) {
        return problem_invalid(reader->arena, "", "the task would take more than %d turns",
                               MAX_SCRIPT_TURNS);
    }
    plan->line_number = reader->line_number;
    ARENA_PUSH(reader->arena, trace->plans, trace->plan_count, plan);
    return NULL;
}

static Problem *take(const reader_t *reader, const TraceLine *line)
{
    arena_t *arena = reader->arena;
    trace_t *trace = reader->trace;
    Problem *problem = NULL;
    if (line->task) {
        problem = take_task(reader, line->task);
    } else if (line->workflow) {
        problem = trace_check_workflow(arena, trace, line->workflow);
        ARENA_PUSH(arena, trace->workflows, trace->workflow_count, line->workflow);
    } else if (line->repository) {
        problem = trace_check_repository(arena, trace, line->repository);
        ARENA_PUSH(arena, trace->repositories, trace->repository_count, line->repository);
    } else if (trace->source) {
        problem = problem_invalid(arena, "", "a second trace begins here");
    } else if (line->trace) {
        trace->source = text_cut(arena, line->trace->source, MAX_SOURCE_BYTES);
    }
    return problem;
}

static void add_to_digest(reader_t *reader, const TraceLine *line)
{
    size_t size = trace_line__get_packed_size(line);
    buffer_truncate(&reader->line, 0);
    uint8_t *packed = (uint8_t *)buffer_extend(&reader->line, size);
    trace_line__pack(line, packed);
    crypto_generichash_update(&reader->digest, packed, size);
}

static Problem *read_entry(reader_t *reader)
{
    arena_t *arena = reader->arena;
    const char *text = buffer_text(&reader->line);
    if (reader->line.size > MAX_TRACE_LINE_BYTES || reader->total_bytes > MAX_TRACE_BYTES) {
        return problem_invalid(arena, "", "a trace has at most %d MiB, and %d MiB in a line",
                               MAX_TRACE_BYTES >> 20, MAX_TRACE_LINE_BYTES >> 20);
    }
    if (reader->line_number == 1 &&
        (text_starts_with(text, "\xFF\xFE") || text_starts_with(text, "\xFE\xFF"))) {
        return problem_invalid(arena, "", "the file is in UTF-16, and a trace must be in UTF-8");
    }
    if (reader->line_number == 1 && text_starts_with(text, BYTE_ORDER_MARK)) {
        buffer_consume(&reader->line, strlen(BYTE_ORDER_MARK));
    }
    if (strspn(buffer_text(&reader->line), " \t\r") == reader->line.size) {
        return NULL;
    }
    TraceLine line = TRACE_LINE__INIT;
    Problem *problem = parse(reader, &line);
    problem = problem ? problem : take(reader, &line);
    if (!problem && !line.trace) {
        add_to_digest(reader, &line);
    }
    return problem;
}

static Problem *read_all(reader_t *reader, const char *name)
{
    arena_t *arena = reader->arena;
    while (read_line(reader)) {
        const Problem *fault = read_entry(reader);
        if (fault) {
            Problem *problem = problem_new(arena, 400, "invalid_trace", "%s, line %d: %s", name,
                                           reader->line_number, fault->detail);
            problem->line_number = reader->line_number;
            return problem_with_hint(problem, fault->hint);
        }
    }
    if (ferror(reader->file)) {
        return system_problem(arena, "could not read %s", name);
    }
    if (reader->trace->plan_count == 0) {
        return problem_new(arena, 400, "invalid_trace", "%s has no tasks", name);
    }
    unsigned char digest[DIGEST_BYTES];
    crypto_generichash_final(&reader->digest, digest, sizeof digest);
    size_t size = 2 * sizeof digest + 1;
    reader->trace->digest = sodium_bin2hex(arena_alloc(arena, size), size, digest, sizeof digest);
    return NULL;
}

Problem *trace_read(arena_t *arena, const char *path, trace_t *trace)
{
    bool piped = text_equal(path, "-");
    *trace = (trace_t){0};
    reader_t reader = {.arena = arena, .trace = trace, .file = piped ? stdin : fopen(path, "re")};
    if (!reader.file) {
        return system_problem(arena, "could not open %s", path);
    }
    crypto_generichash_init(&reader.digest, NULL, 0, DIGEST_BYTES);
    Problem *problem = read_all(&reader, piped ? "standard input" : path);
    buffer_free(&reader.line);
    if (!piped) {
        fclose(reader.file);
    }
    return problem;
}
