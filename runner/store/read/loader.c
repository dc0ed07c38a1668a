#include "store/read/loader.h"

#include "base/memory.h"

#include <string.h>

// Inlining multiplies the frames of the stack table. These bound what a small file can make a view build.
#define FREE_FRAMES (UINT64_C(1) << 22)
#define MAX_MEAN_FRAMES_PER_STACK 32

#define MAX_METRIC_NAME_LENGTH 64
#define LETTERS "abcdefghijklmnopqrstuvwxyz"

// Checks a row that has just joined the profile, and fills the fields that are not stored.
typedef void row_rule(struct loader *loader, struct cursor *cursor, void *row);

uint32_t loader_find_metric(const struct loader *loader, uint32_t run_id, const char *name) {
    return (uint32_t)map_get(&loader->metric_ids, map_key_of_string(run_id, name));
}

// Such a name needs no quotes on a command line, in CSV or in JSON.
static bool is_plain_name(const char *name) {
    size_t length = strspn(name, LETTERS "0123456789_-");
    return strspn(name, LETTERS) > 0 && !name[length] && length <= MAX_METRIC_NAME_LENGTH;
}

static void check_metric(struct loader *loader, struct cursor *cursor, void *added) {
    const struct metric_row *row = added;
    const struct metric *metric = &row->metric;
    if (!is_plain_name(metric->name))
        cursor_reject(cursor, "name", "is not a short word of small letters, digits, '_' and '-'");
    if (loader_find_metric(loader, row->run_id, metric->name))
        cursor_reject(cursor, "name", "is used twice in its run");
    map_put(&loader->metric_ids, map_key_of_string(row->run_id, metric->name), row->id);
    if (!totals_add_metric(&loader->totals, loader->profile, row))
        cursor_reject(cursor, "name", "has another unit or kind in an earlier run");
    if (strcmp(metric->name, METRIC_NAME_WALL) == 0)
        cursor_reject(cursor, "name", "is reserved for cpu and wait together");
    bool is_time = strcmp(metric->name, METRIC_NAME_CPU) == 0 || strcmp(metric->name, METRIC_NAME_WAIT) == 0;
    if (is_time && (metric->unit != METRIC_NANOSECONDS || metric->kind != METRIC_SUM))
        cursor_reject(cursor, "name", "is reserved for a sum of nanoseconds");
}

static void complete_thread(struct loader *loader, struct cursor *cursor, void *added) {
    (void)cursor;
    struct thread_row *thread = added;
    thread->has_states = thread->running_ns != ROW_UNKNOWN;
    uint32_t process_id = PROFILE_ROW(loader->profile, programs, thread->program_id)->process_id;
    VECTOR_PUSH(&loader->thread_runs, PROFILE_ROW(loader->profile, processes, process_id)->run_id);
}

static void check_frame(struct loader *loader, struct cursor *cursor, void *added) {
    const struct profile_frame *frame = added;
    struct profile_location *location = PROFILE_ROW(loader->profile, locations, frame->location_id);
    size_t index = loader->profile->frames.count - 1;
    if (!location->frame_count) location->first_frame = index;
    if (frame->depth != location->frame_count || location->first_frame + location->frame_count != index)
        cursor_reject(cursor, "depth", "is out of sequence");
    location->frame_count++;
}

static void check_stack(struct loader *loader, struct cursor *cursor, void *added) {
    const struct profile_stack *stack = added;
    size_t frame_count = PROFILE_ROW(loader->profile, locations, stack->location_id)->frame_count;
    if (!frame_count) cursor_reject(cursor, "location_id", "refers to a location without frames");
    loader->stack_frames += frame_count;
    if (loader->stack_frames > FREE_FRAMES + MAX_MEAN_FRAMES_PER_STACK * cursor->row_number)
        cursor_reject(cursor, "location_id", "refers to too many inlined frames");
}

static void check_access(struct loader *loader, struct cursor *cursor, void *added) {
    const struct access_row *access = added;
    if (access->location_id && !PROFILE_ROW(loader->profile, locations, access->location_id)->frame_count)
        cursor_reject(cursor, "location_id", "refers to a location without frames");
}

static row_rule *const row_rules[TABLE_FIRST_STREAMED] = {
    [TABLE_METRICS] = check_metric, [TABLE_THREADS] = complete_thread, [TABLE_FRAMES] = check_frame,
    [TABLE_STACKS] = check_stack,   [TABLE_ACCESSES] = check_access,
};

void loader_add_row(struct loader *loader, struct cursor *cursor, enum table_id id, const void *row) {
    const struct sql_table *table = &format_tables[id];
    void *added = profile_append(loader->profile, table, row);
    if (row_rules[id]) row_rules[id](loader, cursor, added);
}

