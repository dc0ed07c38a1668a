// Holds each thread's estimates to its exact totals. What they cannot explain goes on LABEL_UNSAMPLED.
//
// At most a few hundred estimates of a thread are open to scaling, which bounds the memory and the rows
// to put again. With fewer, a site's weight would follow what the thread happened to allocate around it.
#ifndef TICKPROF_METRICS_HEAP_TOTALS_H
#define TICKPROF_METRICS_HEAP_TOTALS_H

#include "metrics/heap/state.h"
#include "sources/heap_events.h"

// Of the event's thread, which may have ended a moment ago. NULL only without a sender.
struct account *totals_account_of(struct heaps *heaps, struct program *sender, const struct event *event);

// After block_create.
void totals_on_block(struct heaps *heaps, struct account *account);

void totals_add(struct heaps *heaps, struct account *account, const struct heap_totals_event *totals);
void totals_on_thread_end(struct heaps *heaps, struct thread *thread);

// Scales those that have changed, as far as a budget goes. The others have their turn next time.
void totals_scale_some(struct heaps *heaps);

// Closes those of threads that ended a while ago, or all.
void totals_close_old(struct heaps *heaps);
void totals_close_all(struct heaps *heaps);

#endif
