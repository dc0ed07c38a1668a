#include "store/read/cursor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MIN_ROW_BYTES 4

static void account_for(struct cursor *cursor, uint64_t bytes) {
    cursor->bytes_read += bytes;
    if (cursor->failed || cursor->bytes_read <= cursor->source->size_bytes) return;
    cursor->failed = true;
    error_set(cursor->error, "%s is damaged: the table %s yields more than the file holds",
              cursor->source->name, cursor->table);
}

void cursor_start(struct cursor *cursor, const char *table, const char *columns) {
    cursor_end(cursor);
    if (cursor->failed) return;
    cursor->table = table;
    cursor->row_number = 0;
    cursor->scan = source_scan(cursor->source, table, columns, cursor->error);
    cursor->failed = !cursor->scan;
}

bool cursor_next(struct cursor *cursor) {
    if (cursor->failed) return false;
    int result = sqlite3_step(cursor->scan);
    if (result == SQLITE_DONE) return false;
    if (result != SQLITE_ROW) {
        cursor->failed = true;
        return source_fail(cursor->source, cursor->error);
    }
    cursor->row_number++;
    account_for(cursor, MIN_ROW_BYTES);
    return !cursor->failed;
}

void cursor_end(struct cursor *cursor) {
    sqlite3_finalize(cursor->scan);
    cursor->scan = NULL;
}

void cursor_reject(struct cursor *cursor, int column, const char *fault) {
    if (cursor->failed) return;
    cursor->failed = true;
    error_set(cursor->error, "%s is damaged: in row %" PRIu64 " of %s, %s %s", cursor->source->name,
              cursor->row_number, cursor->table, sqlite3_column_name(cursor->scan, column), fault);
}

bool cursor_is_null(const struct cursor *cursor, int column) {
    return sqlite3_column_type(cursor->scan, column) == SQLITE_NULL;
}

int64_t cursor_number(struct cursor *cursor, int column, int64_t min, int64_t max) {
    sqlite3_value *value = sqlite3_column_value(cursor->scan, column);
    if (sqlite3_value_type(value) != SQLITE_INTEGER) {
        cursor_reject(cursor, column, "is not an integer");
        return 0;
    }
    int64_t number = sqlite3_value_int64(value);
    if (number >= min && number <= max) return number;
    cursor_reject(cursor, column, number < 0 && min == 0 ? "is negative" : "is out of range");
    return 0;
}

double cursor_real(struct cursor *cursor, int column) {
    double value = sqlite3_column_double(cursor->scan, column);
    if (isfinite(value)) return value;
    cursor_reject(cursor, column, "is out of range");
    return 0;
}

const char *cursor_text(struct cursor *cursor, int column) {
    bool is_text = sqlite3_column_type(cursor->scan, column) == SQLITE_TEXT;
    const char *text = is_text ? (const char *)sqlite3_column_text(cursor->scan, column) : NULL;
    if (!text) {
        cursor_reject(cursor, column, "is not text");
        return "";
    }
    account_for(cursor, (uint64_t)sqlite3_column_bytes(cursor->scan, column));
    return text;
}

int cursor_word(struct cursor *cursor, int column, const char *const *words, size_t count) {
    const char *text = cursor_text(cursor, column);
    for (size_t index = 0; index < count; index++)
        if (strcmp(text, words[index]) == 0) return (int)index;
    cursor_reject(cursor, column, "has an unknown value");
    return 0;
}

void cursor_define_id(struct cursor *cursor, int column, struct map *ids, size_t id) {
    struct map_key key = MAP_KEY(cursor_number(cursor, column, 1, INT64_MAX), 0);
    if (map_get(ids, key)) cursor_reject(cursor, column, "is used twice");
    if (id > UINT32_MAX) cursor_reject(cursor, column, "is one too many");
    map_put(ids, key, id);
}

uint32_t cursor_reference(struct cursor *cursor, int column, const struct map *ids) {
    uint64_t id = map_get(ids, MAP_KEY(cursor_number(cursor, column, INT64_MIN, INT64_MAX), 0));
    if (!id) cursor_reject(cursor, column, "refers to a row that is missing or comes later");
    return (uint32_t)id;
}
