// A perf event that sends a signal to the thread that it counts. That thread holds no descriptor.
#ifndef TICKPROF_OS_PERF_SIGNAL_H
#define TICKPROF_OS_PERF_SIGNAL_H

#include "os/perf.h"

// The event begins disabled, sees user code alone, so that its signal interrupts no call, and ends at an
// exec. Its signals have `label` as their si_fd, by which the handler tells events apart. No other thread
// may share the caller's descriptors. -1 with errno set on failure; EINVAL before Linux 5.13.
int perf_signal_open(struct perf_event_attr *attributes, pid_t tid, int signal, int label);

#endif
