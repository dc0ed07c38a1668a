// Where locks were initialised. A lock may lose its entry to a later one.
#ifndef TICKPROF_COMPANIONS_WAITS_ORIGINS_H
#define TICKPROF_COMPANIONS_WAITS_ORIGINS_H

#include <stdint.h>

// A return address, or zero.
uintptr_t origin_of(uintptr_t object);

#endif
