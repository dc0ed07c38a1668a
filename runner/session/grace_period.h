// How long `tickprof control` waits for a recording that it does not find. After `tickprof record ... &` the
// recording may not have begun, and on a busy machine its process may not even have reached exec.
#ifndef TICKPROF_SESSION_GRACE_PERIOD_H
#define TICKPROF_SESSION_GRACE_PERIOD_H

#include <stdbool.h>
#include <stdint.h>

// It starts zeroed.
struct grace_period {
    uint64_t start_ns, end_ns;
    bool is_over;
};

// Sleeps a little and returns true, for a second, and beyond that while a recording seems to be starting.
bool grace_period_wait(struct grace_period *grace_period);

#endif
