// The calling thread's slot in the table of waits (wire/waits.h), and when its sums are sent.
#ifndef TICKPROF_COMPANIONS_WAITS_SUMS_H
#define TICKPROF_COMPANIONS_WAITS_SUMS_H

#include "host.h"

void sums_start(const struct host *given);

// NULL before that.
extern __attribute__((visibility("hidden"))) const struct host *host;

// NULL where the thread is not observed. It lasts only until the next call into the program or libc.
struct wire_wait_slot *sums_slot(void);

// Ends a change of the slot.
void sums_commit(struct wire_wait_slot *slot, uint64_t now_ns);

// Sends the stack, as often as a budget allows, in case the wait never ends.
void sums_announce(uint32_t call_site, uint64_t taken_at, uint64_t now_ns);

void sums_add(struct wire_wait_slot *slot, const struct wire_wait_sum *wait);

// For a wait whose stack is not the present one. False where there is no room.
bool sums_send_bare(const struct wire_wait_sum *sum);

void sums_on_thread_end(void);
void sums_on_fork_in_child(void);

#endif
