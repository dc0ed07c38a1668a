// Time belongs to the name that its thread had then. So a report gives a thread one more row for each of its
// former names, with the same ids and lifetime.
#ifndef TICKPROF_QUERY_FORMER_NAMES_H
#define TICKPROF_QUERY_FORMER_NAMES_H

#include "base/map.h"
#include "store/profile.h"

// Starts zeroed.
struct former_names {
    VECTOR(struct named_period) periods; // Of the file at hand, by thread and time.
    size_t names_seen, spans_seen;
};

struct named_period {
    uint32_t thread_id, row_id;
    int64_t until_ns;
};

// Once a file's tables are in the profile: adds the rows, and moves its spans to them.
void former_names_take_new(struct former_names *names, struct profile *profile);

// The row for a thread of that file at a time.
uint32_t former_names_row_at(const struct former_names *names, uint32_t thread_id, int64_t time_ns);

void former_names_free(struct former_names *names);

#endif
