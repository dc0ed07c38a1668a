// Keeps a program's address space up to date.
//
// The preload announces code at the next safe point, and always before it goes away. A sample can so be ahead
// of its code. The resolver then reads /proc/PID/maps, but by that time the address may have been given to
// other code. So the reading, and the samples, wait until the events have caught up with the time of the
// reading.
#ifndef TICKPROF_RESOLVER_MAPPINGS_H
#define TICKPROF_RESOLVER_MAPPINGS_H

#include "resolver/state.h"

void mappings_on_add(struct resolver *resolver, struct program_code *code, struct event *event);
void mappings_on_remove(struct program_code *code, const struct event *event);

void mappings_start_reading(struct resolver *resolver, struct program_code *code);

// Adds what it has shown to the address space if `still_true`, and forgets it. Its samples are the caller's
// job.
void mappings_end_reading(struct program_code *code, bool still_true);

#endif
