// Tells the runner what code is mapped. All of it keeps errno.
//
// dlopen returns straight to its caller, so a new library is announced at the thread's next dlopen, dlsym,
// dlclose, or, if it is the only thread, fork, exec or exit. Until then the runner finds it in /proc.
#ifndef TICKPROF_CODE_MODULES_H
#define TICKPROF_CODE_MODULES_H

#include "base/state.h"

// `executable` must last.
void modules_start(const char *executable);

// Sends what the loader has loaded and unloaded since the last time. Takes the loader's lock.
void modules_send(void);

// The same, only if this thread has called dlopen since.
void modules_send_if_stale(void);

// The same, for calls in which libc never waits for that lock: only if no other thread can have it.
void modules_send_if_alone(void);

// Sends the modules beside one that dlmopen has loaded, though never their ends. Takes the loader's lock.
void modules_send_namespace(void *handle);

// `path` is empty for WIRE_CODE_ANONYMOUS. `code` gives the fields after the header.
void modules_send_code(const struct wire_code *code, const char *path);
void modules_send_removal(struct range range);

// These keep the loader's lock from being lost in a fork.
void modules_before_fork(void);
void modules_after_fork_in_parent(void);
void modules_after_fork_in_child(void);
void modules_before_new_thread(void);

#endif
