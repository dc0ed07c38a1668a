// The interrupted thread's registers and its signal frame.
#ifndef TICKPROF_ARCH_CONTEXT_H
#define TICKPROF_ARCH_CONTEXT_H

#include "common/arch/select.h"
#include "common/bare/bytes.h"
#include "common/bare/range.h"

#include <ucontext.h>

static inline uintptr_t context_stack_pointer(const ucontext_t *context);
static inline uintptr_t context_frame_pointer(const ucontext_t *context);

// Where the thread was returning from a system call.
static inline long context_call_result(const ucontext_t *context);

// The way into the kernel that the registers show. That is only a hint: an interrupt that has waited for the
// end of a call or a fault leaves the same trace, and on some CPUs so does one in a string instruction.
enum context_entry { CONTEXT_BY_OTHER, CONTEXT_BY_CALL, CONTEXT_BY_FAULT };
static inline enum context_entry context_entry(const ucontext_t *context);

// These fill in ARCH_REGISTER_COUNT registers: those of a context, or those of the caller's own that
// unwinding needs. The second leaves the others as they are.
static inline void context_copy_registers(const ucontext_t *context, uint64_t *registers);
static inline __attribute__((always_inline)) void context_capture_registers(uint64_t *registers);

// The number is as common/arch/cpu.h has it.
static inline void context_set_register(ucontext_t *context, size_t number, uint64_t value);

// Where Go code keeps the address of its goroutine. Other code may have anything there.
static inline uintptr_t context_goroutine(const ucontext_t *context);

// Calls a function on the stack that ends at `top`, which is aligned. Only with every signal blocked: the
// kernel would take the signal stack for unused.
static inline void context_call_on_stack(void *top, void (*function)(void *), void *argument);

// sigaltstack, which the kernel refuses to a caller on the signal stack. Only with every signal blocked.
static inline void context_replace_signal_stack(const stack_t *stack);

// The context of the first frame that the kernel put on a signal stack, whose live part begins at `pointer`;
// or NULL.
static inline const ucontext_t *context_find_first(const stack_t *signal_stack, uintptr_t pointer);

// The room that a frame at the end of a signal stack needs elsewhere.
static inline size_t context_frame_size(const ucontext_t *context);

// Copies such a frame to just below `top`, and returns its context there.
static inline ucontext_t *context_move_frame(ucontext_t *context, uintptr_t top);

// Makes the handler on a frame of the kernel's call `on_return` with its context, just before sigreturn. All
// frames of a process must name the same function.
static inline void context_intercept_return(ucontext_t *context, void (*on_return)(ucontext_t *));

// A handler inherits the CPU's alignment check, which HotSpot switches on for a moment as it starts, and our
// code would die of it. So each of ours begins with the first. The second goes last before a handler of the
// program's, and switches the check on if the context has it.
__attribute__((visibility("hidden"))) void context_stop_alignment_checks(void);
__attribute__((visibility("hidden"))) void context_resume_alignment_checks(const ucontext_t *context);

// Enters a handler on the frame of `context` as the kernel would, having set the mask unless that is NULL.
__attribute__((noreturn, visibility("hidden"))) void
context_enter(int signal, void *info, ucontext_t *context, void *handler, const uint64_t *mask);

// The same with one system call, so that a further signal finds the handler's first instruction and none of
// ours. The program's unwinder knows no code of the placed sampler's. Where sigaltstack is refused, the
// kernel ignores the frame's invalid one. `spare` is NULL, or a frame that is no longer needed, for a kernel
// that cannot return without floating-point registers, such as user-mode Linux.
static inline __attribute__((noreturn)) void context_enter_at_once(int signal, void *info,
                                                                   ucontext_t *context, void *handler,
                                                                   uint64_t mask, ucontext_t *spare);

// It also defines CONTEXT_MIN_SIGNAL_STACK, the size below which the kernel refuses a signal stack.
#include ARCH_HEADER(context)

// Whether the kernel left the interrupted stack for a signal stack to make this frame.
static inline bool context_switched_stacks(const ucontext_t *context) {
    struct range signal_stack = range_of_stack(&context->uc_stack);
    return range_holds(signal_stack, (uintptr_t)context) &&
           !range_holds(signal_stack, context_stack_pointer(context));
}

static inline void *context_moved_info(siginfo_t *info, const ucontext_t *context, const ucontext_t *moved) {
    return (void *)((uintptr_t)info + ((uintptr_t)moved - (uintptr_t)context));
}

#endif
