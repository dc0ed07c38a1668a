// How much CPU time a signal of ours stands for.
//
// A tick weighs its intervals, and a signal of the fine clock its period. That clock is silent when it
// expires in the kernel. So on a thread that has one, a tick that finds the kernel weighs what the thread's
// CPU clock shows beyond all weights so far, and any other tick weighs nothing. Only ticks read that clock:
// on a crowded CPU a reading between them can end the thread's turn, and it would then meet no tick at all.
#ifndef TICKPROF_HANDLER_WEIGHT_H
#define TICKPROF_HANDLER_WEIGHT_H

#include "base/state.h"

#include <ucontext.h>

struct weight {
    uint64_t cpu_ns; // Zero where there is to be no sample.
    enum wire_mode mode;
    bool is_fine;
    bool is_own;    // The kernel has spent it on our signals.
    bool is_escort; // Then there is a sample, though it has no time.
};

// Once for each signal, with the registers as the kernel has left them.
struct weight weight_of_signal(const siginfo_t *info, const ucontext_t *context);

// A sample has taken so long. Returns the time of the fine clock's signals that have merged meanwhile, which
// the caller must account for.
uint64_t weight_take_merged(uint64_t cost_ns);

#endif
