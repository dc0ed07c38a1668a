#include "store/read/combiner.h"

#include "base/memory.h"
#include "store/read/profile_read.h"

#include <string.h>

struct reference {
    size_t offset;
    enum table_id target;
};

// One file, and what its ids become.
struct part {
    struct combiner *combiner;
    const char *path;
    struct profile rows;
    uint32_t *ids[TABLE_FIRST_STREAMED]; // By the id in `rows`; 0 stays 0.
    VECTOR(struct reference) references[TABLE_COUNT];
    struct profile_visitor visitor;
    struct error *error;
    bool is_added, failed;
};

static void list_references(struct part *part) {
    for (enum table_id id = 0; id < TABLE_COUNT; id++)
        COLUMNS_EACH (column, &format_tables[id])
            if (column->type == COLUMN_REFERENCE)
                VECTOR_PUSH(&part->references[id], {column->offset, column->target});
}

static inline void translate(const struct part *part, enum table_id table, void *row) {
    VECTOR_EACH (reference, &part->references[table]) {
        uint32_t *id = (uint32_t *)((char *)row + reference->offset);
        *id = part->ids[reference->target][*id];
    }
}

// What identifies a row, as words to be hashed.
typedef VECTOR(uint64_t) identity;

static void identify(identity *words, const struct sql_table *table, const void *row) {
    void *blurred = table->blur ? memory_copy(row, table->row_size) : NULL;
    if (blurred) table->blur(blurred), row = blurred;
    COLUMNS_EACH (column, table) {
        if (!column->identifies) continue;
        if (column->type != COLUMN_TEXT) {
            VECTOR_PUSH(words, (uint64_t)column_number(column, row));
            continue;
        }
        const char *text = column_text(column, row);
        struct map_key hash = map_key_of_string(0, text ? text : "");
        VECTOR_PUSH(words, hash.first);
        VECTOR_PUSH(words, hash.second);
    }
    free(blurred);
}

static void fill_texts(struct profile *whole, const struct sql_table *table, void *kept, const void *row) {
    COLUMNS_EACH (column, table)
        if (column->type == COLUMN_TEXT && !column_text(column, kept))
            profile_keep_text(whole, column, kept, column_text(column, row));
}

static uint32_t append(struct profile *whole, const struct sql_table *table, const void *row) {
    profile_append(whole, table, row);
    return (uint32_t)profile_row_count(whole, table);
}

static uint32_t intern(struct combiner *combiner, enum table_id id, const identity *words, const void *row) {
    const struct sql_table *table = &format_tables[id];
    struct map_key key = map_key_of_bytes(0, words->items, words->count * sizeof *words->items);
    uint32_t row_id = (uint32_t)map_get(&combiner->interned[id], key);
    if (row_id)
        fill_texts(combiner->profile, table, profile_row(combiner->profile, table, row_id), row);
    else
        map_put(&combiner->interned[id], key, row_id = append(combiner->profile, table, row));
    return row_id;
}

// A location without frames is left out: no stack refers to one.
static uint32_t intern_location(struct part *part, identity *words, struct profile_location *location) {
    if (!location->frame_count) return 0;
    struct profile *whole = part->combiner->profile;
    struct profile_frame *frames = &part->rows.frames.items[location->first_frame];
    for (size_t depth = 0; depth < location->frame_count; depth++) {
        translate(part, TABLE_FRAMES, &frames[depth]);
        identify(words, &format_tables[TABLE_FRAMES], &frames[depth]);
    }
    size_t count_before = whole->locations.count;
    location->first_frame = whole->frames.count;
    uint32_t id = intern(part->combiner, TABLE_LOCATIONS, words, location);
    for (size_t depth = 0; id > count_before && depth < location->frame_count; depth++) {
        frames[depth].location_id = id;
        append(whole, &format_tables[TABLE_FRAMES], &frames[depth]);
    }
    return id;
}

