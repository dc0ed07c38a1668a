// What ticks have seen of one thread. Older samples are thinned out, so its size is bounded.
#ifndef TICKPROF_METRICS_STEP_HISTORY_H
#define TICKPROF_METRICS_STEP_HISTORY_H

#include "metrics/ops.h"
#include "metrics/step/looker.h"
#include "metrics/step/rhythm.h"

// A zeroed one is empty.
struct history {
    VECTOR(struct past_sample {
        uint64_t time_ns;
        stack_handle callers;
        symbol leaf;        // Near addresses share one.
        uint16_t intervals; // That it stands for. A system call counts as one, however long.
    })
    samples;
    struct stack_parts stack; // Where the last sample had its frames.
    struct image *image;      // That of its leaf, or NULL...
    uint64_t address;         // ...and the address there.
};

void history_free(struct history *history);
void history_add(struct history *history, const struct arriving_sample *arriving,
                 const struct metric_context *context);

size_t history_count_since(const struct history *history, uint64_t since_ns);

// Whether nearly all samples since that time are in one loop that reads the CPU's cycle counter. If that
// paces it, its parts may differ in nothing but registers, which no look can see.
bool history_spins_on_cycles(const struct history *history, uint64_t since_ns);

// A lump is a sample that stands for several intervals.
struct lumpiness {
    size_t intervals, count; // So many lumps of at least that size...
    double share;            // ...have that share of the weight.
};

// Of the samples since that time.
bool history_is_lumpy(const struct history *history, uint64_t since_ns, struct lumpiness least);

// Of the samples since that time.
struct rhythm history_find_rhythm(const struct history *history, uint64_t since_ns, const struct run *run);

// The time of the last sample that belongs to other work than that since `recent_ns`. Zero if there is none.
uint64_t history_last_change_ns(const struct history *history, uint64_t recent_ns);

#endif
