// When collection was paused. Which samples are skipped, the processes decide themselves.
#ifndef TICKPROF_MODEL_PAUSES_H
#define TICKPROF_MODEL_PAUSES_H

#include "base/vector.h"

#include <stdbool.h>
#include <stdint.h>

struct pause_reading {
    bool is_paused;
    uint64_t time_ns;
    uint64_t paused_ns; // The sum of all pauses until then.
};

// A zeroed one has never been paused.
struct pauses {
    struct pause_reading last_switch;
    bool keeps_history; // Set it before the first switch.
    VECTOR(struct pause_reading) history;
};

void pauses_free(struct pauses *pauses);

// From paused to collecting, or back.
void pauses_toggle(struct pauses *pauses, uint64_t now_ns);

// A time before the last switch needs the history.
struct pause_reading pauses_read(const struct pauses *pauses, uint64_t time_ns);

// The part of the time between two readings that was paused, 0 to 1.
double pauses_share(struct pause_reading earlier, struct pause_reading later);

static inline double pauses_share_between(const struct pauses *pauses, uint64_t start_ns, uint64_t end_ns) {
    return pauses_share(pauses_read(pauses, start_ns), pauses_read(pauses, end_ns));
}

#endif
