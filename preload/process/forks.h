// Carries the preload through a fork. All of it is async-signal-safe and keeps errno.
#ifndef TICKPROF_PROCESS_FORKS_H
#define TICKPROF_PROCESS_FORKS_H

// For the constructor: registers with libc for fork, and for exit.
void forks_start(void);

// Around any way to fork. libc's fork() does this by itself, but for naming the child.
void forks_before(void);
void forks_after_in_parent(long pid);
void forks_after_in_child(void);
void forks_name_child(long pid);

#endif
