// Gives the runner the files of libraries that it might not find by name: they may be deleted at once, be
// memfds, or lie in another mount namespace. Keeps errno. Waits briefly if the runner lags.
#ifndef TICKPROF_CODE_HANDOVER_H
#define TICKPROF_CODE_HANDOVER_H

#include <stdbool.h>
#include <stdint.h>

// With dlopen's argument, which may be NULL.
void handover_before_load(const char *path);

// With the name that the loader has for a module. Returns the tag to give when it has been unloaded.
uint64_t handover_after_load(const char *path, bool is_executable);
void handover_after_unload(uint64_t tag);

#endif
