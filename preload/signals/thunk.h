// Hands out the entry points of arch/thunk_code.h.
#ifndef TICKPROF_SIGNALS_THUNK_H
#define TICKPROF_SIGNALS_THUNK_H

#include "arch/thunk_code.h"

// The code that has this record, for good. NULL once all are taken. Lock-free.
void *thunk_for(struct thunk record);

// The record of such code, or NULL for any other address.
const struct thunk *thunk_record(const void *code);

#endif
