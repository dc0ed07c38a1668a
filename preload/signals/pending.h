// Signals that wait in the kernel: keeps our ticks apart from the program's SIGPROF.
#ifndef TICKPROF_SIGNALS_PENDING_H
#define TICKPROF_SIGNALS_PENDING_H

#include "base/state.h"

// Makes a signal that has been taken pending again, for the calling thread or for the process.
void pending_send_again(const siginfo_t *info, bool to_thread);

// A tick that is pending would swallow the program's signal, or be taken for it. With SIGPROF really blocked.
void pending_drop_tick(void);

// An exec removes the fine clock, but keeps a signal of it that is blocked, which would kill the new program.
// Call this under that program's mask. After true, ask for the clock again if the exec fails.
bool pending_stop_fine_clock_for_exec(void);

// The set of pending signals, without a tick of ours.
uint64_t pending_hide_tick(uint64_t pending);

#endif
