// Finds code that was moved (moved_code.h) before the runner knew of its module, as before an attach.
#ifndef TICKPROF_RESOLVER_MOVED_SEARCH_H
#define TICKPROF_RESOLVER_MOVED_SEARCH_H

#include "resolver/state.h"

// Searches once for each program, when a sample first meets code that no file describes. True where that has
// changed the address space.
bool moved_search(struct resolver *resolver, struct program_code *code, const struct unwound_stack *native,
                  uint64_t time_ns);

#endif
