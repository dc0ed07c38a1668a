// What a profile holds of the kernel's perf events.
#ifndef TICKPROF_QUERY_COUNTERS_H
#define TICKPROF_QUERY_COUNTERS_H

#include "query/report.h"

typedef VECTOR(const struct metric *) metric_list;

// The metrics of --event that all runs have, in the order of the first. Free the vector.
metric_list counters_list(const struct profile *profile);

// Whether the PMU was multiplexed for the counter of that name, in any run.
bool counters_is_scaled(const struct profile *profile, const char *name);

// A sentence that says so of the report's metric, for the caller to free; or NULL.
char *counters_scaling_note(const struct report *report);

// Whether any counter leaves out the kernel's part.
bool counters_are_of_user_mode(const struct profile *profile);

#endif
