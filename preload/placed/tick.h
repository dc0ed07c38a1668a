// The placed sampler's signal handler.
#ifndef TICKPROF_PLACED_TICK_H
#define TICKPROF_PLACED_TICK_H

#include "signals/program_action.h"

// It runs with every signal blocked.
signal_handler tick_on_signal;

#endif
