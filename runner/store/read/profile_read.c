// Loads the tables in an order in which each refers only to rows that are already known, which rules out
// cycles.
#include "store/read/profile_read.h"

#include "base/memory.h"
#include "store/format.h"
#include "store/read/cursor.h"

#include <string.h>

// Inlining multiplies the frames of the stack table. These bound what a small file can make a view build.
#define FREE_FRAMES (UINT64_C(1) << 22)
#define MAX_MEAN_FRAMES_PER_STACK 32

enum id_space {
    RUNS,
    PROCESSES,
    PROGRAMS,
    THREADS,
    MODULES,
    FILES,
    FUNCTIONS,
    LOCATIONS,
    STACKS,
    TASKS,
    SCOPES,
    LOCKS,
    ID_SPACE_COUNT
};

struct reader {
    struct profile *profile;
    struct cursor cursor;
    struct map ids[ID_SPACE_COUNT];
    struct map metrics; // By thread and initial.
    uint64_t stack_frames;
    struct profile_visitor visitor;
};

static bool is_null(const struct reader *reader, int column) {
    return cursor_is_null(&reader->cursor, column);
}

static int64_t number(struct reader *reader, int column) {
    return cursor_number(&reader->cursor, column, INT64_MIN, INT64_MAX);
}

static int64_t instant(struct reader *reader, int column) {
    return cursor_number(&reader->cursor, column, -PROFILE_MAX_NS, PROFILE_MAX_NS);
}

static int64_t duration(struct reader *reader, int column) {
    return cursor_number(&reader->cursor, column, 0, PROFILE_MAX_NS);
}

static int64_t optional(int64_t (*read)(struct reader *, int), struct reader *reader, int column) {
    return is_null(reader, column) ? ROW_UNKNOWN : read(reader, column);
}

static uint32_t line_number(struct reader *reader, int column) {
    return is_null(reader, column) ? 0 : (uint32_t)cursor_number(&reader->cursor, column, 0, UINT32_MAX);
}

static const char *text(struct reader *reader, int column) {
    char *copy = memory_copy_string(cursor_text(&reader->cursor, column));
    VECTOR_PUSH(&reader->profile->strings, copy);
    return copy;
}

static const char *optional_text(struct reader *reader, int column) {
    return is_null(reader, column) ? NULL : text(reader, column);
}

static uint32_t reference(struct reader *reader, int column, enum id_space space) {
    return cursor_reference(&reader->cursor, column, &reader->ids[space]);
}

static uint32_t optional_reference(struct reader *reader, int column, enum id_space space) {
    return is_null(reader, column) ? 0 : reference(reader, column, space);
}

// Takes the id in column 0 for the last of `count` rows. Only from here on can a row be referred to.
static uint32_t define_id(struct reader *reader, enum id_space space, size_t count) {
    cursor_define_id(&reader->cursor, 0, &reader->ids[space], count);
    return (uint32_t)count;
}

static void read_run(struct reader *reader) {
    struct run_row row = {
        .tool_version = text(reader, 1),
        .command = text(reader, 2),
        .host = text(reader, 3),
        .start_unix_ns = number(reader, 4),
        .interval_ns = duration(reader, 5),
        .tick_ns = duration(reader, 6),
        .finished = number(reader, 7) != 0,
        .elapsed_ns = duration(reader, 8),
        .cpu_ns = optional(duration, reader, 9),
        .cpu_is_lower_bound = number(reader, 10) != 0,
        .rank = is_null(reader, 11) ? ROW_UNKNOWN : cursor_number(&reader->cursor, 11, 0, INT32_MAX),
        .architecture = "x86_64",
    };
    if (!analysis_parse(cursor_text(&reader->cursor, 12), &row.analyses))
        cursor_reject(&reader->cursor, 12, "has an unknown value");
    row.id = define_id(reader, RUNS, reader->profile->runs.count + 1);
    VECTOR_PUSH(&reader->profile->runs, row);
    uint32_t id = (uint32_t)reader->profile->metrics.count + 1;
    VECTOR_PUSH(&reader->profile->metrics,
                {id, row.id, {METRIC_NAME_CPU, "CPU", METRIC_NANOSECONDS, METRIC_SUM}});
    if (row.analyses & ANALYSIS_THREADING)
        VECTOR_PUSH(&reader->profile->metrics,
                    {id + 1, row.id, {METRIC_NAME_WAIT, "Wait", METRIC_NANOSECONDS, METRIC_SUM}});
}

