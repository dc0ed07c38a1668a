// Picks the sources of a run from sources/list.h, and tells the user where that is not the usual one.
#ifndef TICKPROF_SESSION_SOURCE_CHOICE_H
#define TICKPROF_SESSION_SOURCE_CHOICE_H

#include "session/options.h"
#include "sources/source.h"

// Fills the set, which is the caller's to free even after a failure. Call it before any thread has started.
bool source_choice_make(const struct session_options *options, const struct source_request *request,
                        source_set *chosen, struct error *error);

#endif
