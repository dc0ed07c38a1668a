// The libraries that lie beside this one, and are loaded only where they are needed.
#ifndef TICKPROF_HOST_COMPANION_H
#define TICKPROF_HOST_COMPANION_H

#include "host.h"

// As `find_companion` and `load_companion` in host.h.
bool companion_find(const char *file_name, char path[HOST_MAX_PATH]);
void *companion_load(const char *file_name, const char *symbol);

#endif
