#include "store/read/cursor.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MIN_ROW_BYTES 4

static bool account_for(struct cursor *cursor, uint64_t bytes) {
    struct reading *reading = cursor->reading;
    reading->bytes_read += bytes;
    if (reading->bytes_read <= reading->source->size_bytes) return true;
    reading->failed = true;
    return error_set(reading->error, "%s is damaged: the table %s yields more than the file holds",
                     reading->source->name, cursor->table->name);
}

static const char *expression_of(const struct reading *reading, const struct sql_table *table,
                                 const char *column) {
    VECTOR_EACH (added, &reading->added_columns)
        if (strcmp(added->table, table->name) == 0 && strcmp(added->name, column) == 0) return added->value;
    return column;
}

// `function` is applied to the columns, unless it is NULL. The last column comes first, so that SQLite parses
// a row's header in one go.
static void prepare(struct cursor *cursor, const char *function) {
    struct reading *reading = cursor->reading;
    if (reading->failed) return;
    struct memory_stream list;
    memory_stream_open(&list);
    if (function) fprintf(list.file, "%s(", function);
    for (size_t left = cursor->table->column_count; left--;)
        fprintf(list.file, "%s%s", expression_of(reading, cursor->table, cursor->table->columns[left].name),
                left ? ", " : "");
    if (function) fputc(')', list.file);
    char *columns = memory_stream_close(&list);
    cursor->statement = source_scan(reading->source, cursor->table->name, columns, reading->error);
    free(columns);
    reading->failed = !cursor->statement;
}

struct cursor cursor_open(struct reading *reading, const struct sql_table *table) {
    struct cursor cursor = {.reading = reading, .table = table};
    prepare(&cursor, NULL);
    return cursor;
}

void cursor_close(struct cursor *cursor) {
    sqlite3_finalize(cursor->statement);
    cursor->statement = NULL;
}

bool cursor_reject(struct cursor *cursor, const char *column, const char *fault) {
    struct reading *reading = cursor->reading;
    if (reading->failed) return false;
    reading->failed = true;
    return error_set(reading->error, "%s is damaged: in row %" PRIu64 " of %s, %s %s", reading->source->name,
                     cursor->row_number, cursor->table->name, column, fault);
}

static uint64_t find_id(const struct id_map *ids, int64_t id) {
    return (uint64_t)id - 1 < ids->unchanged ? (uint64_t)id : map_get(&ids->changed, MAP_KEY(id, 0));
}

void cursor_define_id(struct cursor *cursor, enum table_id table, size_t id) {
    struct id_map *ids = &cursor->reading->ids[table];
    const char *column = cursor->table->columns[0].name;
    if (find_id(ids, cursor->id)) cursor_reject(cursor, column, "is used twice");
    if (id > UINT32_MAX) cursor_reject(cursor, column, "is one too many");
    if ((uint64_t)cursor->id == id && id == ids->unchanged + 1)
        ids->unchanged++;
    else
        map_put(&ids->changed, MAP_KEY(cursor->id, 0), id);
}

static bool check_range(struct cursor *cursor, const struct sql_column *column, int64_t number, int64_t min,
                        int64_t max) {
    return (number >= min && number <= max) ||
           cursor_reject(cursor, column->name, number < 0 && min == 0 ? "is negative" : "is out of range");
}

static inline bool read_number(struct cursor *cursor, const struct sql_column *column, int64_t number,
                               void *row) {
    if (column->type == COLUMN_REFERENCE) {
        number = (int64_t)find_id(&cursor->reading->ids[column->target], number);
        if (!number)
            return cursor_reject(cursor, column->name, "refers to a row that is missing or comes later");
    } else if (column->type == COLUMN_INTEGER) {
        if (!check_range(cursor, column, number, column->min, column->max)) return false;
    } else if (column->type == COLUMN_ID) {
        cursor->id = number;
        return check_range(cursor, column, number, 1, INT64_MAX);
    }
    column_set_number(column, row, number);
    return true;
}

static bool read_word(struct cursor *cursor, const struct sql_column *column, const char *text, void *row) {
    for (size_t index = 0; index < column->word_count; index++) {
        if (strcmp(text, column->words[index]) != 0) continue;
        column_set_number(column, row, (int64_t)index);
        return true;
    }
    if (!column->may_gain_words) return cursor_reject(cursor, column->name, "has an unknown value");
    cursor->reading->failed = true;
    return error_set(cursor->reading->error,
                     "cannot read %s: row %" PRIu64
                     " of %s has a %s that this tickprof does not know: use a newer tickprof",
                     cursor->reading->source->name, cursor->row_number, cursor->table->name, column->name);
}

