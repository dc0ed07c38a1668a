// A seccomp filter that the runner has inherited cannot be read, and may kill for a call.
#ifndef TICKPROF_OS_SECCOMP_H
#define TICKPROF_OS_SECCOMP_H

#include <stdbool.h>

// Whether that system call gets through to the kernel. Under a filter, a child makes it with arguments of
// zero, for which the kernel must fail with one of the two errnos. Any thread may call it.
bool seccomp_allows(long number, int kernels_errno, int other_errno);

#endif
