// Turns the structures of rows.h into rows of schema.sql.
#include "store/write/state.h"

#include <string.h>

#include "base/memory.h"
#include "os/files/source_hash.h"
#include "store/format.h"
#include "store/profile.h"

#include <errno.h>

static const char *const statement_texts[STATEMENT_COUNT] = {
    [PUT_RUN] = "REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [PUT_PROCESS] = "REPLACE INTO processes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [PUT_PROGRAM] = "REPLACE INTO programs VALUES (?, ?, ?, ?, ?, ?)",
    [PUT_THREAD] = "REPLACE INTO threads VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [PUT_MODULE] = "INSERT INTO modules VALUES (?, ?, ?, ?, ?)",
    [PUT_FILE] = "INSERT INTO files VALUES (?, ?, ?)",
    [PUT_FUNCTION] = "INSERT INTO functions VALUES (?, ?, ?, ?, ?, ?, ?)",
    [PUT_LOCATION] = "REPLACE INTO locations VALUES (?, ?, ?)",
    [PUT_FRAME] = "REPLACE INTO frames VALUES (?, ?, ?, ?, ?)",
    [PUT_STACK] = "INSERT INTO stacks VALUES (?, ?, ?)",
    [PUT_SAMPLE] = "INSERT INTO samples VALUES (NULL, ?, ?, ?, ?, ?, ?)",
    [PUT_TASK] = "REPLACE INTO tasks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [PUT_SPAN] = "INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?)",
    [PUT_SCOPE] = "INSERT INTO scopes VALUES (?, ?, ?)",
    [PUT_LOCK] = "REPLACE INTO locks VALUES (?, ?, ?, ?, ?, ?)",
    [PUT_WAIT] = "REPLACE INTO waits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    [PUT_FIGURE] = "REPLACE INTO figures VALUES (?, ?, ?, ?)",
    [PUT_CRASH] = "INSERT INTO crashes VALUES (?, ?, ?, ?, ?)",
    [PUT_NOTE] = "REPLACE INTO notes VALUES (?, ?, ?, ?)",
    // OR FAIL spares a statement journal as large as the table.
    [SCALE_FIRST_SAMPLES] =
        "UPDATE OR FAIL samples SET weight_ns = CAST(weight_ns * ? + 0.5 AS INTEGER) WHERE kind = ?",
    [SET_MODULE_PROBLEMS] =
        "UPDATE modules SET problem = iif(?, NULL, problem), debug_problem = ? WHERE id = ?",
    [DROP_FRAMES] = "DELETE FROM frames WHERE location_id = ? AND depth >= ?",
    [DROP_WAIT] = "DELETE FROM waits WHERE id = ?",
    [DROP_NOTE] = "DELETE FROM notes WHERE name = ?",
};

struct value {
    int type; // SQLITE_INTEGER, SQLITE_FLOAT, SQLITE_TEXT or SQLITE_NULL.
    union {
        int64_t number;
        double real;
        const char *text;
    };
};

static struct value number(int64_t value) { return (struct value){SQLITE_INTEGER, .number = value}; }
static struct value real(double value) { return (struct value){SQLITE_FLOAT, .real = value}; }
static struct value text(const char *value) {
    return (struct value){SQLITE_TEXT, .text = value ? value : ""};
}
static struct value null(void) { return (struct value){.type = SQLITE_NULL}; }
static struct value text_or_null(const char *value) { return value ? text(value) : null(); }
static struct value unless_zero(uint64_t value) { return value ? number((int64_t)value) : null(); }
static struct value unless_unknown(int64_t value) { return value == ROW_UNKNOWN ? null() : number(value); }

// CPU times are the program's own claims, and none may make the profile unreadable.
static int64_t at_most(int64_t cpu_ns, int64_t most_ns) {
    return cpu_ns < 0 || cpu_ns > most_ns ? most_ns : cpu_ns;
}

static struct value cpu_time(int64_t cpu_ns) {
    return cpu_ns == ROW_UNKNOWN ? null() : number(at_most(cpu_ns, PROFILE_MAX_NS));
}

