// A traced exec gains no privilege. Nothing shows that a running thread is about to make one, so a stop can
// fall into it. The program is then started once more, untraced, before its first instruction.
#ifndef TICKPROF_SOURCES_PTRACE_PRIVILEGE_H
#define TICKPROF_SOURCES_PTRACE_PRIVILEGE_H

#include "sources/ptrace/hold.h"

// Whether the program that the thread has just begun should have gained any.
bool privilege_was_lost(pid_t tid);

// At the exit of that exec. Detach next.
void privilege_repeat_exec(struct hold *hold, const struct survey *survey);

#endif
