// All metrics of the heap side by side, from the one reading of a report's files.
#ifndef TICKPROF_QUERY_HEAP_USE_H
#define TICKPROF_QUERY_HEAP_USE_H

#include "base/map.h"
#include "query/amount.h"
#include "store/profile.h"

enum heap_value {
    HEAP_LEAKED, // The stored levels, at the end of the report's period.
    HEAP_LEAKED_BLOCKS,
    HEAP_RESIDENT,
    HEAP_LEVEL_COUNT,
    HEAP_ALLOCATED = HEAP_LEVEL_COUNT, // The sums, within the period.
    HEAP_ALLOCATIONS,
    HEAP_TEMPORARY,
    HEAP_PEAK, // The first two, of live processes, at their run's peak.
    HEAP_PEAK_BLOCKS,
    HEAP_PEAK_RESIDENT, // At a peak of its own.
    HEAP_VALUE_COUNT    // Also stands for any other metric.
};

// Of one thread, stack and scope.
struct heap_bucket {
    uint32_t thread_id, stack_id, scope_id;
    bool is_left_out;         // By any filter. Whoever sums buckets skips these.
    bool is_of_other_process; // By a filter of processes, commands or ranks. Then it has no part in the peak.
    struct amount amounts[HEAP_VALUE_COUNT];
};

struct heap_change {
    int64_t time_ns;
    struct amount amount;
    uint32_t bucket; // An index.
};

// The first time in the period at which the selected processes of a run held most.
struct heap_peak {
    int64_t time_ns, bytes;
};
typedef VECTOR(struct heap_peak) heap_peak_list; // By index of run.

struct heap_use {
    VECTOR(struct heap_bucket) buckets;
    VECTOR(struct heap_change) changes[HEAP_LEVEL_COUNT]; // By time, from the start to the period's end.
    struct amount totals[HEAP_VALUE_COUNT];               // Of the buckets that are not left out.
    heap_peak_list peaks, resident_peaks;
    struct map indexes; // Of the buckets, plus one.
};

// The value that a stored metric goes to.
enum heap_value heap_value_of(const struct metric *metric);

// Whether every run has the heap's metrics.
bool heap_is_known(const struct profile *profile);

// Whether a run had memory that the hooks could not see. Then nothing may suggest that it has no leaks.
bool heap_note_is_of_unseen(const struct note_row *note);
bool heap_has_unseen(const struct profile *profile);

// Whether that was so for all that these runs have allocated.
bool heap_is_wholly_unseen(const struct profile *profile, uint32_t first_run_id, uint32_t last_run_id);

// Its samples are the blocks that were kept.
static inline struct amount heap_amount_of(const struct sample_row *sample) {
    return (struct amount){.value = sample->value, .samples = sample->count, .variance = sample->squares};
}

void heap_use_add(struct heap_use *heap, enum heap_value value, const struct sample_row *sample);
void heap_use_free(struct heap_use *heap);

#endif
