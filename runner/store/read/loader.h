// Puts a file's rows in a profile, and checks the rules that involve more than one value.
#ifndef TICKPROF_STORE_READ_LOADER_H
#define TICKPROF_STORE_READ_LOADER_H

#include "store/read/cursor.h"
#include "store/read/totals.h"

// Zero all but `reading`, `profile` and `visitor`.
struct loader {
    struct reading reading;
    struct profile *profile;
    struct profile_visitor visitor;
    struct totals totals;
    struct map metric_ids;        // By run and name.
    VECTOR(uint32_t) thread_runs; // The id of each thread's run.
    uint64_t stack_frames;
};

// Reads one of the tables that a profile holds, or for TABLE_SAMPLES all that are streamed.
void loader_read_table(struct loader *loader, enum table_id table);

// The rest is for rows that an older format does not have in their present shape. Faults are laid to the
// current row of `cursor`.
void loader_add_row(struct loader *loader, struct cursor *cursor, enum table_id table, const void *row);

// Zero where the run has no such metric.
uint32_t loader_find_metric(const struct loader *loader, uint32_t run_id, const char *name);

// Takes a sample that has been checked but for the total. `column` is the one that would exceed it.
void loader_visit(struct loader *loader, struct cursor *cursor, const char *column,
                  const struct sample_row *sample);

void loader_free(struct loader *loader);

#endif
