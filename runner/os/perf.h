// perf_event_open, and why a machine refuses it.
#ifndef TICKPROF_OS_PERF_H
#define TICKPROF_OS_PERF_H

#include "base/error.h"

#include <linux/perf_event.h>
#include <sys/types.h>

// The system call, with the attributes' size filled in and a close-on-exec descriptor. -1 with errno set on
// failure, also where a seccomp filter would kill for the call. Any thread may call it.
int perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu, int group, unsigned long flags);

// Why perf_open has failed with that errno for those attributes, in words that follow a colon.
// `is_for_others` where the target was a whole CPU or a cgroup. Returns false.
bool perf_explain(int number, const struct perf_event_attr *attributes, bool is_for_others,
                  struct error *cause);

// The most samples a second that the kernel gives an event at present.
long perf_max_frequency(void);

#endif
