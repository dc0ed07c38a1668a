// Keeps our handlers installed, while the program sees and gets the signal actions that it asked for.
#ifndef TICKPROF_SIGNALS_ACTIONS_H
#define TICKPROF_SIGNALS_ACTIONS_H

#include "signals/program_action.h"

struct actions_handlers {
    signal_handler *on_sigprof, *on_spare_signal, *on_crash;
};

// For the constructor.
void actions_start(const struct actions_handlers *handlers);

// False where libc and the kernel can be left to answer: for the numbers that they refuse or keep.
bool actions_concern(int signal);

// sigaction, as the program should see it.
int actions_change(int signal, const struct sigaction *action, struct sigaction *old);

// The same for the system call, with a signal that concerns us.
int actions_change_raw(int signal, const struct kernel_action *action, struct kernel_action *old);

// Call after libc may have set SIGPROF's action by itself.
void actions_reclaim_sigprof(void);

// Call once rt_sigprocmask is refused, which the relay of some handlers needs.
void actions_wrap_again(void);

// Gives the crash signals their default action back, for good.
void actions_drop_crash_handlers(void);

// If the program believes that it ignores SIGPROF, makes that true for a child to inherit, and returns true.
bool actions_begin_true_ignore(void);
void actions_end_true_ignore(void);

#endif
