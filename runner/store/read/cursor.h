// Reads the rows of an untrusted table, and checks each value. A failure sticks: it is left in `error`, and
// values are harmless from then on.
#ifndef TICKPROF_STORE_READ_CURSOR_H
#define TICKPROF_STORE_READ_CURSOR_H

#include "base/map.h"
#include "store/read/source.h"

struct cursor {
    const struct source *source;
    struct error *error;
    const char *table;
    sqlite3_stmt *scan;
    uint64_t row_number;
    uint64_t bytes_read; // A damaged file can repeat its pages endlessly; a sound one yields no more than it
                         // holds.
    bool failed;
};

// Ends any earlier scan, and starts one of these columns.
void cursor_start(struct cursor *cursor, const char *table, const char *columns);
bool cursor_next(struct cursor *cursor);
void cursor_end(struct cursor *cursor);

// Fails, with words that follow the column's name: "is negative".
void cursor_reject(struct cursor *cursor, int column, const char *fault);

bool cursor_is_null(const struct cursor *cursor, int column);
int64_t cursor_number(struct cursor *cursor, int column, int64_t min, int64_t max);
double cursor_real(struct cursor *cursor, int column); // Finite.

// Valid until the next row.
const char *cursor_text(struct cursor *cursor, int column);

// The place of the column's text among `words`.
int cursor_word(struct cursor *cursor, int column, const char *const *words, size_t count);

// `ids` maps the ids that a table has in the file to those that it gets in memory.
void cursor_define_id(struct cursor *cursor, int column, struct map *ids, size_t id);
uint32_t cursor_reference(struct cursor *cursor, int column, const struct map *ids);

#endif
