// Every libc way to block a signal. signals/mask.h explains the translation.
#ifndef TICKPROF_HOOKS_SIGNAL_MASK_H
#define TICKPROF_HOOKS_SIGNAL_MASK_H

#include <signal.h>

// Returns an errno, as pthread_sigmask does.
int hooks_change_mask(int how, const sigset_t *set, sigset_t *old);

#endif
