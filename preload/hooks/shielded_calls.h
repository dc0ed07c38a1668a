// The functions of libc that get the shield of signals/shield.h, on kernels that need it.
#ifndef TICKPROF_HOOKS_SHIELDED_CALLS_H
#define TICKPROF_HOOKS_SHIELDED_CALLS_H

// For the constructor: adds them as a layer of binding/redirect.h.
void shielded_calls_add(void);

// What a call of syscall() should jump to, or NULL where it needs no shield. `arguments` has its first four.
void *shielded_calls_for_syscall(long number, const long *arguments);

#endif
