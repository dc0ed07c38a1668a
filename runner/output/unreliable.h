// How views and exports say that shares are unreliable: see query/in_step.h.
#ifndef TICKPROF_OUTPUT_UNRELIABLE_H
#define TICKPROF_OUTPUT_UNRELIABLE_H

#include "output/request.h"

#define UNRELIABLE_LABEL "[unreliable shares: in step with the tick]" // After a thread's name.

// With the way out.
const char *unreliable_cause(const struct report *report);

// How much of the selection it concerns, and the cause; or NULL for none. The caller frees it.
char *unreliable_warning(const struct report *report);

// Gives a table that warning, and in CSV and JSON a last column that flags its rows.
void unreliable_add_to_table(struct table *table, const struct report *report);

// A line for the summary's head. Where the run's notes follow, it leaves the cause to them.
void unreliable_print_line(const struct report *report, bool notes_follow, const struct page *page);

// Whether a stretch of the timeline has such samples.
bool unreliable_is_among(const struct report *report, const struct timed_sample *first,
                         const struct timed_sample *end);

// Whether rows by these keys are right all the same, since each has all the time of its threads.
bool unreliable_spares(const struct request *request, unsigned keys);

#endif
