// Copies a thread's registers and stack into the pool. All of it runs with every signal blocked.
#ifndef TICKPROF_HANDLER_SAMPLE_H
#define TICKPROF_HANDLER_SAMPLE_H

#include "handler/origin.h"
#include "handler/weight.h"
#include "host.h"

#include <ucontext.h>

// Makes no system call on the thread's own stack with room to spare, except as pace.h says.
void sample_send_tick(struct weight weight, const ucontext_t *context);

void sample_send_crash(const siginfo_t *info, const ucontext_t *context);

// For any metric. False where there is no room, which is not counted as a loss.
bool sample_send(const struct sample_origin *origin, enum wire_metric metric, int64_t value,
                 const void *detail, size_t detail_size);

// In place of a sample during a pause, so that the runner can leave this time out of the accounts.
void sample_skip(struct weight weight);

// From now on each sample carries the open tasks.
void sample_set_task_lister(host_task_lister *lister);
void sample_set_tag_reader(host_tag_reader *reader);

#endif
