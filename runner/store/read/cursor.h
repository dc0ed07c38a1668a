// Reads the rows of an untrusted file into their structs, and checks each value against its column.
#ifndef TICKPROF_STORE_READ_CURSOR_H
#define TICKPROF_STORE_READ_CURSOR_H

#include "base/map.h"
#include "store/read/source.h"
#include "store/table.h"

// From the ids that a table has in the file to those that it gets in memory.
struct id_map {
    uint64_t unchanged; // The ids from 1 to this stay as they are, which is all of them in most files.
    struct map changed;
};

// A column that an older format lacks.
struct added_column {
    const char *table, *name;
    const char *value; // What it is taken to hold, as an SQL constant.
};

// What the cursors on one file share. Zero all but the first two. A failure sticks, and is left in `error`.
struct reading {
    const struct source *source;
    struct error *error;
    VECTOR(struct added_column) added_columns; // Since the file's format.
    struct id_map ids[TABLE_COUNT];
    uint64_t bytes_read; // A damaged file can repeat its pages endlessly; a sound one yields no more than it
                         // holds.
    bool failed;
};

struct cursor {
    struct reading *reading;
    const struct sql_table *table;
    sqlite3_stmt *statement;
    uint64_t row_number;
    int64_t id; // That the row has in the file, if its table has a COLUMN_ID.
};

// Reads each row of a table into `row`, and calls `take`, until the end or a failure. It fills the fields of
// all columns but the id. References become ids in memory, and texts are valid during the call.
typedef void row_taker(void *context, struct cursor *cursor, void *row);
void cursor_scan(struct reading *reading, const struct sql_table *table, void *row, row_taker *take,
                 void *context);

// The same row by row, which is slower, for a table that is read alongside another. Close the cursor even
// after a failure. cursor_next is false at the end too.
struct cursor cursor_open(struct reading *reading, const struct sql_table *table);
bool cursor_next(struct cursor *cursor, void *row);
void cursor_close(struct cursor *cursor);

// Lets later rows refer to the current one, which is row `id` of that table in memory.
void cursor_define_id(struct cursor *cursor, enum table_id table, size_t id);

// Fails on the current row, with words that follow the column's name: "is negative". Returns false.
bool cursor_reject(struct cursor *cursor, const char *column, const char *fault);

void reading_free(struct reading *reading);

#endif
