#include "handler/go_stack.h"

#include "base/state.h"
#include "handler/own_target.h"
#include "signals/relay.h"

enum {
    VDSO_STACK_BYTES = 1024,
    MAX_VDSO_FRAMES = 4,
    MAX_FRAME_BYTES = 1 << 20,
};

static _Atomic bool is_expected;

void go_stack_expect(void) { is_expected = true; }

static uintptr_t next_frame(uintptr_t frame) {
    uintptr_t next;
    return own_target_memory.copy(&own_target_memory, &next, frame, sizeof next) == TARGET_OK ? next : 0;
}

// The vDSO keeps frame pointers, and Go's lead across the change of stacks.
uintptr_t go_stack_find_left(uintptr_t pointer, uintptr_t frame) {
    if (!(is_expected || relay_has_met_go()) || range_holds(thread.coroutine_stack, pointer)) return 0;
    for (int count = 0; frame - pointer < VDSO_STACK_BYTES; count++) {
        if (count == MAX_VDSO_FRAMES) return 0;
        frame = next_frame(frame);
    }
    bool is_frame = frame && next_frame(frame) - frame - 1 < MAX_FRAME_BYTES;
    return is_frame ? frame : 0;
}
