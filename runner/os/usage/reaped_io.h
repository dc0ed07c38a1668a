// The I/O of the children that the runner has waited for. wait does not tell it, and only root may open a
// zombie's /proc/PID/io. But the kernel adds it to the runner's own, in which it is what no thread accounts
// for.
#ifndef TICKPROF_OS_USAGE_REAPED_IO_H
#define TICKPROF_OS_USAGE_REAPED_IO_H

#include "os/usage/counters.h"

// Sets the counters of I/O alone. Threads that have ended count as children, so compare only readings between
// which none did.
struct counters reaped_io_read(void);

#endif
