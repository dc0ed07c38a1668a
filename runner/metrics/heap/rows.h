// Sums on their way to the sink. A row that something still refers to is provisional there, and can change.
#ifndef TICKPROF_METRICS_HEAP_ROWS_H
#define TICKPROF_METRICS_HEAP_ROWS_H

#include "metrics/heap/state.h"

enum row_kind { ROW_ALLOCATED, ROW_TEMPORARY, ROW_LEVEL, ROW_UNSAMPLED };

// A sample for each unit in which its kind has a metric.
struct row {
    enum row_kind kind;
    stack_handle stack;
    struct thread *thread; // Holds a reference.
    const struct scope *scope;
    uint64_t start_ns, time_ns;
    int64_t count; // Of kept blocks.
    struct row_cell {
        int64_t value;
        double squares;
        bool is_put, has_changed;
    } cells[UNIT_COUNT];
    size_t references;
    bool is_listed; // In `changed_rows`.
};

// The caller gets one reference.
struct row *rows_create(enum row_kind kind, struct thread *thread, stack_handle stack,
                        const struct scope *scope);

// Accepts NULL.
void rows_release(struct heaps *heaps, struct row *row);

void rows_add(struct heaps *heaps, struct row *row, enum unit unit, int64_t value, double squares);

void rows_put_changed(struct heaps *heaps);
void rows_drop_changed(struct heaps *heaps);

#endif
