// The rows of a run: its processes, tasks and samples.
#include "base/memory.h"
#include "store/write/copies.h"
#include "store/write/insert.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

// Leaves room for a profile to be combined with another.
#define MAX_MAGNITUDE (PROFILE_MAX_NS / 2)

// A row that writer_recover dropped is not written again: it could refer to others that are gone.
static void put(struct writer *writer, enum table_id table, uint32_t *id, const void *row) {
    if (!*id) *id = insert_next_id(writer, table);
    if (*id <= writer->progress.last_ids[table]) insert_row(writer, table, *id, row);
}

// A run and its metrics refer to nothing else, so they can be written even if the very first commit failed.
static void revive(struct writer *writer, enum table_id table, uint32_t id) {
    writer->progress.last_ids[table] = MAX(writer->progress.last_ids[table], id);
}

void writer_put_run(struct writer *writer, struct run_row *row) {
    revive(writer, TABLE_RUNS, row->id);
    put(writer, TABLE_RUNS, &row->id, row);
    writer->run_unix_ns = (uint64_t)row->start_unix_ns;
    writer->milestones[writer->milestone_count++ % WRITER_MILESTONES] =
        (struct milestone){row->elapsed_ns, writer->progress.last_ids[TABLE_SAMPLES]};
}

void writer_put_metric(struct writer *writer, struct metric_row *row) {
    revive(writer, TABLE_METRICS, row->id);
    put(writer, TABLE_METRICS, &row->id, row);
    while (writer->metrics.count < row->id) VECTOR_PUSH(&writer->metrics, {0});
    writer->metrics.items[row->id - 1].is_level = row->metric.kind == METRIC_LEVEL;
    writer->metrics.items[row->id - 1].is_wait = strcmp(row->metric.name, METRIC_NAME_WAIT) == 0;
}

void writer_put_process(struct writer *writer, struct process_row *row) {
    put(writer, TABLE_PROCESSES, &row->id, row);
}

void writer_put_program(struct writer *writer, struct program_row *row) {
    put(writer, TABLE_PROGRAMS, &row->id, row);
}

void writer_put_thread(struct writer *writer, struct thread_row *row) {
    struct thread_row stored = *row;
    if (!row->has_states)
        stored.running_ns = stored.waiting_ns = stored.ready_ns = stored.unobserved_ns = ROW_UNKNOWN;
    put(writer, TABLE_THREADS, &row->id, &stored);
}

void writer_add_former_name(struct writer *writer, const struct former_name_row *row) {
    insert_row(writer, TABLE_FORMER_NAMES, 0, row);
}

void writer_put_task(struct writer *writer, struct task_row *row) { put(writer, TABLE_TASKS, &row->id, row); }

void writer_put_lock(struct writer *writer, struct lock_row *row) { put(writer, TABLE_LOCKS, &row->id, row); }

void writer_put_data_object(struct writer *writer, struct data_object_row *row) {
    put(writer, TABLE_DATA_OBJECTS, &row->id, row);
}

uint32_t writer_add_access(struct writer *writer, const struct access_row *row) {
    return insert_new_row(writer, TABLE_ACCESSES, row);
}

uint32_t writer_add_scope(struct writer *writer, uint32_t parent_id, uint32_t task_id) {
    return insert_new_row(writer, TABLE_SCOPES, &(struct profile_scope){parent_id, task_id});
}

void writer_add_span(struct writer *writer, const struct span_row *row) {
    insert_row(writer, TABLE_SPANS, 0, row);
}

void writer_add_crash(struct writer *writer, const struct crash_row *row) {
    insert_row(writer, TABLE_CRASHES, 0, row);
}

void writer_put_figure(struct writer *writer, const struct figure_row *row) {
    insert_row(writer, TABLE_FIGURES, 0, row);
}

void writer_put_note(struct writer *writer, const struct note_row *row) {
    insert_row(writer, TABLE_NOTES, 0, row);
}

