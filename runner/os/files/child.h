// A child process that may get stuck in a file system, where not even SIGKILL ends it.
#ifndef TICKPROF_OS_FILES_CHILD_H
#define TICKPROF_OS_FILES_CHILD_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

// Call first in the child, so that it dies with its parent's thread if it can, and otherwise holds no pipe,
// socket or lock that someone waits for. It keeps only the listed descriptors, of which any may be -1.
// Allocates nothing. Exits if the parent is gone.
void child_detach(pid_t parent, const int *kept, size_t kept_count);

// Waits for a child that is about to end. False if it sleeps instead, or did not exit with zero.
bool child_reap(pid_t child);

#endif
