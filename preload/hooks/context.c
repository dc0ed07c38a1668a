// Jumps from one stack to another.
#include "arch/context.h"
#include "arch/jump_hook.h"
#include "hooks/hook.h"
#include "signals/mask.h"

enum { MAX_COROUTINE_STACK = 1 << 28 };

// uc_stack means something only in a context that makecontext has seen, whose stack pointer then lies inside
// it.
static void *before_switch(const ucontext_t *target, enum next_index switcher) {
    // A mask that the program wrote into the context reaches the kernel unseen by any other hook.
    if (self.owns_signals &&
        (MASK_OF(&target->uc_sigmask) & (thread.on_spare_signal ? MASK_MARKER : MASK_PROF)) && !thread.parked)
        MASK_OF(&((ucontext_t *)target)->uc_sigmask) = mask_prepare(MASK_OF(&target->uc_sigmask));

    struct range stack = range_of_stack(&target->uc_stack);
    thread.coroutine_stack.end = 0;
    atomic_signal_fence(memory_order_seq_cst);
    thread.coroutine_stack.start = stack.start;
    atomic_signal_fence(memory_order_seq_cst);
    if (stack.start && target->uc_stack.ss_size < MAX_COROUTINE_STACK &&
        range_holds(stack, context_stack_pointer(target)) && !range_overlaps(stack, thread.stack))
        thread.coroutine_stack.end = stack.end;
    return next_functions[switcher];
}

void *choose_swapcontext(ucontext_t *saved, const ucontext_t *target) {
    (void)saved;
    return before_switch(target, NEXT_swapcontext);
}
JUMP_HOOK(swapcontext);

void *choose_setcontext(const ucontext_t *target) { return before_switch(target, NEXT_setcontext); }
JUMP_HOOK(setcontext);

// _FORTIFY_SOURCE's longjmp may go down in memory only from a signal stack, and asks the kernel about that.
void *choose___longjmp_chk(void) {
    bool is_on_signal_stack =
        range_holds(range_of_stack(&thread.program_signal_stack), (uintptr_t)__builtin_frame_address(0));
    return is_on_signal_stack ? redirect_find_in_libc("siglongjmp") : next_functions[NEXT___longjmp_chk];
}
JUMP_HOOK(__longjmp_chk);
