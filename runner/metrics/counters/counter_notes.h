// What a profile says of its counters beside their samples: the PMU's figures, and notes.
#ifndef TICKPROF_METRICS_COUNTERS_COUNTER_NOTES_H
#define TICKPROF_METRICS_COUNTERS_COUNTER_NOTES_H

#include "domain/counter.h"
#include "sink/sink.h"
#include "sources/counter_events.h"

struct counter_totals {
    struct counter_total items[COUNTER_MAX];
    bool is_known[COUNTER_MAX];
    int64_t without_language[COUNTER_MAX]; // In Python and Java programs that have ended.
    uint64_t cut_stacks;
};

void counter_notes_put(const struct counter_list *list, const struct counter_totals *totals,
                       struct sink *sink);

#endif
