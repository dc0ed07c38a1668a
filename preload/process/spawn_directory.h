// Finds the directory in which posix_spawn will look for a program, after its file actions.
#ifndef TICKPROF_PROCESS_SPAWN_DIRECTORY_H
#define TICKPROF_PROCESS_SPAWN_DIRECTORY_H

#include <spawn.h>

// AT_FDCWD, or a descriptor for the caller to close, or -1 where the directory cannot be told.
int spawn_directory_open(const posix_spawn_file_actions_t *actions);

#endif
