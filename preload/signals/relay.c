#include "signals/relay.h"

#include "arch/context.h"
#include "arch/relay_stub.h"
#include "signals/interruption.h"
#include "signals/mask.h"
#include "signals/owner.h"
#include "signals/restart.h"
#include "signals/shield.h"
#include "signals/thunk.h"

// Among a thunk's flags, beside SA_ONSTACK, SA_RESTART and SA_NODEFER. The kernel blocks every signal, so
// that none arrives while the frame is moved, and the thunk's data is the action's own mask.
enum { SETS_MASK = 1 };

// Go asks the kernel for the signal stack by inline assembly, adopts ours, and dies if it is handled
// elsewhere.
static _Atomic bool has_go;

static bool is_preemption_of_go(int signal, struct kernel_action action) {
    const unsigned long flags = SA_ONSTACK | SA_SIGINFO | SA_RESTART;
    const uint64_t some_of_all = MASK_BIT(SIGSEGV) | MASK_BIT(SIGURG) | MASK_BIT(64);
    return signal == SIGURG && (action.flags & flags) == flags && (action.mask & some_of_all) == some_of_all;
}

bool relay_has_met_go(void) { return has_go; }

// The handler may have replaced the whole context, or be on another thread by now.
static void on_handler_return(ucontext_t *context) {
    context_stop_alignment_checks();
    stack_t shown = context->uc_stack;
    if (SYS(sigaltstack, NULL, &context->uc_stack) != 0)
        context->uc_stack = (stack_t){.ss_sp = thread.signal_stack, .ss_size = SIGNAL_STACK_SIZE};
    struct thread_state *owner = owner_of(context);
    if (owner && shown.ss_flags & SIGNAL_STACK_AUTODISARM) owner->program_signal_stack = shown;
}

// The handler must see the program's stack in its context, and sigreturn must give the kernel ours again.
// The placed sampler leaves that to the next tick: the program's unwinder could not pass its restorer.
static void show_program_stack(ucontext_t *context, struct thread_state *owner) {
    if (!IS_PLACED) context_intercept_return(context, on_handler_return);
    context->uc_stack = owner->program_signal_stack;
    if (context->uc_stack.ss_flags & SIGNAL_STACK_AUTODISARM) owner->program_signal_stack.ss_size = 0;
}

ucontext_t *relay_move_frame(ucontext_t *context, unsigned long flags) {
    struct thread_state *owner = owner_of(context);
    bool wants_signal_stack = flags & SA_ONSTACK;
    if (!context_switched_stacks(context) || (wants_signal_stack && (!owner || has_go))) return context;
    uintptr_t pointer = context_stack_pointer(context), top = pointer - ARCH_RED_ZONE_BYTES;
    if (!owner || !owner->program_signal_stack.ss_size) return context_move_frame(context, top);

    struct range stack = range_of_stack(&owner->program_signal_stack);
    if (wants_signal_stack && !range_holds(stack, pointer)) {
        if (context_frame_size(context) > stack.end - stack.start)
            return context; // Alone, it would die here.
        top = stack.end;
        owner->pointer_before_handler = pointer;
    }
    context = context_move_frame(context, top);
    show_program_stack(context, owner);
    return context;
}

// During sigsuspend and the like, the context holds the mask from before the call.
static uint64_t interrupted_mask(const ucontext_t *context) {
    struct call call = syscall_site_read(context);
    uint64_t mask;
    if (IS_PLACED && call.result == -EINTR &&
        interruption_find_mask(syscall_site_number(call.pc), &call, &mask))
        return mask;
    struct thread_state *owner = owner_of(context);
    if (!owner || !owner->masked_call.address || context_call_result(context) != -EINTR)
        return MASK_OF(&context->uc_sigmask);
    owner->masked_call.address = 0;
    return owner->masked_call.mask;
}

// The sampler may leave while the handler runs, and sigreturn must not bring our signal stack back then. It
// ignores one with these flags.
static void keep_out_of_sigreturn(ucontext_t *context) {
    if (IS_PLACED && self.settings.is_attached && owner_of(context))
        context->uc_stack.ss_flags = SS_ONSTACK | SS_DISABLE;
}

// The stub jumps to the handler if this returns.
static relay_stub_before deliver;
static void deliver(int signal, siginfo_t *info, ucontext_t *context, const struct thunk *record) {
    context_stop_alignment_checks();
    bool was_restarting = restart_give_way(context, record->flags), was_shielded = shield_give_way(context);
    uint64_t mask = interrupted_mask(context);
    if (was_shielded) mask &= ~MASK_PROF;
    bool sets_mask = record->flags & SETS_MASK;
    if (!sets_mask && (was_restarting || was_shielded))
        mask_change_for_handler(SIG_UNBLOCK, MASK_PROF, context);
    if (!(record->flags & SA_ONSTACK)) {
        keep_out_of_sigreturn(context);
        context_resume_alignment_checks(context);
        return;
    }

    mask |= record->data | (record->flags & SA_NODEFER ? 0 : MASK_BIT(signal));
    ucontext_t *moved = relay_move_frame(context, SA_ONSTACK);
    keep_out_of_sigreturn(moved);
    if (IS_PLACED && sets_mask && !(self.settings.shields_calls && moved == context))
        context_enter_at_once(signal, context_moved_info(info, context, moved), moved, record->target, mask,
                              self.settings.shields_calls ? context : NULL);
    context_resume_alignment_checks(moved);
    context_enter(signal, context_moved_info(info, context, moved), moved, record->target,
                  sets_mask ? &mask : NULL);
}

struct kernel_action relay_wrap(int signal, struct kernel_action action) {
    if (!action_is_function(action.handler) || thunk_record((void *)action.handler)) return action;
    if (is_preemption_of_go(signal, action)) has_go = true;
    struct thunk record = {.stub = relay_stub,
                           .before = (void *)deliver,
                           .target = (void *)action.handler,
                           .flags = action.flags & (SA_ONSTACK | SA_RESTART)};
    if (record.flags & SA_ONSTACK && !sys_is_refused(SYS_rt_sigprocmask)) {
        record.flags |= SETS_MASK | (action.flags & SA_NODEFER);
        record.data = action.mask;
    }
    void *code = thunk_for(record);
    if (!code) return action;
    action.handler = (void (*)(int))code;
    if (record.flags & SETS_MASK) action.mask = ~UINT64_C(0);
    return action;
}

struct kernel_action relay_unwrap(struct kernel_action action) {
    const struct thunk *record = thunk_record((void *)action.handler);
    if (!record || record->stub != relay_stub) return action;
    action.handler = (void (*)(int))record->target;
    if (record->flags & SETS_MASK) action.mask = record->data;
    return action;
}
