// Follows children that are started and awaited by bare system calls. These use little of the caller's stack.
#ifndef TICKPROF_SITES_CHILDREN_H
#define TICKPROF_SITES_CHILDREN_H

#include "arch/site_stub.h"

#define SITE_CHILDREN_CALLS SYS_execve, SYS_execveat, SYS_wait4, SYS_waitid

// For those calls. Any other goes on.
site_handler site_children_on_call;

#endif
