// Copies an interrupted thread's registers and stack into the pool.
#ifndef TICKPROF_HANDLER_SAMPLE_H
#define TICKPROF_HANDLER_SAMPLE_H

#include "annotation_host.h"
#include "handler/state.h"

#include <ucontext.h>

// Makes no system call on the thread's own stack with room to spare, except as pace.h says.
void sample_send_tick(const siginfo_t *info, const ucontext_t *context);

void sample_send_crash(const siginfo_t *info, const ucontext_t *context);

// The stack of a wait. With every signal blocked, as in the handler. False where there is no room.
bool sample_send_wait(const struct wire_wait_sum *sum, const ucontext_t *context);

// In place of a sample during a pause, so that the runner can leave this time out of the accounts.
void sample_skip(const siginfo_t *info);

// From now on each sample carries the open tasks.
void sample_set_task_lister(task_lister *lister);

#endif
