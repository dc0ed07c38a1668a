// Turns a record that a profiled process has sent (wire/records.h) into an event. No other code reads one.
#ifndef TICKPROF_SOURCES_DECODE_H
#define TICKPROF_SOURCES_DECODE_H

#include "sources/batch.h"

// `record` is aligned, has `size` bytes, and is out of the process's reach. False unless its checksum is
// right, and every size, range, string and enumeration in it is within bounds. The event points into the
// record and into the batch's memory, but is not added to the batch.
bool decode_record(const struct wire_record *record, size_t size, struct batch *batch, struct event *event);

#endif
