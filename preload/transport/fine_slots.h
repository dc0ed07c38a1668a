// This process's slots in the table of fine clocks (wire/fine.h). Safe on any thread and in handlers. A wait
// is bounded, and ends soon where the runner is stopped.
#ifndef TICKPROF_TRANSPORT_FINE_SLOTS_H
#define TICKPROF_TRANSPORT_FINE_SLOTS_H

#include "base/state.h"

enum { FINE_SLOTS_EVERY_THREAD = 0 }; // In place of a tid.
enum { FINE_SLOTS_ESCORT = 0 };       // In place of a period.

// False as long as no thread of the pool has had one.
bool fine_slots_are_in_use(void);

// A `hint` is where a thread's slot was last seen. Any value will do.

void fine_slots_ask(int tid, uint32_t period_ns, uint16_t *hint);

// Waits for the runner's answer. Returns whether the clock runs.
bool fine_slots_await_open(int tid, uint16_t hint);

struct fine_signal {
    uint32_t period_ns; // Zero where the thread has no slot.
    bool is_staggered;
    uint32_t gap_ns; // Then the wall time since the last signal, modulo 2^32.
};

// Counts one signal of the clock.
struct fine_signal fine_slots_take_signal(int tid, uint16_t *hint, bool is_escort);

// Says that no signal of the clock is on its way, whatever the counts show.
void fine_slots_report_silence(int tid, uint16_t hint);

// Returns whether there was a slot.
bool fine_slots_give_up(int tid);

// Returns whether those clocks are closed.
bool fine_slots_await_closed(int tid);

// Both, for every thread, before a change that the runner must judge anew. The generation then tells the
// threads to ask again.
void fine_slots_start_over(void);
uint8_t fine_slots_generation(void);

// Whether a clock may still signal this process, though the pool is gone or its runner dead.
bool fine_slots_may_linger(void);

#endif
