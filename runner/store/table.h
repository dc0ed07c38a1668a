// How a table is described. tables.c has the descriptions, from which the schema, writing, reading, checking
// and merging all follow.
#ifndef TICKPROF_STORE_TABLE_H
#define TICKPROF_STORE_TABLE_H

#include "store/profile.h"

// A table refers only to itself and to earlier ones, so reading them in this order rules out cycles.
enum table_id {
    TABLE_RUNS,
    TABLE_METRICS,
    TABLE_FIGURES,
    TABLE_NOTES,
    TABLE_PROCESSES,
    TABLE_PROGRAMS,
    TABLE_THREADS,
    TABLE_FORMER_NAMES,
    TABLE_MODULES,
    TABLE_FILES,
    TABLE_FUNCTIONS,
    TABLE_LOCATIONS,
    TABLE_FRAMES,
    TABLE_STACKS,
    TABLE_TASKS,
    TABLE_SPANS,
    TABLE_SCOPES,
    TABLE_LOCKS,
    TABLE_CRASHES,
    TABLE_DATA_OBJECTS,
    TABLE_ACCESSES,
    TABLE_SAMPLES, // From here on, rows are streamed: a struct profile does not hold them.
    TABLE_WAIT_DETAILS,
    TABLE_COUNT,
    TABLE_FIRST_STREAMED = TABLE_SAMPLES
};

#define TABLE_MAX_COLUMNS 24

enum column_type {    // In the row's struct:
    COLUMN_ID,        // uint32_t, or no field. It is the first column.
    COLUMN_REFERENCE, // uint32_t, the id of a row of `target`
    COLUMN_INTEGER,   // 32 bits without a sign, or 64; from `min` to `max`
    COLUMN_FLAG,      // bool
    COLUMN_LAST_INTEGER = COLUMN_FLAG,
    COLUMN_REAL,     // double, finite
    COLUMN_TEXT,     // const char *
    COLUMN_WORD,     // an enumeration, stored as one of `words`
    COLUMN_ANALYSES, // analysis_set, stored as analysis_format spells it
};

// Whether a column may be NULL, and what its field then holds.
enum null_rule { NULL_NEVER, NULL_AS_ZERO, NULL_AS_UNKNOWN };

struct sql_column {
    const char *name, *comment;
    enum column_type type;
    enum null_rule null;
    size_t offset, size; // Of its field. The size is zero where it has none.
    int64_t min, max;
    enum table_id target;
    const char *const *words;
    size_t word_count;
    bool may_gain_words; // A later tickprof may add some within this format, so an unknown one is no damage.
    bool is_clamped;     // It is the program's own claim: the writer stores `max` for a number out of range.
    bool identifies;     // See MERGE_INTERN.
};

// What becomes of a table's rows when profiles are combined.
enum merge_rule {
    MERGE_APPEND,
    MERGE_INTERN,      // Rows that are equal in the identifying columns become one. Where one has no text in
                       // another column, it takes the other's.
    MERGE_WITH_FRAMES, // The same, but their frames must be equal too.
    MERGE_WITH_LOCATION,
};

struct sql_table {
    const char *name, *comment;
    const struct sql_column *columns;
    size_t column_count;
    const char *key; // The columns of its primary key, where that is no COLUMN_ID; or NULL.
    size_t row_size;
    size_t rows_offset; // Of its vector in struct profile.
    enum merge_rule merge;
    void (*blur)(void *row); // Zeroes, in a copy, what does not identify this particular row; or NULL.
};

extern const struct sql_table format_tables[TABLE_COUNT];

// The CREATE statements of the views that present the samples of one metric each.
extern const char format_views[];

// For describing columns, with ROW defined as the row's type.
#define COLUMN_AT(field) .offset = offsetof(ROW, field), .size = sizeof(((ROW *)0)->field)
#define COLUMN_OF(field) .name = #field, COLUMN_AT(field)
#define COLUMN_REFERS(table) .type = COLUMN_REFERENCE, .target = TABLE_##table
#define COLUMN_RANGE(least, most) .type = COLUMN_INTEGER, .min = (least), .max = (most)
#define COLUMN_NUMBER COLUMN_RANGE(INT64_MIN, INT64_MAX)
#define COLUMN_INSTANT COLUMN_RANGE(-PROFILE_MAX_NS, PROFILE_MAX_NS)
#define COLUMN_AMOUNT COLUMN_RANGE(0, PROFILE_MAX_NS)
#define TABLE_COLUMNS(list) .columns = (list), .column_count = sizeof(list) / sizeof *(list)

#define COLUMNS_EACH(column, table)                                                                          \
    for (const struct sql_column *(column) = (table)->columns;                                               \
         (column) < (table)->columns + (table)->column_count; (column)++)

// The field of any column but a real or a text.
static inline int64_t column_number(const struct sql_column *column, const void *row) {
    const void *field = (const char *)row + column->offset;
    if (column->size == sizeof(uint32_t)) return *(const uint32_t *)field;
    return column->size == sizeof(bool) ? *(const bool *)field : *(const int64_t *)field;
}

static inline void column_set_number(const struct sql_column *column, void *row, int64_t number) {
    void *field = (char *)row + column->offset;
    if (column->size == sizeof(uint32_t))
        *(uint32_t *)field = (uint32_t)number;
    else if (column->size == sizeof(int64_t))
        *(int64_t *)field = number;
    else if (column->size == sizeof(bool))
        *(bool *)field = number != 0;
}

static inline double column_real(const struct sql_column *column, const void *row) {
    return *(const double *)((const char *)row + column->offset);
}

static inline void column_set_real(const struct sql_column *column, void *row, double real) {
    *(double *)((char *)row + column->offset) = real;
}

static inline const char *column_text(const struct sql_column *column, const void *row) {
    return *(const char *const *)((const char *)row + column->offset);
}

static inline void column_set_text(const struct sql_column *column, void *row, const char *text) {
    *(const char **)((char *)row + column->offset) = text;
}

// These are for the tables that a profile holds. Ids count from 1.
size_t profile_row_count(const struct profile *profile, const struct sql_table *table);
void *profile_row(const struct profile *profile, const struct sql_table *table, size_t id);

// Adds a copy of the row and of its texts, gives it the next id, and returns it. Earlier rows may move.
void *profile_append(struct profile *profile, const struct sql_table *table, const void *row);

// Puts a copy of the text, which the profile owns, in one of its rows.
void profile_keep_text(struct profile *profile, const struct sql_column *column, void *row, const char *text);

#endif
