// Keeps the tick's handler installed and a relay in front of the program's handlers, while the program sees
// and gets the actions that it asked for. With every signal blocked.
#ifndef TICKPROF_PLACED_ACTIONS_H
#define TICKPROF_PLACED_ACTIONS_H

#include "signals/program_action.h"

// False where the tick's signal cannot be had.
bool placed_actions_start(signal_handler *on_tick_signal);

// Once rt_sigaction has its hook.
void placed_actions_relay(void);

// Gives the program its own back. No timer may be left.
void placed_actions_end(void);

// rt_sigaction, as the program should see it. Both pointers are good or NULL.
long placed_actions_change(int signal, const struct kernel_action *action, struct kernel_action *old);

// For a signal with the tick's number that is no tick, and so libc's.
void placed_actions_pass_on(int signal, siginfo_t *info, void *context);

#endif