static void read_process(struct reader *reader) {
    struct process_row row = {
        .run_id = reference(reader, 1, RUNS),
        .parent_id = optional_reference(reader, 2, PROCESSES),
        .pid = number(reader, 3),
        .start_ns = instant(reader, 4),
        .end_ns = optional(instant, reader, 5),
        .state = cursor_word(&reader->cursor, 6, format_process_states, COUNT_OF(format_process_states)),
        .status = optional(number, reader, 7),
        .cpu_ns = optional(duration, reader, 8),
    };
    row.id = define_id(reader, PROCESSES, reader->profile->processes.count + 1);
    VECTOR_PUSH(&reader->profile->processes, row);
}

static void read_program(struct reader *reader) {
    struct program_row row = {
        .id = define_id(reader, PROGRAMS, reader->profile->programs.count + 1),
        .process_id = reference(reader, 1, PROCESSES),
        .name = text(reader, 2),
        .command = text(reader, 3),
        .start_ns = instant(reader, 4),
        .not_sampled = optional_text(reader, 5),
    };
    VECTOR_PUSH(&reader->profile->programs, row);
}

static void read_thread(struct reader *reader) {
    struct thread_row row = {
        .id = define_id(reader, THREADS, reader->profile->threads.count + 1),
        .program_id = reference(reader, 1, PROGRAMS),
        .tid = number(reader, 2),
        .name = text(reader, 3),
        .start_ns = instant(reader, 4),
        .end_ns = optional(instant, reader, 5),
        .cpu_ns = optional(duration, reader, 6),
        .has_states = !is_null(reader, 7),
        .running_ns = optional(duration, reader, 7),
        .waiting_ns = optional(duration, reader, 8),
        .ready_ns = optional(duration, reader, 9),
        .unobserved_ns = optional(duration, reader, 10),
    };
    VECTOR_PUSH(&reader->profile->threads, row);
    if (reader->cursor.failed) return;
    const struct profile *profile = reader->profile;
    uint32_t run_id =
        PROFILE_ROW(profile, processes, PROFILE_ROW(profile, programs, row.program_id)->process_id)->run_id;
    PROFILE_EACH (metric, profile, metrics)
        if (metric->run_id == run_id)
            map_put(&reader->metrics, MAP_KEY(row.id, *metric->metric.name), metric->id);
}

static void read_module(struct reader *reader) {
    struct module_row row = {text(reader, 1), text(reader, 2), optional_text(reader, 3),
                             optional_text(reader, 4)};
    VECTOR_PUSH(&reader->profile->modules, row);
    define_id(reader, MODULES, reader->profile->modules.count);
}

static void read_file(struct reader *reader) {
    VECTOR_PUSH(&reader->profile->files, {text(reader, 1), optional_text(reader, 2)});
    define_id(reader, FILES, reader->profile->files.count);
}

static void read_function(struct reader *reader) {
    struct profile_function row = {
        .module_id = optional_reference(reader, 1, MODULES),
        .name = text(reader, 2),
        .kind = cursor_word(&reader->cursor, 3, format_function_kinds, COUNT_OF(format_function_kinds)),
        .file_id = optional_reference(reader, 4, FILES),
        .line = line_number(reader, 5),
        .address = is_null(reader, 6) ? 0 : (uint64_t)number(reader, 6),
    };
    VECTOR_PUSH(&reader->profile->functions, row);
    define_id(reader, FUNCTIONS, reader->profile->functions.count);
}

static void read_location(struct reader *reader) {
    struct profile_location row = {
        .module_id = optional_reference(reader, 1, MODULES),
        .address = (uint64_t)number(reader, 2),
    };
    VECTOR_PUSH(&reader->profile->locations, row);
    define_id(reader, LOCATIONS, reader->profile->locations.count);
}

static void read_frame(struct reader *reader) {
    struct profile *profile = reader->profile;
    uint32_t location_id = reference(reader, 0, LOCATIONS);
    struct profile_frame row = {
        .function_id = reference(reader, 2, FUNCTIONS),
        .file_id = optional_reference(reader, 3, FILES),
        .line = line_number(reader, 4),
    };
    if (!location_id) return;
    struct profile_location *location = PROFILE_ROW(profile, locations, location_id);
    if (!location->frame_count) location->first_frame = profile->frames.count;
    if (number(reader, 1) != (int64_t)location->frame_count ||
        location->first_frame + location->frame_count != profile->frames.count)
        cursor_reject(&reader->cursor, 1, "is out of sequence");
    location->frame_count++;
    VECTOR_PUSH(&profile->frames, row);
}

