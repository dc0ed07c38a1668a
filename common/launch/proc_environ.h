// Takes variables out of what the kernel shows as /proc/PID/environ, and as the end of a long process title.
#ifndef TICKPROF_COMMON_LAUNCH_PROC_ENVIRON_H
#define TICKPROF_COMMON_LAUNCH_PROC_ENVIRON_H

#include <stddef.h>

// Zeroes `strings`, the last of those that the kernel put on the stack. Where the kernel lets it, also moves
// the environment's end in front of them, so that not even their NULs show.
void proc_environ_erase(char *const *strings, size_t count);

#endif
