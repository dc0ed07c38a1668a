// Makes a system call again that a tick has ended early. This is for calls that no shield can reach, since
// they are inline assembly, and for io_uring, whose waits take ticks on every kernel.
//
// The thread returns from the tick into a stub, which repeats the call with SIGPROF blocked and then goes
// back to the program. A relative timeout starts again, so it is never too short and at most twice as long.
#ifndef TICKPROF_SIGNALS_RESTART_H
#define TICKPROF_SIGNALS_RESTART_H

#include "base/state.h"

#include <ucontext.h>

// Around a tick's sample. The first takes a thread out of the stub, so that the sample shows the program's
// call.
void restart_before_sample(ucontext_t *context);
void restart_after_sample(ucontext_t *context);

// A handler of the program's has interrupted the thread, so its call ends early by right: a tick that comes
// next must leave it so. True where the caller must unblock SIGPROF for the handler.
bool restart_give_way(ucontext_t *context);

#endif
