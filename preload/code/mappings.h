// Tells the runner of code that the program maps by itself, without the loader. Lock-free, and keeps errno.
#ifndef TICKPROF_CODE_MAPPINGS_H
#define TICKPROF_CODE_MAPPINGS_H

#include "base/state.h"

#include <sys/types.h>

// After an executable mapping is made. `descriptor` is negative for one without a file.
void mappings_add(struct range range, int descriptor, off_t offset);

// The runner finds code that is made executable later in /proc, but has to hear of its end.
void mappings_note_executable(struct range range);

// Before any memory is unmapped.
void mappings_remove(struct range range);

#endif