static int bind_value(sqlite3_stmt *statement, int position, struct value value) {
    switch (value.type) {
    case SQLITE_INTEGER: return sqlite3_bind_int64(statement, position, value.number);
    case SQLITE_FLOAT: return sqlite3_bind_double(statement, position, value.real);
    case SQLITE_TEXT: return sqlite3_bind_text(statement, position, value.text, -1, SQLITE_STATIC);
    default: return sqlite3_bind_null(statement, position);
    }
}

struct row {
    enum statement which;
    const struct value *values;
    size_t count;
};

static int write_row(struct copy *copy, const void *argument) {
    const struct row *row = argument;
    sqlite3_stmt **statement = &copy->statements[row->which];
    int result = *statement
                     ? SQLITE_OK
                     : sqlite3_prepare_v2(copy->database, statement_texts[row->which], -1, statement, NULL);
    for (size_t index = 0; index < row->count && result == SQLITE_OK; index++)
        result = bind_value(*statement, (int)index + 1, row->values[index]);
    if (result != SQLITE_OK) return result;
    errno = 0;
    result = sqlite3_step(*statement);
    sqlite3_reset(*statement);
    return result;
}

static void run(struct writer *writer, enum statement which, const struct value *values, size_t count) {
    writer_change(writer, write_row, &(struct row){which, values, count});
}

#define RUN(writer, which, ...)                                                                              \
    do {                                                                                                     \
        const struct value values_[] = {__VA_ARGS__};                                                        \
        run(writer, which, values_, COUNT_OF(values_));                                                      \
    } while (0)

static uint32_t next_id(struct writer *writer, enum statement table) { return ++writer->last_ids.of[table]; }

// Gives a new row its id. False for a row that writer_recover dropped: it could refer to others that are
// gone.
static bool identify(struct writer *writer, enum statement table, uint32_t *id) {
    if (!*id) *id = next_id(writer, table);
    return *id <= writer->last_ids.of[table];
}

void writer_put_run(struct writer *writer, struct run_row *row) {
    // A run refers to nothing, so it can be written again even if the very first commit failed.
    if (!identify(writer, PUT_RUN, &row->id)) writer->last_ids.of[PUT_RUN] = row->id;
    char *analyses = analysis_format(row->analyses);
    RUN(writer, PUT_RUN, number(row->id), text(row->tool_version), text(row->command), text(row->host),
        number(row->start_unix_ns), number(row->interval_ns), number(row->tick_ns), number(row->finished),
        number(row->elapsed_ns), cpu_time(row->cpu_ns), number(row->cpu_is_lower_bound),
        unless_unknown(row->rank), text(analyses));
    free(analyses);
    writer->run_unix_ns = (uint64_t)row->start_unix_ns;
}

void writer_put_process(struct writer *writer, struct process_row *row) {
    if (!identify(writer, PUT_PROCESS, &row->id)) return;
    RUN(writer, PUT_PROCESS, number(row->id), unless_zero(row->run_id), unless_zero(row->parent_id),
        number(row->pid), number(row->start_ns), unless_unknown(row->end_ns),
        text(format_process_states[row->state]), unless_unknown(row->status), cpu_time(row->cpu_ns));
}

void writer_put_program(struct writer *writer, struct program_row *row) {
    if (!identify(writer, PUT_PROGRAM, &row->id)) return;
    RUN(writer, PUT_PROGRAM, number(row->id), unless_zero(row->process_id), text(row->name),
        text(row->command), number(row->start_ns), text_or_null(row->not_sampled));
}

static struct value state(const struct thread_row *thread, int64_t ns) {
    return thread->has_states ? cpu_time(ns) : null();
}

void writer_put_thread(struct writer *writer, struct thread_row *row) {
    if (!identify(writer, PUT_THREAD, &row->id)) return;
    RUN(writer, PUT_THREAD, number(row->id), unless_zero(row->program_id), number(row->tid), text(row->name),
        number(row->start_ns), unless_unknown(row->end_ns), cpu_time(row->cpu_ns),
        state(row, row->running_ns), state(row, row->waiting_ns), state(row, row->ready_ns),
        state(row, row->unobserved_ns));
}

