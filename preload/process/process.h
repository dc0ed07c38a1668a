// Tells the runner of this process's life, and of its children's. All of it is async-signal-safe and keeps
// errno.
#ifndef TICKPROF_PROCESS_PROCESS_H
#define TICKPROF_PROCESS_PROCESS_H

#include "base/state.h"

#include <sys/resource.h>

void process_send_begin(const char *path, char *const *arguments);

uint64_t process_new_id(void);

// `ticket` names the process that is about to run the program; `pid` is zero if it does not exist yet.
void process_send_exec(const struct wire_ticket *ticket, int pid, enum wire_verdict verdict, const char *path,
                       char *const *arguments);
void process_send_exec_failed(uint64_t process_id);

// `pid` is negative if no child came of it.
void process_send_child(uint64_t child_id, long pid);

// Before a fork. Returns the child's id, which the child passes to the second; or zero for none.
uint64_t process_send_fork(void);
void process_send_begin_forked(uint64_t id);

void process_send_exit(int code);

// Ignores a child that has only stopped or continued. `usage` may be NULL.
void process_send_reaped(int pid, int wait_status, const struct rusage *usage);
void process_send_waited(const siginfo_t *info, const struct rusage *usage); // With the result of waitid.

#endif
