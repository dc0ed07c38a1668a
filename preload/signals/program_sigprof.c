#include "signals/program_sigprof.h"

#include "arch/context.h"
#include "signals/mask.h"
#include "signals/pending.h"
#include "signals/program_action.h"
#include "signals/relay.h"
#include "signals/restart.h"
#include "signals/shield.h"
#include "signals/spare.h"
#include "transport/record.h"

static void keep_pending(const siginfo_t *info, ucontext_t *context) {
    if (!spare_enter(context)) {
        mask_park();
        pending_drop_tick();
        if (!thread.reported_parked) record_send_gap(WIRE_GAP_OWN_SIGPROF);
        thread.reported_parked = true;
    }
    MASK_OF(&context->uc_sigmask) |= MASK_PROF;
    pending_send_again(info, info->si_code == SI_TKILL);
}

static void die_of_sigprof(const siginfo_t *info) {
    SYS(rt_sigaction, SIGPROF, &(struct kernel_action){.handler = SIG_DFL}, NULL, sizeof(uint64_t));
    pending_send_again(info, true);
    mask_change_real(SIG_UNBLOCK, MASK_PROF);
}

static void reset_if_asked(struct kernel_action action) {
    if (!(action.flags & SA_RESETHAND)) return;
    action.handler = SIG_DFL;
    program_action_swap(&action);
}

static uint64_t mask_seen_in(const ucontext_t *context) {
    // During such a wait the context holds the mask from before it.
    uint64_t seen = thread.in_masked_wait ? thread.wait_mask : mask_as_seen(MASK_OF(&context->uc_sigmask));
    // A signal that arrives though it is really blocked there has come through a wait that no hook saw.
    return thread.on_spare_signal && (MASK_OF(&context->uc_sigmask) & MASK_PROF) ? seen & ~MASK_PROF : seen;
}

// Another thread may have taken the handler away just now.
static void run_program_handler(int signal, siginfo_t *info, ucontext_t *context) {
    struct kernel_action action = program_action_get();
    if (action.handler == SIG_DFL) die_of_sigprof(info);
    if (!action_is_function(action.handler)) return;
    reset_if_asked(action);
    uint64_t during = mask_seen_in(context) | action.mask | (action.flags & SA_NODEFER ? 0 : MASK_PROF);
    uint64_t hidden = thread.marker_hides;
    bool was_waiting = thread.in_masked_wait;

    // Where the handler has SIGPROF blocked, so has the kernel: the handler is brief, and the next one must
    // wait.
    mask_change_for_handler(SIG_SETMASK, mask_prepare(during) | (during & MASK_PROF), context);
    context_resume_alignment_checks(context);
    action.handler_with_info(signal, info, context);
    thread.marker_hides = hidden;
    thread.in_masked_wait = was_waiting;
}

void program_sigprof_deliver(int signal, siginfo_t *info, ucontext_t *context) {
    struct kernel_action action = program_action_get();
    if (mask_seen_in(context) & MASK_PROF) {
        keep_pending(info, context);
    } else if (action.handler == SIG_DFL) {
        die_of_sigprof(info);
    } else if (action.handler != SIG_IGN) {
        restart_give_way(context, action.flags);
        shield_give_way(context);
        if (context_call_result(context) == -EINTR) thread.masked_call.address = 0;
        ucontext_t *moved = relay_move_frame(context, action.flags);
        context_enter(signal, context_moved_info(info, context, moved), moved, (void *)run_program_handler,
                      NULL);
    }
}

// Without our state, the kernel's mask stands for the program's.
void program_sigprof_deliver_to_foreign_thread(siginfo_t *info, ucontext_t *context) {
    struct kernel_action action = program_action_get();
    if (action.handler == SIG_DFL) die_of_sigprof(info);
    if (!action_is_function(action.handler)) return;
    reset_if_asked(action);
    uint64_t mask = MASK_OF(&context->uc_sigmask) | action.mask | (action.flags & SA_NODEFER ? 0 : MASK_PROF);
    ucontext_t *moved = relay_move_frame(context, action.flags);
    context_resume_alignment_checks(moved);
    context_enter(SIGPROF, context_moved_info(info, context, moved), moved, (void *)action.handler,
                  sys_is_refused(SYS_rt_sigprocmask) ? NULL : &mask);
}
