// Writes records into the pool (wire/pool.h), and never waits. Safe wherever pool.h is.
#ifndef TICKPROF_TRANSPORT_RECORD_H
#define TICKPROF_TRANSPORT_RECORD_H

#include "base/state.h"

// Claims a record and fills in its header, for this process and thread. The rest holds garbage.
// NULL if nothing is being collected, or if there is no room, which is counted. Publish what you claim.
void *record_claim(enum wire_type type, size_t size);

// The same, for a caller that will try again with less: a lack of room is not counted.
void *record_try_claim(enum wire_type type, size_t size);

// The same, for what must not crowd out events: it takes only from the first half of their room.
void *record_claim_detail(enum wire_type type, size_t size);

void record_publish(struct wire_record *record);

// Sends a record that is only a header.
void record_send(enum wire_type type);
void record_send_gap(enum wire_gap_cause cause);

// A wire_name, with at most `max_length` bytes of the text. False where there was no room.
bool record_send_name(enum wire_type type, int tid, const char *name, size_t max_length);

// About half of their zone is in use. Only for a thread that is in the pool.
bool record_samples_are_crowded(void);

#endif
