// What the hook of syscall() shares with the hooks of libc's wrappers. Results and errno are as from libc.
#ifndef TICKPROF_HOOKS_HOOKS_H
#define TICKPROF_HOOKS_HOOKS_H

#include "handler/state.h"
#include "next.h"

#include <sys/resource.h>

int hooks_execve(const char *path, char *const *arguments, char *const *environment);
int hooks_execveat(int directory, const char *path, char *const *arguments, char *const *environment,
                   int flags);
pid_t hooks_wait4(pid_t pid, int *status, int options, struct rusage *usage);

// For mmap, munmap, mremap, mprotect, pkey_mprotect and madvise.
long hooks_memory_syscall(long number, long a, long b, long c, long d, long e, long f);

// Returns an errno, as pthread_sigmask does.
int hooks_change_mask(int how, const sigset_t *set, sigset_t *old);

// Before the program makes these calls.
void hooks_note_signalfd(const void *mask);
void hooks_note_prctl(long option, long first, long second);
void hooks_note_seccomp(long operation, long flags, const void *filter);

// In the child of a fork.
void hooks_reset_shell_state(void);

#endif