uint32_t writer_add_module(struct writer *writer, const struct module_row *row) {
    uint32_t id = next_id(writer, PUT_MODULE);
    RUN(writer, PUT_MODULE, number(id), text(row->path), text(row->build_id), text_or_null(row->problem),
        text_or_null(row->debug_problem));
    return id;
}

void writer_set_module_problems(struct writer *writer, uint32_t id, bool was_read,
                                const char *debug_problem) {
    RUN(writer, SET_MODULE_PROBLEMS, number(was_read), text_or_null(debug_problem), number(id));
}

struct map_key writer_file_key(const char *path, const char *hash) {
    return map_key_of_string(hash ? map_key_of_string(0, hash).first : 0, path);
}

struct map_key writer_function_key(uint32_t module_id, const struct frame_description *frame) {
    struct map_key key = map_key_of_string(module_id, frame->function);
    key.second ^= frame->function_file ? map_key_of_string(frame->function_line, frame->function_file).first
                                       : frame->function_address;
    return key;
}

static uint32_t intern_file(struct writer *writer, const char *path, const char *hash, bool is_script) {
    if (!path) return 0;
    struct map_key key = writer_file_key(path, hash);
    uint32_t id = (uint32_t)map_get(&writer->files, key);
    if (id) return id;
    id = next_id(writer, PUT_FILE);
    map_put(&writer->files, key, id);
    struct source_hash own = {""};
    if (is_script && *path == '/') own = source_hash_of(path, writer->run_unix_ns);
    RUN(writer, PUT_FILE, number(id), text(path), text_or_null(*own.text ? own.text : hash));
    return id;
}

static uint32_t intern_function(struct writer *writer, uint32_t module_id,
                                const struct frame_description *frame) {
    struct map_key key = writer_function_key(module_id, frame);
    uint32_t id = (uint32_t)map_get(&writer->functions, key);
    if (id) return id;
    id = next_id(writer, PUT_FUNCTION);
    map_put(&writer->functions, key, id);
    uint32_t file_id = intern_file(writer, frame->function_file, frame->function_file_hash, frame->is_script);
    RUN(writer, PUT_FUNCTION, number(id), unless_zero(module_id), text(frame->function),
        text(format_function_kinds[frame->kind]), unless_zero(frame->function_address), unless_zero(file_id),
        unless_zero(frame->function_line));
    return id;
}

void writer_replace_location(struct writer *writer, uint32_t id, uint32_t module_id, uint64_t address,
                             const struct frame_description *frames, size_t frame_count) {
    if (!identify(writer, PUT_LOCATION, &id)) return;
    RUN(writer, PUT_LOCATION, number(id), unless_zero(module_id), number((int64_t)address));
    for (size_t depth = 0; depth < frame_count; depth++) {
        uint32_t function_id = intern_function(writer, module_id, &frames[depth]);
        uint32_t file_id =
            intern_file(writer, frames[depth].file, frames[depth].file_hash, frames[depth].is_script);
        RUN(writer, PUT_FRAME, number(id), number((int64_t)depth), number(function_id), unless_zero(file_id),
            unless_zero(frames[depth].line));
    }
}

void writer_drop_frames(struct writer *writer, uint32_t location_id, size_t first_depth) {
    RUN(writer, DROP_FRAMES, number(location_id), number((int64_t)first_depth));
}

uint32_t writer_add_location(struct writer *writer, uint32_t module_id, uint64_t address,
                             const struct frame_description *frames, size_t frame_count) {
    uint32_t id = next_id(writer, PUT_LOCATION);
    writer_replace_location(writer, id, module_id, address, frames, frame_count);
    return id;
}

uint32_t writer_intern_stack(struct writer *writer, uint32_t parent_id, uint32_t location_id) {
    uint32_t id = (uint32_t)map_get(&writer->stacks, MAP_KEY(parent_id, location_id));
    if (id) return id;
    id = next_id(writer, PUT_STACK);
    map_put(&writer->stacks, MAP_KEY(parent_id, location_id), id);
    RUN(writer, PUT_STACK, number(id), unless_zero(parent_id), unless_zero(location_id));
    return id;
}

