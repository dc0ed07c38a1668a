// The parts of decode.h that have files of their own.
#ifndef TICKPROF_SOURCES_DECODERS_H
#define TICKPROF_SOURCES_DECODERS_H

#include "sources/batch.h"

// In nanoseconds over a year: no clock shows more, and sums of such amounts cannot overflow.
#define DECODE_MAX_AMOUNT (UINT64_C(1) << 55)

// Gets a record of at least its form's size, and an event whose head is filled in. False if it is malformed.
typedef bool decoder(const void *record, struct batch *batch, struct event *event);

decoder decode_sample, decode_wait_sum, decode_wait_state, decode_lock_name;

// For the detail of a sample of the wait metric.
bool decode_is_wait_sum(const void *detail);

#endif
