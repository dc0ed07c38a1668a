// Charges the waiting for a GIL to what ran meanwhile.
//
// Where a thread drops the GIL says little: it is made to, or it has come to some I/O after its real work. So
// the blame piles up, and goes to the next tick that finds a holder with waiters. Only a holder that blocks
// is charged on the spot.
#ifndef TICKPROF_COMPANIONS_WAITS_GIL_HOLDERS_H
#define TICKPROF_COMPANIONS_WAITS_GIL_HOLDERS_H

#include "wire/waits.h"

// The GIL that the calling thread holds, or zero.
uintptr_t gil_holders_held(void);
void gil_holders_set_held(uintptr_t gil);

// In the signal handler.
void gil_holders_after_tick(void);

// For a wait that has just ended. Its `elapsed_ns` is zero unless that kept others from a GIL.
struct wire_wait_sum gil_holders_blame_wait(uint32_t call_site, uint64_t off_cpu_ns, uint64_t now_ns);

void gil_holders_on_fork_in_child(void);

#endif
