// What the files of the memory metrics share. Private to this folder.
//
// A kept block is live from its sample to its free (block.h). Both go into a log, which is summed by stack
// over slices of time (slices.h) into rows (rows.h). Each thread's least sure estimates are scaled to its
// exact totals (totals.h, scaling.h), and their rows are then put again.
#ifndef TICKPROF_METRICS_HEAP_STATE_H
#define TICKPROF_METRICS_HEAP_STATE_H

#include "metrics/ops.h"

enum unit { BYTES, CALLS, UNIT_COUNT };
#define EACH_UNIT(unit) for (enum unit(unit) = 0; (unit) < UNIT_COUNT; (unit)++)

// What a block can add to.
enum part { PART_ALLOCATED, PART_TEMPORARY, PART_RISE, PART_FALL, PART_COUNT };

// The open accounts of the programs with one command line: a program's threads, and its forked children's.
struct siblings {
    struct map_key key;
    size_t count;
    VECTOR(struct overflow {
        uint64_t routine;
        const struct scope *scope;
        stack_handle stack;
        bool is_temporary;
        int64_t value;
    })
    overflow[UNIT_COUNT]; // See overflow.h.
    struct routines {
        uint64_t last; // Or zero.
        bool are_several;
    } of_first_threads, of_other_threads; // That have ended with samples.
};

// One thread's allocations.
struct account {
    struct thread *thread;     // Holds a reference.
    struct siblings *siblings; // NULL once it is closed.
    size_t references;
    uint64_t ended_ns; // Zero while its thread runs.

    uint64_t totals_ns;          // When `exact` last grew; zero if never.
    int64_t exact[UNIT_COUNT];   // What the thread has counted.
    int64_t unkept[UNIT_COUNT];  // The part of that which had no chance of a sample.
    int64_t sampled[UNIT_COUNT]; // What all its blocks stand for...
    int64_t late[UNIT_COUNT];    // ...and those of them that came after `totals_ns`.

    VECTOR(struct block *) open; // Those that have an estimate.
    size_t open_before_totals;   // The first so many.
    struct row *unsampled;       // Or NULL.
    struct block *newest;        // Or NULL.
    struct map strata;           // By number.
    stack_handle last_stack;     // Or zero.
    bool is_far_off;             // Its estimates are, from its totals.
    bool is_queued;              // For scaling.
};

// A block that was not sure to be kept, while its amounts may still change.
struct estimate {
    struct row *rows[PART_COUNT]; // Each holds a reference, or is NULL.
};

struct block {
    struct account *account;   // Holds a reference.
    const struct scope *scope; // Or NULL.
    stack_handle stack;        // Zero while the resolver holds its sample back.
    uint32_t references;
    uint64_t size, live_size;
    double weight;
    int64_t amounts[UNIT_COUNT]; // What it stands for.
    struct estimate *estimate;   // Or NULL.
    int64_t most_bytes;          // In the level: see block_limit_level.
    int64_t surplus_bytes;       // What it adds to the level beyond `amounts`.
    bool is_freed, is_temporary, has_rows;
    uint16_t stratum;

    // See runs.h.
    double variance_with_temporary; // What it shares, in calls, with a temporary block just before it.
    struct block *earlier, *later;  // Its live neighbours; or NULL.
};

struct stratum {
    struct block last;  // A copy, whose pointers mean nothing.
    struct block *live; // That block, until it leaves the level.
};

struct change {
    struct block *block; // Holds a reference.
    uint64_t time_ns;
    int64_t bytes; // Of the level. Only a CHANGE_SHRUNK has them before its slice is cut.
    enum change_kind { CHANGE_ALLOCATED, CHANGE_SHRUNK, CHANGE_FREED } kind;
    bool ends_slice, is_cut; // After it, the level is stored.
};

struct slices {
    VECTOR(struct change) log; // In order of time.
    uint64_t length_ns, last_cut_ns;
    int64_t level, highest; // Roughly, of the whole run.
};

struct heaps {
    const struct metric_context *context;
    const struct metric *const (*metrics)[UNIT_COUNT]; // By kind of row. NULL where it has none in that unit.
    int64_t admitted[UNIT_COUNT];                      // See heaps_admit.
    struct map accounts;                               // By process id and tid.
    struct map siblings;                               // By command line.
    VECTOR(struct account *) queue; // Whose totals or estimates have changed. Each holds a reference.
    struct map verdicts;            // By location: see callers.c.
    int64_t spare_bytes;            // What all accounts have put on the label, less their blocks' surplus.
    struct slices slices;
    VECTOR(struct row *) changed_rows; // Each holds a reference.
};

// Whether there is room for these amounts in all sums. If not, the event was damaged.
static inline bool heaps_admit(struct heaps *heaps, double bytes, double calls) {
    const double most_at_once = 0x1p55, most = (double)SINK_MAX_TOTAL / 4;
    bool fits = bytes < most_at_once && (double)heaps->admitted[BYTES] + bytes < most &&
                calls < most_at_once && (double)heaps->admitted[CALLS] + calls < most;
    if (fits) heaps->admitted[BYTES] += (int64_t)bytes, heaps->admitted[CALLS] += (int64_t)calls;
    notes_count(&heaps->context->model->notes, &note_damaged, !fits);
    return fits;
}

#endif
