#include "handler/handlers.h"

#include "arch/context.h"
#include "handler/sample.h"
#include "signals/mask.h"
#include "signals/owner.h"
#include "signals/pending.h"
#include "signals/program_sigprof.h"
#include "signals/restart.h"
#include "signals/shield.h"
#include "signals/spare.h"
#include "signals/timer.h"
#include "transport/pool.h"

// On a thread that has our thread pointer.
static void on_tick(const siginfo_t *info, ucontext_t *context) {
    restart_before_sample(context);
    if (spare_is_wanted()) spare_enter(context);

    // gVisor hands over a late tick when its timer is paused, which is not where the time went.
    bool is_misplaced = thread.shield == SHIELD_PAUSES;
    if (pool_is_paused())
        sample_skip(weight_of_signal(info, context));
    else if (pool_is_collecting() && !is_misplaced)
        sample_send_tick(weight_of_signal(info, context), context);
    else if (pool_has_ended())
        timer_stop();
    restart_after_sample(context);
}

void handlers_on_sigprof(int signal, siginfo_t *info, void *context) {
    context_stop_alignment_checks();
    if (!owner_has_thread_pointer(context)) {
        if (!timer_is_ours(info)) program_sigprof_deliver_to_foreign_thread(info, context);
    } else if (timer_is_ours(info)) {
        on_tick(info, context);
    } else {
        if (spare_is_wanted()) spare_enter(context);
        program_sigprof_deliver(signal, info, context);
    }
}

// A tick that waits behind the shield would swallow the program's signal, so it goes first.
static void on_nudge(const siginfo_t *info, ucontext_t *context) {
    bool carries_sigprof = spare_nudge_carries_sigprof(info);
    if (owner_has_thread_pointer(context)) {
        if (shield_give_way(context)) MASK_OF(&context->uc_sigmask) &= ~MASK_PROF;
        if (carries_sigprof && !spare_enter(context)) pending_drop_tick();
    }
    if (carries_sigprof) SYS(tgkill, self.pid, SYS(gettid, 0), SIGPROF);
}

void handlers_on_spare_signal(int signal, siginfo_t *info, void *context) {
    context_stop_alignment_checks();
    if (spare_is_nudge(info))
        on_nudge(info, context);
    else if (!timer_is_ours(info))
        spare_pass_to_libc(signal, info, context);
    else if (owner_has_thread_pointer(context))
        on_tick(info, context);
}

void handlers_on_crash(int signal, siginfo_t *info, void *context) {
    (void)signal;
    context_stop_alignment_checks();
    if (owner_has_thread_pointer(context) && !state_is_borrowed()) sample_send_crash(info, context);

    // It arrives when this handler returns, so a core dump shows the original registers and cause.
    pending_send_again(info, true);
}
