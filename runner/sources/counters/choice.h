// Which counters a run gets: those that it asks for, as far as the machine allows.
#ifndef TICKPROF_SOURCES_COUNTERS_CHOICE_H
#define TICKPROF_SOURCES_COUNTERS_CHOICE_H

#include "domain/counter.h"
#include "os/perf.h"
#include "sources/source.h"

// For an event that only counts, and is not inherited.
struct perf_event_attr choice_attributes(const struct counter *counter);

// Tries the counter on the runner itself. Sets `is_user_only` where the kernel's part is forbidden. The cause
// follows a colon, and may be NULL.
bool choice_try(struct counter *counter, struct error *cause);

// Fills an empty list. Fails, with the cause and the nearest thing that works, unless the machine allows all
// that is named, and what an analysis cannot do without.
bool choice_make(const struct source_request *request, struct counter_list *list, struct error *error);

#endif
