// Picks the sources of a run from sources/list.h.
#ifndef TICKPROF_SESSION_SOURCE_CHOICE_H
#define TICKPROF_SESSION_SOURCE_CHOICE_H

#include "sources/source.h"

// Fills the set, which is the caller's to free even after a failure. Call it before any thread has started.
bool source_choice_make(const struct source_request *request, source_set *chosen, struct error *error);

#endif
