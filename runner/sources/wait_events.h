// The details of the events about waits (wire/waits.h). A sample of the wait metric has a wire_wait_sum as
// its detail, and so has an EVENT_WAIT_SUM.
#ifndef TICKPROF_SOURCES_WAIT_EVENTS_H
#define TICKPROF_SOURCES_WAIT_EVENTS_H

#include "wire/waits.h"

// EVENT_WAIT_STATE: a thread's slot in the table of waits has changed. Its process may be gone by then.
struct wait_state_event {
    struct wire_wait_head head;
    size_t sum_count;
    struct wire_wait_sum sums[]; // Those that are in use.
};

// EVENT_LOCK_NAME
struct lock_name_event {
    uint64_t object;
    char name[WIRE_MAX_NAME], type[sizeof((struct wire_lock_name *)NULL)->type];
};

#endif
