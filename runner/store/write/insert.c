#include "store/write/insert.h"

#include "base/memory.h"
#include "store/write/copies.h"

#include <errno.h>

enum { BATCH_ROWS = 32 };
_Static_assert(BATCH_ROWS *TABLE_MAX_COLUMNS < 999, "SQLite may take no more parameters");

struct insertion {
    enum table_id table;
    const struct sql_value *values;
    size_t row_count; // 1 or BATCH_ROWS.
};

static struct sql_value number(int64_t value) { return (struct sql_value){SQLITE_INTEGER, .number = value}; }
static struct sql_value text(const char *value) { return (struct sql_value){SQLITE_TEXT, .text = value}; }
static const struct sql_value null = {.type = SQLITE_NULL};

static struct sql_value number_of(const struct sql_column *column, const void *row) {
    int64_t value = column_number(column, row);
    if (column->null != NULL_NEVER && value == (column->null == NULL_AS_UNKNOWN ? ROW_UNKNOWN : 0))
        return null;
    if (column->type == COLUMN_REFERENCE && !value) return null; // So that SQLite refuses it.
    return number(column->is_clamped && (value < column->min || value > column->max) ? column->max : value);
}

// `made` takes the text that had to be made, if any: a table has at most one such column.
static struct sql_value value_of(const struct sql_column *column, uint32_t id, const void *row, char **made) {
    switch (column->type) {
    case COLUMN_ID: return number(id);
    case COLUMN_REAL:
        if (column->null != NULL_NEVER && column_real(column, row) == 0) return null;
        return (struct sql_value){SQLITE_FLOAT, .real = column_real(column, row)};
    case COLUMN_WORD: return text(column->words[column_number(column, row)]);
    case COLUMN_ANALYSES: return text(*made = analysis_format((analysis_set)column_number(column, row)));
    case COLUMN_TEXT:
        if (column_text(column, row)) return text(column_text(column, row));
        return column->null == NULL_NEVER ? text("") : null;
    default: return number_of(column, row);
    }
}

static int bind_value(sqlite3_stmt *statement, int position, struct sql_value value) {
    switch (value.type) {
    case SQLITE_INTEGER: return sqlite3_bind_int64(statement, position, value.number);
    case SQLITE_FLOAT: return sqlite3_bind_double(statement, position, value.real);
    case SQLITE_TEXT: return sqlite3_bind_text(statement, position, value.text, -1, SQLITE_STATIC);
    default: return sqlite3_bind_null(statement, position);
    }
}

static int prepare(sqlite3 *database, const struct sql_table *table, size_t row_count,
                   sqlite3_stmt **statement) {
    struct memory_stream sql;
    memory_stream_open(&sql);
    // OR FAIL spares a statement journal.
    fprintf(sql.file, "INSERT OR %s INTO %s", row_count > 1 ? "FAIL" : "REPLACE", table->name);
    COLUMNS_EACH (column, table)
        fprintf(sql.file, "%s%s", column == table->columns ? " (" : ", ", column->name);
    for (size_t index = 0; index < row_count * table->column_count; index++)
        fputs(!index ? ") VALUES (?" : index % table->column_count ? ", ?" : "), (?", sql.file);
    fputs(")", sql.file);
    char *statement_text = memory_stream_close(&sql);
    int result = sqlite3_prepare_v2(database, statement_text, -1, statement, NULL);
    free(statement_text);
    return result;
}

static int write_rows(struct copy *copy, const void *argument) {
    const struct insertion *insertion = argument;
    const struct sql_table *table = &format_tables[insertion->table];
    sqlite3_stmt **statement =
        &(insertion->row_count > 1 ? copy->add_batch : copy->put_row)[insertion->table];
    int result = *statement ? SQLITE_OK : prepare(copy->database, table, insertion->row_count, statement);
    size_t count = insertion->row_count * table->column_count;
    for (size_t index = 0; index < count && result == SQLITE_OK; index++)
        result = bind_value(*statement, (int)index + 1, insertion->values[index]);
    if (result != SQLITE_OK) return result;
    errno = 0;
    result = sqlite3_step(*statement);
    sqlite3_reset(*statement);
    return result;
}

uint32_t insert_next_id(struct writer *writer, enum table_id table) {
    uint32_t *last_id = &writer->progress.last_ids[table];
    if (*last_id < UINT32_MAX) return ++*last_id;
    copies_fail(writer, "it has too many rows");
    return *last_id;
}

// Returns a text to free when the values have been used, or NULL.
static char *list_values(const struct sql_table *table, uint32_t id, const void *row,
                         struct sql_value *values) {
    char *made = NULL;
    COLUMNS_EACH (column, table) *values++ = value_of(column, id, row, &made);
    return made;
}

void insert_row(struct writer *writer, enum table_id table, uint32_t id, const void *row) {
    struct sql_value values[TABLE_MAX_COLUMNS];
    char *made = list_values(&format_tables[table], id, row, values);
    copies_change(writer, write_rows, &(struct insertion){table, values, 1});
    free(made);
}

uint32_t insert_new_row(struct writer *writer, enum table_id table, const void *row) {
    uint32_t id = insert_next_id(writer, table);
    insert_row(writer, table, id, row);
    return id;
}

// For a table without texts, which would not outlast the call. The id is higher than all others in it.
static void queue(struct writer *writer, enum table_id id, uint32_t row_id, const void *row) {
    const struct sql_table *table = &format_tables[id];
    __auto_type queued = &writer->queued[id];
    VECTOR_RESERVE(queued, BATCH_ROWS * table->column_count);
    free(list_values(table, row_id, row, queued->items + queued->count));
    // Given no id, SQLite takes the next one and spares itself a search.
    if (queued->count && row_id == writer->last_queued_ids[id] + 1) queued->items[queued->count] = null;
    writer->last_queued_ids[id] = row_id;
    queued->count += table->column_count;
    if (queued->count < BATCH_ROWS * table->column_count) return;
    copies_change(writer, write_rows, &(struct insertion){id, queued->items, BATCH_ROWS});
    queued->count = 0;
}

uint32_t insert_new_sample(struct writer *writer, const struct sample_row *row) {
    uint32_t id = insert_next_id(writer, TABLE_SAMPLES);
    queue(writer, TABLE_SAMPLES, id, row);
    if (row->wait) queue(writer, TABLE_WAIT_DETAILS, id, row->wait);
    return id;
}

void insert_flush(struct writer *writer) {
    for (enum table_id id = TABLE_FIRST_STREAMED; id < TABLE_COUNT; id++) {
        for (size_t index = 0; index < writer->queued[id].count; index += format_tables[id].column_count)
            copies_change(writer, write_rows, &(struct insertion){id, &writer->queued[id].items[index], 1});
        writer->queued[id].count = 0;
    }
}

void insert_drop_queued(struct writer *writer) {
    for (enum table_id id = 0; id < TABLE_COUNT; id++) VECTOR_FREE(&writer->queued[id]);
}
