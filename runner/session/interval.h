// The interval that a run can have on this machine.
#ifndef TICKPROF_SESSION_INTERVAL_H
#define TICKPROF_SESSION_INTERVAL_H

#include "base/error.h"

#include <stdint.h>

// Whole ticks, or less than one where there is a fine clock. Zero asks for the default. `notice` is empty
// unless the user must hear why it is not the one that was asked for.
int64_t interval_choose_ns(double requested_ms, struct error *notice);

#endif