static void read_stack(struct reader *reader) {
    struct profile *profile = reader->profile;
    struct profile_stack row = {optional_reference(reader, 1, STACKS), reference(reader, 2, LOCATIONS)};
    if (!row.location_id) return;
    size_t frame_count = PROFILE_ROW(profile, locations, row.location_id)->frame_count;
    if (!frame_count) cursor_reject(&reader->cursor, 2, "refers to a location without frames");
    reader->stack_frames += frame_count;
    if (reader->stack_frames > FREE_FRAMES + MAX_MEAN_FRAMES_PER_STACK * reader->cursor.row_number)
        cursor_reject(&reader->cursor, 2, "refers to too many inlined frames");
    VECTOR_PUSH(&profile->stacks, row);
    define_id(reader, STACKS, profile->stacks.count);
}

static void read_task(struct reader *reader) {
    struct task_row row = {
        .id = define_id(reader, TASKS, reader->profile->tasks.count + 1),
        .run_id = reference(reader, 1, RUNS),
        .kind = cursor_word(&reader->cursor, 2, format_task_kinds, COUNT_OF(format_task_kinds)),
        .domain = text(reader, 3),
        .name = text(reader, 4),
        .count = duration(reader, 5),
        .elapsed_ns = duration(reader, 6),
        .min_ns = duration(reader, 7),
        .max_ns = duration(reader, 8),
        .value = cursor_real(&reader->cursor, 9),
    };
    VECTOR_PUSH(&reader->profile->tasks, row);
}

static void read_span(struct reader *reader) {
    struct span_row row = {
        .task_id = reference(reader, 0, TASKS),
        .thread_id = optional_reference(reader, 1, THREADS),
        .start_ns = instant(reader, 2),
        .duration_ns = duration(reader, 3),
        .weight = cursor_number(&reader->cursor, 4, 1, INT32_MAX),
        .value = cursor_real(&reader->cursor, 5),
    };
    VECTOR_PUSH(&reader->profile->spans, row);
}

static void read_scope(struct reader *reader) {
    struct profile_scope row = {optional_reference(reader, 1, SCOPES), reference(reader, 2, TASKS)};
    VECTOR_PUSH(&reader->profile->scopes, row);
    define_id(reader, SCOPES, reader->profile->scopes.count);
}

static void read_lock(struct reader *reader) {
    struct lock_row row = {
        .id = define_id(reader, LOCKS, reader->profile->locks.count + 1),
        .program_id = reference(reader, 1, PROGRAMS),
        .address = (uint64_t)number(reader, 2),
        .name = optional_text(reader, 3),
        .stack_id = optional_reference(reader, 4, STACKS),
        .is_initialiser = number(reader, 5) != 0,
    };
    VECTOR_PUSH(&reader->profile->locks, row);
}

static void read_figure(struct reader *reader) {
    VECTOR_PUSH(&reader->profile->figures, {reference(reader, 0, RUNS), text(reader, 1),
                                            cursor_real(&reader->cursor, 2), number(reader, 3) != 0});
}

static void read_crash(struct reader *reader) {
    struct crash_row row = {
        .thread_id = reference(reader, 0, THREADS),
        .time_ns = instant(reader, 1),
        .signal = number(reader, 2),
        .address = optional(number, reader, 3),
        .stack_id = reference(reader, 4, STACKS),
    };
    VECTOR_PUSH(&reader->profile->crashes, row);
}

static void read_note(struct reader *reader) {
    struct note_row row = {
        .run_id = reference(reader, 0, RUNS),
        .name = text(reader, 1),
        .count = number(reader, 2),
        .message = text(reader, 3),
    };
    VECTOR_PUSH(&reader->profile->notes, row);
}

static void visit(struct reader *reader, struct sample_row *row, const char *name) {
    row->metric_id = (uint32_t)map_get(&reader->metrics, MAP_KEY(row->thread_id, *name));
    if (!reader->cursor.failed && row->metric_id) reader->visitor.on_sample(reader->visitor.context, row);
}

static void read_sample(struct reader *reader) {
    struct sample_row row = {
        .time_ns = instant(reader, 0),
        .thread_id = reference(reader, 1, THREADS),
        .stack_id = reference(reader, 2, STACKS),
        .value = duration(reader, 3),
        .kind = (enum sample_kind)cursor_number(&reader->cursor, 4, SAMPLE_PERIODIC, SAMPLE_CLOCK),
        .scope_id = optional_reference(reader, 5, SCOPES),
    };
    reader->profile->total_weight_ns += row.value;
    if (reader->profile->total_weight_ns > PROFILE_MAX_NS)
        cursor_reject(&reader->cursor, 3, "takes the total out of range");
    visit(reader, &row, METRIC_NAME_CPU);
}

