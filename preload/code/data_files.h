// Tells the runner of the files that the program maps as data, under the memory analyses. The runner would
// find them in /proc too, but only those that last until it looks. Lock-free, and keeps errno.
#ifndef TICKPROF_CODE_DATA_FILES_H
#define TICKPROF_CODE_DATA_FILES_H

#include "base/state.h"

static inline bool data_files_are_wanted(void) { return *self.settings.companions[WIRE_COMPANION_heap]; }

// After such a mapping is made.
void data_files_add(struct range range, int descriptor);

// Before any memory is unmapped or mapped over.
void data_files_remove(struct range range);

#endif
