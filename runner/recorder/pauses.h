// When collection was paused. Which samples are skipped, the processes decide themselves.
#ifndef TICKPROF_RECORDER_PAUSES_H
#define TICKPROF_RECORDER_PAUSES_H

#include "recorder/model.h"

// At the time of the event at hand. Does nothing if that is the state already.
void pauses_switch(struct recorder *recorder, bool is_paused);

struct pause_reading pauses_read(const struct recorder *recorder);

// The part of the time since an earlier reading that was paused, 0 to 1.
double pauses_share_since(const struct recorder *recorder, struct pause_reading earlier);

// The same for any period so far. Only in a threading run.
double pauses_share_between(const struct recorder *recorder, uint64_t start_ns, uint64_t end_ns);

#endif
