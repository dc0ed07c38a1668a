// From a thread's registers and copied stack to the code addresses of its callers. Trusts none of its input.
#ifndef TICKPROF_CODE_UNWIND_UNWIND_H
#define TICKPROF_CODE_UNWIND_UNWIND_H

#include "base/vector.h"
#include "code/image/address_space.h"
#include "common/arch/cpu.h"

struct stack_window {
    uint64_t address, size;
    const uint8_t *bytes;
};

struct snapshot {
    uint64_t time_ns;
    const uint64_t *registers; // ARCH_REGISTER_COUNT of them.
    const struct stack_window *windows;
    size_t window_count;
    bool is_timed; // Then a signal handler that has not run yet is left out: it used none of the time.
};

struct unwound_frame {
    const struct mapping *mapping; // NULL where the address is in no known code.
    // In the process, and inside the instruction: the exact pc, or a return address less one.
    uint64_t address;
    uint64_t stack_pointer;
    bool is_signal_frame;
    bool is_guessed;        // A guess between the leaf and this frame may have skipped a caller.
    uint64_t frame_pointer; // Only in code that no file backs; zero where unknown.
};

// Whether an interrupted frame is at its function's first instruction. `if_unknown` is for code without
// unwind data.
bool unwound_frame_is_at_entry(const struct unwound_frame *frame, bool if_unknown);

enum unwind_end {
    UNWIND_COMPLETE,     // Reached the entry point of the thread or coroutine.
    UNWIND_STACK_CUT,    // Needed stack bytes that were not copied.
    UNWIND_UNKNOWN_CODE, // Stopped at an address in no known mapping.
    UNWIND_NO_RULE,      // Stopped in code without unwind data, and found no other way past it.
    UNWIND_TOO_DEEP,
    UNWIND_GUESSED, // Reached the entry point, but by a guess that may have skipped a caller.
};

struct unwound_stack {
    VECTOR(struct unwound_frame) frames; // Leaf first; at least the leaf.
    enum unwind_end end;
    uint64_t missing_address; // For UNWIND_STACK_CUT: the first stack address that was needed.
    bool met_unknown_code;    // Anywhere, even if frame pointers led past it.
};

struct unwinder;

struct unwinder *unwinder_create(void);
void unwinder_free(struct unwinder *unwinder);

// Slower: libunwind steps every frame that has unwind data. Tests hold the plain rules (rule.h) against it.
struct unwinder *unwinder_create_libunwind_only(void);

// The result lasts until the next call, or until the space changes.
const struct unwound_stack *unwinder_walk(struct unwinder *unwinder, const struct address_space *space,
                                          const struct snapshot *snapshot);

#endif
