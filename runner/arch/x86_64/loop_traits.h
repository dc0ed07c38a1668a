// What the innermost loop around an instruction shows of the addresses that it uses. The loop is read in the
// order of its code, whatever its branches do.
#ifndef TICKPROF_ARCH_X86_64_LOOP_TRAITS_H
#define TICKPROF_ARCH_X86_64_LOOP_TRAITS_H

#include "arch/x86_64/function_flow.h"

// All are false outside a loop, and in a very long one.
struct loop_traits {
    bool is_strided; // The address follows from a counter, so the CPU can load far ahead.
    bool is_chase;   // What it loads is the pointer for its next turn.
    bool computes;   // Most of the loop's work is arithmetic.
};

// For an instruction that uses memory.
struct loop_traits loop_traits_find(const struct function_flow *flow, uint32_t index);

// A short loop without branches or calls, which does little else than read and write data. The CPU runs far
// ahead in it, so a tick lands on any of its instructions.
struct loop_stream {
    const struct flow_jump *loop; // NULL for any other code.
    uint32_t next_access;         // The first from the given instruction on that uses data.
    bool has_frame_pointer;       // The loop leaves rbp alone.
};

struct loop_stream loop_stream_find(const struct function_flow *flow, uint32_t index);

#endif