static void take_row(void *context, struct cursor *cursor, void *row) {
    struct loader *loader = context;
    enum table_id id = (enum table_id)(cursor->table - format_tables);
    loader_add_row(loader, cursor, id, row);
    if (cursor->table->columns[0].type == COLUMN_ID)
        cursor_define_id(cursor, id, profile_row_count(loader->profile, cursor->table));
}

static void read_rows(struct loader *loader, const struct sql_table *table) {
    void *row = memory_zeroed(1, table->row_size);
    cursor_scan(&loader->reading, table, row, take_row, loader);
    free(row);
}

void loader_visit(struct loader *loader, struct cursor *cursor, const char *column,
                  const struct sample_row *sample) {
    if (totals_add_sample(&loader->totals, loader->profile, sample))
        loader->visitor.on_sample(loader->visitor.context, sample);
    else
        cursor_reject(cursor, column, "takes the total out of range");
}

// What the samples of one metric are held to.
struct sample_rules {
    uint32_t run_id;
    bool is_sum, is_wait;
    enum sample_kind impossible_kind;
};

static struct sample_rules *list_sample_rules(const struct profile *profile) {
    struct sample_rules *rules = memory_zeroed(profile->metrics.count + 1, sizeof *rules);
    PROFILE_EACH (row, profile, metrics)
        rules[row->id] = (struct sample_rules){
            .run_id = row->run_id,
            .is_sum = row->metric.kind == METRIC_SUM,
            .is_wait = strcmp(row->metric.name, METRIC_NAME_WAIT) == 0,
            .impossible_kind =
                strcmp(row->metric.name, METRIC_NAME_CPU) == 0 ? SAMPLE_MEASURED : SAMPLE_ESTIMATED};
    return rules;
}

static bool check_sample(const struct loader *loader, struct cursor *cursor, const struct sample_rules *rules,
                         const struct sample_row *sample) {
    if (rules->run_id != loader->thread_runs.items[sample->thread_id - 1])
        return cursor_reject(cursor, "metric_id", "refers to a metric of another run than its thread's");
    if (rules->is_sum && sample->value < 0) return cursor_reject(cursor, "value", "is negative");
    if (sample->kind == rules->impossible_kind) return cursor_reject(cursor, "kind", "is out of range");
    if (sample->time_ns - sample->duration_ns < (rules->is_wait ? 0 : -PROFILE_MAX_NS))
        return cursor_reject(cursor, "duration_ns", "reaches back before the run");
    return true;
}

static bool reject_details(struct cursor *details) {
    return cursor_reject(details, "sample_id", "refers to no sample of the metric " METRIC_NAME_WAIT);
}

// Both tables are in the order of the samples' ids, so no search is needed, which a hostile file could make
// slow.
static bool read_details(struct cursor *samples, struct cursor *details, const struct sample_row *sample,
                         struct wait_row *wait) {
    if (!cursor_next(details, wait) || details->id > samples->id)
        return cursor_reject(samples, "id", "is a wait's, and has no row in wait_details");
    if (details->id < samples->id) return reject_details(details);
    return sample->value <= wait->elapsed_ns ||
           cursor_reject(samples, "value", "is more than the wait's elapsed_ns");
}

struct sample_scan {
    struct loader *loader;
    struct sample_rules *rules; // By the metric's id.
    struct cursor details;
    struct wait_row wait;
};

static void take_sample(void *context, struct cursor *samples, void *row) {
    struct sample_scan *scan = context;
    struct sample_row *sample = row;
    const struct sample_rules *rules = &scan->rules[sample->metric_id];
    if (!check_sample(scan->loader, samples, rules, sample)) return;
    sample->wait = rules->is_wait ? &scan->wait : NULL;
    if (!sample->wait)
        loader_visit(scan->loader, samples, "value", sample);
    else if (read_details(samples, &scan->details, sample, &scan->wait))
        loader_visit(scan->loader, &scan->details, "elapsed_ns", sample);
}

static void read_samples(struct loader *loader) {
    struct sample_scan scan = {.loader = loader,
                               .rules = list_sample_rules(loader->profile),
                               .details = cursor_open(&loader->reading, &format_tables[TABLE_WAIT_DETAILS])};
    cursor_scan(&loader->reading, &format_tables[TABLE_SAMPLES], &(struct sample_row){0}, take_sample, &scan);
    if (cursor_next(&scan.details, &scan.wait)) reject_details(&scan.details);
    cursor_close(&scan.details);
    free(scan.rules);
}

void loader_read_table(struct loader *loader, enum table_id table) {
    if (table == TABLE_SAMPLES)
        read_samples(loader);
    else
        read_rows(loader, &format_tables[table]);
}

void loader_free(struct loader *loader) {
    reading_free(&loader->reading);
    totals_free(&loader->totals);
    map_free(&loader->metric_ids);
    VECTOR_FREE(&loader->thread_runs);
}
