// Tells the runner of code that the program maps by itself, without the loader. Lock-free, and keeps errno.
#ifndef TICKPROF_CODE_MAPPINGS_H
#define TICKPROF_CODE_MAPPINGS_H

#include "base/state.h"

#include <sys/types.h>

// After an executable mapping is made. `descriptor` is negative for one without a file.
void mappings_add(struct range range, int descriptor, off_t offset);

// The runner finds code that is made executable later in /proc, but has to hear of its end.
void mappings_note_executable(struct range range);

// Before memory is unmapped, perhaps by the loader.
void mappings_remove(struct range range);

// Before memory is unmapped or mapped over by the program. It may put a module's code back there.
void mappings_replace(struct range range);

#endif
