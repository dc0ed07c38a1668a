// One run, from the launch of the program to the finished profile.
#ifndef TICKPROF_SESSION_SESSION_H
#define TICKPROF_SESSION_SESSION_H

#include "base/error.h"
#include "session/options.h"

#include <stdint.h>

// The period of the kernel's tick, on which alone CPU timers fire.
int64_t session_tick_ns(void);

// The nearest whole number of ticks. Zero asks for the default.
int64_t session_interval_ns(double requested_ms);

// False if the program was not started. Once a process: it takes over the signals and standard descriptors.
bool session_run(const struct session_options *options, struct session_result *result, struct error *error);

#endif
