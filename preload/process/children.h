// The one way in which the hooks of libc's functions start a program: by exec, or in a new process.
#ifndef TICKPROF_PROCESS_CHILDREN_H
#define TICKPROF_PROCESS_CHILDREN_H

#include "process/launch.h"

// As launch_program. It fills in the target's `search_path`.
int children_launch(struct launch *launch);

#endif
