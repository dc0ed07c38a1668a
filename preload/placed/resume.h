// Lets a visiting thread go on as if it had never been stopped.
#ifndef TICKPROF_PLACED_RESUME_H
#define TICKPROF_PLACED_RESUME_H

#include "base/thread_lookup.h"

// Changes the visit's registers as the kernel would have after the stop, and completes a call that the stop
// has cut short. `own` may be NULL.
void resume_prepare(struct wire_visit *visit, struct placed_thread *own);

#endif