// The command line has many spellings of a set, and the file has one.
static bool read_analyses(struct cursor *cursor, const struct sql_column *column, const char *text,
                          void *row) {
    analysis_set set = 0;
    char *spelling = analysis_parse(text, &set) ? analysis_format(set) : NULL;
    bool is_known = spelling && strcmp(spelling, text) == 0;
    free(spelling);
    column_set_number(column, row, set);
    return is_known || cursor_reject(cursor, column->name, "has an unknown value");
}

static bool read_text(struct cursor *cursor, const struct sql_column *column, sqlite3_value *value,
                      void *row) {
    bool is_text = sqlite3_value_type(value) == SQLITE_TEXT;
    const char *text = is_text ? (const char *)sqlite3_value_text(value) : NULL;
    if (!text) return cursor_reject(cursor, column->name, "is not text");
    if (!account_for(cursor, (uint64_t)sqlite3_value_bytes(value))) return false;
    if (column->type == COLUMN_WORD) return read_word(cursor, column, text, row);
    if (column->type == COLUMN_ANALYSES) return read_analyses(cursor, column, text, row);
    column_set_text(column, row, text);
    return true;
}

static inline bool read_value(struct cursor *cursor, const struct sql_column *column, sqlite3_value *value,
                              void *row) {
    int type = sqlite3_value_type(value);
    bool takes_integer = column->type <= COLUMN_LAST_INTEGER;
    if (type == SQLITE_INTEGER && takes_integer)
        return read_number(cursor, column, sqlite3_value_int64(value), row);
    if (type == SQLITE_NULL && column->null != NULL_NEVER) {
        if (takes_integer)
            column_set_number(column, row, column->null == NULL_AS_UNKNOWN ? ROW_UNKNOWN : 0);
        else if (column->type == COLUMN_REAL)
            column_set_real(column, row, 0);
        else
            column_set_text(column, row, NULL);
        return true;
    }
    if (takes_integer) return cursor_reject(cursor, column->name, "is not an integer");
    if (column->type != COLUMN_REAL) return read_text(cursor, column, value, row);
    column_set_real(column, row, sqlite3_value_double(value));
    return isfinite(column_real(column, row)) || cursor_reject(cursor, column->name, "is out of range");
}

static bool read_row(struct cursor *cursor, sqlite3_value **values, size_t count, void *row) {
    cursor->row_number++;
    if (!account_for(cursor, MIN_ROW_BYTES)) return false;
    const struct sql_column *column = cursor->table->columns;
    for (sqlite3_value **value = values + count; value > values; column++)
        if (!read_value(cursor, column, *--value, row)) return false;
    return true;
}

static bool fail_in_sqlite(struct reading *reading) {
    if (!reading->failed) source_fail(reading->source, reading->error);
    reading->failed = true;
    return false;
}

bool cursor_next(struct cursor *cursor, void *row) {
    if (cursor->reading->failed) return false;
    int result = sqlite3_step(cursor->statement);
    if (result != SQLITE_ROW) return result != SQLITE_DONE && fail_in_sqlite(cursor->reading);
    sqlite3_value *values[TABLE_MAX_COLUMNS];
    size_t count = cursor->table->column_count;
    for (size_t index = 0; index < count; index++)
        values[index] = sqlite3_column_value(cursor->statement, (int)index);
    return read_row(cursor, values, count, row);
}

struct scan {
    struct cursor cursor;
    void *row;
    row_taker *take;
    void *context;
};

static void on_row(sqlite3_context *call, int count, sqlite3_value **values) {
    struct scan *scan = sqlite3_user_data(call);
    if (read_row(&scan->cursor, values, (size_t)count, scan->row))
        scan->take(scan->context, &scan->cursor, scan->row);
    if (scan->cursor.reading->failed) sqlite3_result_error_code(call, SQLITE_ABORT);
}

static void on_end(sqlite3_context *call) { sqlite3_result_null(call); }

// As an aggregate function we are handed each row's values, where stepping takes a call to fetch each. The
// function is named after the table, since replacing one would have SQLite prepare every statement again.
void cursor_scan(struct reading *reading, const struct sql_table *table, void *row, row_taker *take,
                 void *context) {
    struct scan scan = {{.reading = reading, .table = table}, row, take, context};
    char *function = memory_format("scan_%s", table->name);
    if (sqlite3_create_function(reading->source->database, function, (int)table->column_count,
                                SQLITE_UTF8 | SQLITE_DIRECTONLY, &scan, NULL, on_row, on_end) != SQLITE_OK)
        fail_in_sqlite(reading);
    prepare(&scan.cursor, function);
    if (!reading->failed && sqlite3_step(scan.cursor.statement) != SQLITE_ROW) fail_in_sqlite(reading);
    cursor_close(&scan.cursor);
    free(function);
}

void reading_free(struct reading *reading) {
    for (enum table_id id = 0; id < TABLE_COUNT; id++) map_free(&reading->ids[id].changed);
    VECTOR_FREE(&reading->added_columns);
}
