#include "placed/tick.h"

#include "arch/context.h"
#include "handler/sample.h"
#include "placed/actions.h"
#include "placed/confine.h"
#include "placed/life.h"
#include "placed/placement.h"
#include "placed/runtimes.h"
#include "placed/stacks.h"
#include "placed/threads.h"
#include "placed/transfer.h"
#include "signals/owner.h"
#include "signals/restart.h"
#include "signals/timer.h"
#include "transport/pool.h"

enum { TICKS_BETWEEN_CHORES = 16, SWEPT_IN_CHORES = 4 };

struct tick {
    struct placed_thread *own;
    const siginfo_t *info;
    ucontext_t *context;
    struct range stack; // That the work is done on; empty unless it is this thread's alone.
};

// What hooks would tell, but not every libc has a site for.
static void do_chores(struct placed_thread *own) {
    if (own->tick_count++ % TICKS_BETWEEN_CHORES) return;
    threads_sweep(SWEPT_IN_CHORES);
    confine_check_user();
}

static void send_sample(const struct tick *tick) {
    struct weight weight = weight_of_signal(tick->info, tick->context);
    if (!weight.cpu_ns && !weight.is_escort) return;
    stacks_find_bounds(tick->own, tick->context);
    placed_runtimes_before_sample();
    sample_send_tick(weight, tick->context);
}

// A process that was started by tickprof keeps its hooks after the run, since nobody would take the signal
// stacks of its sleeping threads back.
static void collect(const struct tick *tick) {
    if (pool_is_paused())
        sample_skip(weight_of_signal(tick->info, tick->context));
    else if (pool_is_collecting())
        send_sample(tick);
    else if (pool_has_ended() && self.settings.is_attached)
        life_end();
    else if (pool_has_ended())
        timer_stop();
    if (tick->info->si_code == SI_TIMER) do_chores(tick->own);
}

// Where ticks interrupt calls, this one may have cut a transfer short. Elsewhere, one that is being completed
// after a stop is left to go on.
static void keep_call_whole(const struct tick *tick) {
    ucontext_t *context = tick->context;
    if (restart_is_continuing(context)) return;
    restart_after_sample(context);
    if (self.settings.shields_calls &&
        (syscall_site_is_return(context, false) || syscall_site_is_rewritten_return(context)))
        transfer_complete(tick->own, context, syscall_site_number(syscall_site_read(context).pc));
}

static void serve(void *pointer) {
    const struct tick *tick = pointer;
    ucontext_t *context = tick->context;
    thread_lookup_begin_tick(tick->own, tick->stack);
    if (self.settings.shields_calls || !restart_is_continuing(context)) restart_before_sample(context);
    if (life_enter()) {
        collect(tick);
        life_exit();
    }

    // On newer kernels, sigreturn makes no such change for a frame that is on the signal stack.
    if (placement.state == WIRE_PLACED_ACTIVE
            ? stacks_lend(tick->own, &context->uc_stack, context_stack_pointer(context))
            : stacks_take_back(tick->own, &context->uc_stack))
        context_replace_signal_stack(&context->uc_stack);
    keep_call_whole(tick);
    thread_lookup_end_tick(tick->own);
}

// Beside the preload, a signal stack of that size is the preload's.
static struct placed_thread *find_own(const siginfo_t *info, const ucontext_t *context) {
    struct placed_thread *own = placed_program.lends_stack ? (struct placed_thread *)owner_of(context) : NULL;
    if (own) return own;
    if (!sys_is_refused(SYS_gettid)) return thread_lookup_find((int)SYS(gettid, 0));
    return info->si_code == SI_TIMER ? thread_lookup_by_timer(info->si_timerid) : NULL;
}

// The kernel may have put this frame on a stack with little room left.
void tick_on_signal(int signal, siginfo_t *info, void *context) {
    context_stop_alignment_checks();
    if (!timer_is_ours(info)) {
        placed_actions_pass_on(signal, info, context);
        return;
    }
    struct tick tick = {find_own(info, context), info, context,
                        range_of_stack(&((ucontext_t *)context)->uc_stack)};
    if (!tick.own) return;
    if (stacks_prepare(tick.own))
        tick.stack =
            range_of_stack(&(stack_t){.ss_sp = tick.own->state.signal_stack, .ss_size = SIGNAL_STACK_SIZE});
    else if (!placed_program.is_go)
        tick.stack = (struct range){0};
    if (tick.own->state.signal_stack && !range_holds(tick.stack, (uintptr_t)context))
        context_call_on_stack((void *)tick.stack.end, serve, &tick);
    else
        serve(&tick);
}
