// The heap's metrics by allocation site: a line of the program's own, in one program.
#ifndef TICKPROF_QUERY_HEAP_SITES_H
#define TICKPROF_QUERY_HEAP_SITES_H

#include "query/keys.h"

// What a site is asked about. The metric `leaked` is the sum of the second, the third and
// `runtime_bytes`.
enum heap_topic {
    TOPIC_PEAK,
    TOPIC_NEVER_FREED,
    TOPIC_STILL_LIVE,
    TOPIC_ALLOCATED,
    TOPIC_TEMPORARY,
    TOPIC_COUNT
};

// Temporary blocks have only a number.
struct heap_sum {
    struct amount bytes, blocks;
};

struct heap_site {
    struct subject subject;
    struct heap_sum sums[TOPIC_COUNT];
};

// Whether a process had its chance to free all that it held, and if not, why.
enum heap_fate { FATE_EXITED, FATE_KILLED, FATE_RUNNING, FATE_COUNT };

struct heap_sites {
    VECTOR(struct heap_site) list;
    uint32_t *of_buckets; // By index of the heap's bucket, that of its site. Not for those that are left out.
    bool *is_runtimes;    // By the same index: see runtime_blocks.h.
    int64_t runtime_bytes; // What those have left in processes that exited. It is in no topic.
    struct heap_sum totals[TOPIC_COUNT];
    bool has_fate[FATE_COUNT]; // Among the processes that have allocated.
    bool has_several_programs;
};

// `keys` are those of context that tell sites apart.
struct heap_sites heap_sites_build(const struct report *report, unsigned keys);
void heap_sites_free(struct heap_sites *sites);

// At the end of the report's period.
enum heap_fate heap_fate_of(const struct report *report, const struct process_row *process);

// The amount that a topic ranks its sites by.
static inline struct amount heap_measure_of(const struct heap_sum *sums, enum heap_topic topic) {
    return topic == TOPIC_TEMPORARY ? sums[topic].blocks : sums[topic].bytes;
}

// NULL where no site has any. Labels do not count.
const struct heap_site *heap_sites_find_largest(const struct report *report, const struct heap_sites *sites,
                                                enum heap_topic topic);

#endif