static void add_table(struct part *part, enum table_id id) {
    const struct sql_table *table = &format_tables[id];
    if (table->merge == MERGE_WITH_LOCATION) return;
    size_t count = profile_row_count(&part->rows, table);
    uint32_t *ids = part->ids[id] = memory_zeroed(count + 1, sizeof *ids);
    identity words = {0};
    for (size_t row_id = 1; row_id <= count; row_id++) {
        void *row = profile_row(&part->rows, table, row_id);
        translate(part, id, row);
        words.count = 0;
        identify(&words, table, row);
        ids[row_id] = table->merge == MERGE_APPEND   ? append(part->combiner->profile, table, row)
                      : table->merge == MERGE_INTERN ? intern(part->combiner, id, &words, row)
                                                     : intern_location(part, &words, row);
    }
    VECTOR_FREE(&words);
}

static void notice_repetition(const struct part *part, const struct run_row *run) {
    struct combiner *combiner = part->combiner;
    struct map_key key =
        map_key_of_string(map_key_of_string((uint64_t)run->start_unix_ns, run->host).first, run->command);
    key.second ^= (uint64_t)run->rank;
    const char *earlier = map_get_pointer(&combiner->runs, key);
    map_put_pointer(&combiner->runs, key, part->path);
    if (!earlier || earlier == part->path || combiner->repeated[0]) return;
    combiner->repeated[0] = earlier;
    combiner->repeated[1] = part->path;
}

static void check_metric(struct part *part, struct metric_row *row) {
    row->total = 0; // It is counted anew from the samples.
    if (totals_add_metric(&part->combiner->totals, part->combiner->profile, row) || part->failed) return;
    part->failed = true;
    error_set(part->error,
              "cannot combine %s with the files before it: its metric %s has another unit or kind",
              part->path, row->metric.name);
}

// It changes the references in the file's own rows, which its loader no longer follows once the samples
// begin.
static void add_tables(struct part *part) {
    struct profile *whole = part->combiner->profile;
    size_t metrics_before = whole->metrics.count;
    part->is_added = true;
    list_references(part);
    for (enum table_id id = 0; id < TABLE_FIRST_STREAMED; id++) add_table(part, id);
    PROFILE_EACH (run, &part->rows, runs) notice_repetition(part, run);
    for (size_t index = metrics_before; index < whole->metrics.count; index++)
        check_metric(part, &whole->metrics.items[index]);
    whole->is_recording |= part->rows.is_recording;
}

static void refuse_total(struct part *part, uint32_t metric_id) {
    const char *name = PROFILE_ROW(part->combiner->profile, metrics, metric_id)->metric.name;
    part->failed = true;
    if (strcmp(name, METRIC_NAME_CPU) == 0)
        error_set(part->error, "%s takes the total CPU time out of range", part->path);
    else
        error_set(part->error, "%s takes the total of the metric %s out of range", part->path, name);
}

static void add_sample(void *context, const struct sample_row *sample) {
    struct part *part = context;
    if (!part->is_added) add_tables(part);
    if (part->failed) return;
    struct sample_row row = *sample;
    struct wait_row wait;
    translate(part, TABLE_SAMPLES, &row);
    if (row.wait) {
        wait = *row.wait;
        translate(part, TABLE_WAIT_DETAILS, &wait);
        row.wait = &wait;
    }
    if (totals_add_sample(&part->combiner->totals, part->combiner->profile, &row))
        part->visitor.on_sample(part->visitor.context, &row);
    else
        refuse_total(part, row.metric_id);
}

bool combiner_read(struct combiner *combiner, const char *path, struct profile_visitor visitor,
                   struct error *error) {
    struct part part = {.combiner = combiner, .path = path, .visitor = visitor, .error = error};
    bool was_read = profile_read(&part.rows, path, (struct profile_visitor){add_sample, &part}, error);
    if (was_read && !part.is_added) add_tables(&part);
    profile_free(&part.rows);
    for (enum table_id id = 0; id < TABLE_FIRST_STREAMED; id++) free(part.ids[id]);
    for (enum table_id id = 0; id < TABLE_COUNT; id++) VECTOR_FREE(&part.references[id]);
    return was_read && !part.failed;
}

void combiner_free(struct combiner *combiner) {
    for (enum table_id id = 0; id < TABLE_FIRST_STREAMED; id++) map_free(&combiner->interned[id]);
    map_free(&combiner->runs);
    totals_free(&combiner->totals);
}