void writer_drop_note(struct writer *writer, const char *name) {
    copies_execute(writer, "DELETE FROM notes WHERE name = %Q", name);
}

// Values are the program's own claims, and none may make the profile unreadable. A negative one of a sum is
// an unsigned number that was too large.
static int64_t bound_value(struct written_metric *metric, int64_t value) {
    int64_t room = MAX_MAGNITUDE - metric->magnitude;
    value = value < 0 && !metric->is_level ? room : MAX(MIN(value, room), -room);
    metric->magnitude += llabs(value);
    return value;
}

void writer_put_sample(struct writer *writer, struct sample_row *row) {
    if (!row->metric_id ||
        row->metric_id > MIN(writer->metrics.count, writer->progress.last_ids[TABLE_METRICS]))
        return;
    struct written_metric *metric = &writer->metrics.items[row->metric_id - 1];
    if (metric->is_wait != (row->wait != NULL)) {
        copies_fail(writer, "a sample does not fit its metric");
        return;
    }
    struct sample_row stored = *row;
    if (!metric->is_wait) stored.value = bound_value(metric, row->value);
    if (!row->id) {
        row->id = insert_new_sample(writer, &stored);
    } else if (row->id <= writer->progress.last_ids[TABLE_SAMPLES]) {
        insert_flush(writer);
        insert_row(writer, TABLE_SAMPLES, row->id, &stored);
        if (row->wait) insert_row(writer, TABLE_WAIT_DETAILS, row->id, row->wait);
    }
}

void writer_drop_sample(struct writer *writer, uint32_t id) {
    insert_flush(writer);
    copies_execute(writer,
                   "DELETE FROM all_samples WHERE id = %u; DELETE FROM wait_details WHERE sample_id = %u", id,
                   id);
}

// No sample is put before its time, so the later ones have higher ids than this.
static uint32_t last_sample_id_at(const struct writer *writer, int64_t time_ns) {
    struct milestone found = {INT64_MAX, 0};
    for (size_t age = 1; age <= MIN(writer->milestone_count, WRITER_MILESTONES) && found.elapsed_ns > time_ns;
         age++)
        found = writer->milestones[(writer->milestone_count - age) % WRITER_MILESTONES];
    return found.last_sample_id;
}

static void read_sum(void *sum, sqlite3_stmt *row) { *(int64_t *)sum = (int64_t)row_number(row, 0); }

int64_t writer_take_back_samples(struct writer *writer, const struct sample_range *range) {
    insert_flush(writer);
    char *rows = memory_format("all_samples WHERE id > %u AND thread_id = %u AND metric_id = %u"
                               " AND time_ns > %" PRId64 " AND time_ns <= %" PRId64
                               " AND (kind = %d OR stack_id = %u)",
                               last_sample_id_at(writer, range->start_ns), range->thread_id, range->metric_id,
                               range->start_ns, range->end_ns, SAMPLE_PERIODIC, range->label_stack_id);
    char *query = memory_format("SELECT sum(value) FROM %s", rows);
    int64_t sum = 0;
    copies_query(writer, query, read_sum, &sum);
    copies_execute(writer, "DELETE FROM %s", rows);
    free(query);
    free(rows);
    return sum;
}

void writer_scale_first_samples(struct writer *writer, double factor) {
    struct progress *progress = &writer->progress;
    insert_flush(writer);
    // OR FAIL spares a statement journal as large as the table.
    if (factor != 1)
        copies_execute(
            writer,
            "UPDATE OR FAIL all_samples SET value = CAST(value * %!.17e + 0.5 AS INTEGER)"
            " WHERE id > %u AND kind = %d AND metric_id IN (SELECT id FROM metrics WHERE name = %Q)",
            factor, progress->last_scaled_id, SAMPLE_FIRST, METRIC_NAME_CPU);
    progress->last_scaled_id = progress->last_ids[TABLE_SAMPLES];
}