uint32_t writer_add_scope(struct writer *writer, uint32_t parent_id, uint32_t task_id) {
    uint32_t id = next_id(writer, PUT_SCOPE);
    RUN(writer, PUT_SCOPE, number(id), unless_zero(parent_id), number(task_id));
    return id;
}

void writer_put_task(struct writer *writer, struct task_row *row) {
    if (!identify(writer, PUT_TASK, &row->id)) return;
    RUN(writer, PUT_TASK, number(row->id), number(row->run_id), text(format_task_kinds[row->kind]),
        text(row->domain), text(row->name), number(row->count), number(row->elapsed_ns), number(row->min_ns),
        number(row->max_ns), real(row->value));
}

void writer_add_span(struct writer *writer, const struct span_row *row) {
    RUN(writer, PUT_SPAN, number(row->task_id), unless_zero(row->thread_id), number(row->start_ns),
        number(row->duration_ns), number(row->weight), real(row->value));
}

void writer_put_lock(struct writer *writer, struct lock_row *row) {
    if (!identify(writer, PUT_LOCK, &row->id)) return;
    RUN(writer, PUT_LOCK, number(row->id), number(row->program_id), number((int64_t)row->address),
        text_or_null(row->name), unless_zero(row->stack_id), number(row->is_initialiser));
}

void writer_put_metric(struct writer *writer, struct metric_row *row) {
    (void)writer;
    row->id = strcmp(row->metric.name, METRIC_NAME_CPU) == 0 ? 1 : 2;
}

void writer_put_sample(struct writer *writer, struct sample_row *row) {
    const struct wait_row *wait = row->wait;
    if (wait) {
        if (!identify(writer, PUT_WAIT, &row->id)) return;
        RUN(writer, PUT_WAIT, number(row->id), number(row->time_ns - row->duration_ns), number(row->time_ns),
            number(row->thread_id), number(row->stack_id), unless_zero(row->scope_id), number(wait->kind),
            unless_zero(wait->lock_id), number(wait->count), number(row->value), number(wait->elapsed_ns),
            number(wait->longest_ns));
        return;
    }
    int64_t weight_ns = at_most(row->value, PROFILE_MAX_NS / 2 - writer->total_weight_ns);
    writer->total_weight_ns += weight_ns;
    RUN(writer, PUT_SAMPLE, number(row->time_ns), unless_zero(row->thread_id), unless_zero(row->stack_id),
        number(weight_ns), number(row->kind), unless_zero(row->scope_id));
}

void writer_drop_sample(struct writer *writer, uint32_t id) { RUN(writer, DROP_WAIT, number(id)); }

void writer_put_figure(struct writer *writer, const struct figure_row *row) {
    RUN(writer, PUT_FIGURE, number(row->run_id), text(row->name), real(row->value),
        number(row->is_lower_bound));
}

void writer_add_crash(struct writer *writer, const struct crash_row *row) {
    RUN(writer, PUT_CRASH, unless_zero(row->thread_id), number(row->time_ns), number(row->signal),
        unless_unknown(row->address), unless_zero(row->stack_id));
}

void writer_put_note(struct writer *writer, const struct note_row *row) {
    RUN(writer, PUT_NOTE, unless_zero(row->run_id), text(row->name), number(row->count), text(row->message));
}

void writer_drop_note(struct writer *writer, const char *name) { RUN(writer, DROP_NOTE, text(name)); }

void writer_scale_first_samples(struct writer *writer, double factor) {
    RUN(writer, SCALE_FIRST_SAMPLES, real(factor), number(SAMPLE_FIRST));
}

static void forget_ids_above(struct map *ids, uint32_t last_id) {
    struct map kept = {0};
    MAP_EACH (entry, ids)
        if (entry->number <= last_id) map_put(&kept, entry->key, entry->number);
    map_free(ids);
    *ids = kept;
}

void writer_forget_uncommitted(struct writer *writer) {
    writer->last_ids = writer->committed_ids;
    forget_ids_above(&writer->files, writer->last_ids.of[PUT_FILE]);
    forget_ids_above(&writer->functions, writer->last_ids.of[PUT_FUNCTION]);
    forget_ids_above(&writer->stacks, writer->last_ids.of[PUT_STACK]);
}
