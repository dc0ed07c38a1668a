// Completes a read or write that a stop, or a tick, has cut short. The program gets the whole count, as it
// would have without us.
#ifndef TICKPROF_PLACED_TRANSFER_H
#define TICKPROF_PLACED_TRANSFER_H

#include "base/thread_lookup.h"

#include <ucontext.h>

// For a context at the return from that call. Does nothing where a short count is the call's own doing.
void transfer_complete(struct placed_thread *own, ucontext_t *context, long number);

void transfer_free_memory(struct placed_thread *placed);

#endif
