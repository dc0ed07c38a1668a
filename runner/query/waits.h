// What a report keeps of waits beside their values, whichever metric it sums.
#ifndef TICKPROF_QUERY_WAITS_H
#define TICKPROF_QUERY_WAITS_H

#include "base/map.h"
#include "query/report.h"

// The wait's own kind, or WAIT_RUNTIME_LOCK. `known` starts empty, and remembers the answer for each stack.
enum wait_kind waits_kind_of(const struct report *report, struct map *known, const struct sample_row *sample);

void waits_add_to_totals(struct wait_totals *totals, const struct sample_row *sample);
void waits_add_state(struct report *report, const struct sample_row *sample);

// Whether every run observed them.
bool waits_are_known(const struct report *report);

const char *waits_kind_name(enum wait_kind kind);

#endif
