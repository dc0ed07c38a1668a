// The times of records. They are on the runner's clock and in order, even where this process has only a
// coarse clock or is in a time namespace. Safe wherever pool.h is.
#ifndef TICKPROF_TRANSPORT_RECORD_CLOCK_H
#define TICKPROF_TRANSPORT_RECORD_CLOCK_H

#include "base/state.h"

// The time of a new record, from a thread that has entered the pool.
uint64_t record_clock_stamp(struct wire_pool *pool);

// The time, in order with that of the records so far.
uint64_t record_clock_now_ns(void);

// Call when the process may have entered a time namespace. Its next record does that too.
void record_clock_align(void);

// Call before the program makes the precise clock unsafe to read.
void record_clock_use_coarse(void);

// How long ago the runner last scanned the pool. Zero without a pool.
uint64_t record_clock_runner_silence_ns(void);

#endif
