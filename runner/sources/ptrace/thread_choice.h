// Which thread of a running process minds a stop least.
#ifndef TICKPROF_SOURCES_PTRACE_THREAD_CHOICE_H
#define TICKPROF_SOURCES_PTRACE_THREAD_CHOICE_H

#include "os/proc.h"

// Lists those that run the program's code: no zombie, and no worker of io_uring's. Those go to `workers`.
void thread_choice_list(pid_t pid, pid_list *tids, pid_list *workers);

// Zero for an empty list.
pid_t thread_choice_pick(pid_t pid, const pid_list *tids);

#endif
