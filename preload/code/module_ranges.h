// The pages that hold loaded modules' code, so that a hook can tell when the program maps other memory over
// them. One thread at a time may change the list, and any may read it meanwhile.
#ifndef TICKPROF_CODE_MODULE_RANGES_H
#define TICKPROF_CODE_MODULE_RANGES_H

#include "base/state.h"

// Beyond some hundreds, modules share one range, which holds what lies between them too and never shrinks.
void module_ranges_add(struct range code);
void module_ranges_remove(struct range code);

// The lowest part of `range` that is in one of them. Empty, at the range's end, if there is none.
struct range module_ranges_first_in(struct range range);

#endif
