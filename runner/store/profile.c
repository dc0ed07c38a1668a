#include "store/profile.h"

#include "base/memory.h"
#include "store/table.h"

#include <string.h>

// Any of the profile's vectors.
struct __attribute__((may_alias)) rows {
    char *items;
    size_t count, capacity;
};

static struct rows *rows_of(const struct sql_table *table, const struct profile *profile) {
    return (struct rows *)((char *)profile + table->rows_offset);
}

size_t profile_row_count(const struct profile *profile, const struct sql_table *table) {
    return rows_of(table, profile)->count;
}

void *profile_row(const struct profile *profile, const struct sql_table *table, size_t id) {
    return rows_of(table, profile)->items + (id - 1) * table->row_size;
}

void profile_keep_text(struct profile *profile, const struct sql_column *column, void *row,
                       const char *text) {
    char *copy = text ? memory_copy_string(text) : NULL;
    if (copy) VECTOR_PUSH(&profile->strings, copy);
    column_set_text(column, row, copy);
}

void *profile_append(struct profile *profile, const struct sql_table *table, const void *row) {
    struct rows *rows = rows_of(table, profile);
    if (rows->count == rows->capacity)
        rows->items = vector_grow(rows->items, &rows->capacity, rows->count + 1, table->row_size);
    void *added = memcpy(profile_row(profile, table, ++rows->count), row, table->row_size);
    COLUMNS_EACH (column, table) {
        if (column->type == COLUMN_ID) column_set_number(column, added, (int64_t)rows->count);
        if (column->type == COLUMN_TEXT) profile_keep_text(profile, column, added, column_text(column, row));
    }
    return added;
}

int64_t profile_total(const struct profile *profile, const char *metric_name) {
    int64_t total = 0;
    PROFILE_EACH (row, profile, metrics)
        if (strcmp(row->metric.name, metric_name) == 0) total += row->total;
    return total;
}

const struct figure_row *profile_figure(const struct profile *profile, uint32_t run_id, const char *name) {
    PROFILE_EACH (figure, profile, figures)
        if (figure->run_id == run_id && strcmp(figure->name, name) == 0) return figure;
    return NULL;
}

void profile_free(struct profile *profile) {
    string_list_free(&profile->strings);
    for (enum table_id id = 0; id < TABLE_FIRST_STREAMED; id++)
        VECTOR_FREE(rows_of(&format_tables[id], profile));
}
