// The stub of signals/shield.h.
#ifndef TICKPROF_ARCH_SHIELD_STUB_H
#define TICKPROF_ARCH_SHIELD_STUB_H

#include "arch/thunk_code.h"
#include "arch/unwinding.h"

enum { SHIELD_DOWN, SHIELD_BLOCKS, SHIELD_PAUSES };

struct shield {
    uint8_t kind, outer; // The second is that of a call which a signal handler has interrupted.
};

// The record's two functions. `arguments` has the call's first six.
typedef struct shield shield_stub_before(const struct thunk *record, const long *arguments);
typedef void shield_stub_after(struct shield raised);

// Calls `before`, the target with up to seven integer arguments, and `after`. If the shield is SHIELD_BLOCKS,
// it unblocks SIGPROF itself, so that the tick that has waited finds a frame of known shape.
__attribute__((visibility("hidden"))) void shield_stub(void);
extern __attribute__((visibility("hidden"))) stub_personality shield_stub_personality;

// Makes a sample from that point look as if it had been taken in the target.
void shield_stub_correct_registers(uint64_t *registers);

// Blocks SIGPROF, and returns the mask from before.
__attribute__((visibility("hidden"))) uint64_t shield_stub_block(void);

#endif