static void read_wait(struct reader *reader) {
    int64_t start_ns = duration(reader, 0);
    struct sample_row sample = {
        .time_ns = duration(reader, 1),
        .thread_id = reference(reader, 2, THREADS),
        .stack_id = reference(reader, 3, STACKS),
        .scope_id = optional_reference(reader, 4, SCOPES),
    };
    struct wait_row row = {
        .kind = (enum wait_kind)cursor_number(&reader->cursor, 5, 0, WAIT_HOLD),
        .lock_id = optional_reference(reader, 6, LOCKS),
        .count = duration(reader, 7),
        .elapsed_ns = duration(reader, 9),
        .longest_ns = duration(reader, 10),
    };
    sample.wait = &row;
    sample.duration_ns = sample.time_ns - start_ns;
    sample.kind = row.kind == WAIT_READY || row.kind == WAIT_UNOBSERVED ? SAMPLE_CLOCK : SAMPLE_MEASURED;
    sample.value = cursor_number(&reader->cursor, 8, 0, row.elapsed_ns);
    if (sample.duration_ns < 0) cursor_reject(&reader->cursor, 1, "is before the start");
    reader->profile->total_waits += row.elapsed_ns + row.count;
    if (reader->profile->total_waits > PROFILE_MAX_NS)
        cursor_reject(&reader->cursor, 9, "takes the total out of range");
    visit(reader, &sample, METRIC_NAME_WAIT);
}

static const struct table_reader {
    const char *table, *columns;
    void (*read_row)(struct reader *reader);
} table_readers[] = {
    {"runs",
     "id, tool_version, command, host, start_unix_ns, interval_ns, tick_ns, finished, elapsed_ns, cpu_ns, "
     "cpu_is_lower_bound, rank, analysis",
     read_run},
    {"processes", "id, run_id, parent_id, pid, start_ns, end_ns, state, status, cpu_ns", read_process},
    {"programs", "id, process_id, name, command, start_ns, not_sampled", read_program},
    {"threads",
     "id, program_id, tid, name, start_ns, end_ns, cpu_ns, running_ns, waiting_ns, ready_ns, unobserved_ns",
     read_thread},
    {"modules", "id, path, build_id, problem, debug_problem", read_module},
    {"files", "id, path, hash", read_file},
    {"functions", "id, module_id, name, kind, file_id, line, address", read_function},
    {"locations", "id, module_id, address", read_location},
    {"frames", "location_id, depth, function_id, file_id, line", read_frame},
    {"stacks", "id, parent_id, location_id", read_stack},
    {"tasks", "id, run_id, kind, domain, name, count, elapsed_ns, min_ns, max_ns, value", read_task},
    {"spans", "task_id, thread_id, start_ns, duration_ns, weight, value", read_span},
    {"scopes", "id, parent_id, task_id", read_scope},
    {"locks", "id, program_id, address, name, stack_id, is_initialiser", read_lock},
    {"figures", "run_id, name, value, is_lower_bound", read_figure},
    {"crashes", "thread_id, time_ns, signal, address, stack_id", read_crash},
    {"notes", "run_id, name, count, message", read_note},
    {"samples", "time_ns, thread_id, stack_id, weight_ns, kind, scope_id", read_sample},
    {"waits",
     "start_ns, end_ns, thread_id, stack_id, scope_id, kind, lock_id, count, weight_ns, elapsed_ns, "
     "longest_ns",
     read_wait},
};

bool profile_read(struct profile *profile, const char *path, struct profile_visitor visitor,
                  struct error *error) {
    struct source source;
    if (!source_open(&source, path, error)) return false;
    profile->is_recording = source.is_recording;
    struct reader reader = {
        .profile = profile, .cursor = {.source = &source, .error = error}, .visitor = visitor};
    for (size_t index = 0; index < COUNT_OF(table_readers); index++) {
        cursor_start(&reader.cursor, table_readers[index].table, table_readers[index].columns);
        while (cursor_next(&reader.cursor)) table_readers[index].read_row(&reader);
    }
    cursor_end(&reader.cursor);
    source_close(&source);
    map_free(&reader.metrics);
    bool has_run = reader.ids[RUNS].count > 0;
    for (size_t space = 0; space < ID_SPACE_COUNT; space++) map_free(&reader.ids[space]);

    if (reader.cursor.failed) return false;
    if (has_run) return true;
    return error_set(error, "%s holds no run: %s", path,
                     source.is_recording ? "its recording has only just begun"
                                         : "its recording was cut short before anything was saved");
}
