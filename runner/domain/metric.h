// What the value of a sample measures. A profile describes its own metrics, so reading one needs no list of
// them.
#ifndef TICKPROF_DOMAIN_METRIC_H
#define TICKPROF_DOMAIN_METRIC_H

enum metric_unit { METRIC_NANOSECONDS, METRIC_BYTES, METRIC_EVENTS };

enum metric_kind {
    METRIC_SUM,   // Accrues, like CPU time. A period has the sum of its own samples, and none is negative.
    METRIC_LEVEL, // Rises and falls, like live memory. A sample is a change, and a period has the sum of all
                  // changes up to its end.
};

struct metric {
    const char *name;  // For --metric, and the start of its CSV and JSON fields: "cpu".
    const char *title; // Of its column: "CPU".
    enum metric_unit unit;
    enum metric_kind kind;
};

// For the views that are about these two in particular.
#define METRIC_NAME_CPU "cpu"
#define METRIC_NAME_WAIT "wait"

#define METRIC_NAME_WALL "wall" // The sum of those two, which is never stored.

// Those of --collect memory.
#define METRIC_NAME_ALLOCATED "allocated"         // A sum of bytes.
#define METRIC_NAME_ALLOCATIONS "allocations"     // A sum of calls.
#define METRIC_NAME_TEMPORARY "temporary"         // Those whose block was freed before its thread's next one.
#define METRIC_NAME_LEAKED "leaked"               // A level of bytes. It does not fall when a process ends.
#define METRIC_NAME_LEAKED_BLOCKS "leaked-blocks" // The same, of blocks.
#define METRIC_NAME_RESIDENT "resident"           // A level of bytes, on a label.
#define METRIC_NAME_PEAK "peak" // `leaked`, of live processes, at its highest point. It is never stored.

// The notes of a run with memory that the hooks cannot see have names that start with this.
#define NOTE_PREFIX_HEAP_UNSEEN "heap_unseen"

// The notes of a run that ended before its program.
#define NOTE_DATA_LIMIT "data_limit"
#define NOTE_WRITE_FAILED "write_failed"

// The note of a run whose source could not sample all of its metrics.
#define NOTE_METRICS_NOT_SAMPLED "metrics_not_sampled"

#endif
