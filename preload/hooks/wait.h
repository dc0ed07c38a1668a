// The wait family: the only calls that tell how a child ended, and all the CPU time that it used.
#ifndef TICKPROF_HOOKS_WAIT_H
#define TICKPROF_HOOKS_WAIT_H

#include <sys/resource.h>
#include <sys/types.h>

pid_t hooks_wait4(pid_t pid, int *status, int options, struct rusage *usage);

#endif
