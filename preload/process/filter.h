// Reads a seccomp filter before the program installs it, so that the library never makes a call that it
// forbids.
#ifndef TICKPROF_PROCESS_FILTER_H
#define TICKPROF_PROCESS_FILTER_H

#include "base/state.h"

#include <linux/filter.h>

// Stays clear of what the filter forbids from now on, even if installing it fails. NULL stands for strict
// mode.
void filter_obey(const struct sock_fprog *filter);

// Reads the time from now on in a way that cannot make a system call, and is coarse.
void filter_avoid_clock_calls(void);

#endif
