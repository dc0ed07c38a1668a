#include "handler/handlers.h"

#include "handler/context_x86_64.h"
#include "handler/mask.h"
#include "handler/owner.h"
#include "handler/pool.h"
#include "handler/relay.h"
#include "handler/restart.h"
#include "handler/sample.h"
#include "handler/shield.h"
#include "handler/spare.h"
#include "handler/timer.h"

// A writer fills a slot of its own and then points at it, so a reader needs no lock.
static struct kernel_action action_slots[16];
static _Atomic unsigned slots_used, current_slot;

struct kernel_action handlers_program_action(void) {
    return action_slots[current_slot];
}

struct kernel_action handlers_swap_program_action(const struct kernel_action *action) {
    unsigned slot = ++slots_used % COUNT_OF(action_slots);
    action_slots[slot] = *action;
    return action_slots[atomic_exchange(&current_slot, slot)];
}

// The kernel takes an arbitrary siginfo only from a thread that names itself, even for the whole process.
static void send_again(const siginfo_t *info, bool to_thread) {
    long pid = SYS(getpid, 0), tid = SYS(gettid, 0);
    long result = to_thread ? SYS(rt_tgsigqueueinfo, pid, tid, info->si_signo, info)
                            : SYS(rt_sigqueueinfo, tid, info->si_signo, info);
    if (result < 0) SYS(tgkill, pid, tid, info->si_signo);
}

enum pending { NONE_PENDING, TICK_DROPPED, MAY_BE_PROGRAMS };

static enum pending take_pending_tick(void) {
    uint64_t wanted = MASK_PROF;
    siginfo_t taken = {0};
    long result = SYS(rt_sigtimedwait, &wanted, &taken, &(struct timespec){0}, sizeof wanted);
    if (result != SIGPROF) return result == -EAGAIN ? NONE_PENDING : MAY_BE_PROGRAMS;
    if (timer_is_ours(&taken)) return TICK_DROPPED;
    send_again(&taken, taken.si_code == SI_TKILL);
    return MAY_BE_PROGRAMS;
}

// A tick that is pending would swallow the program's signal, or be taken for it.
void handlers_drop_pending_tick(void) { take_pending_tick(); }

// gVisor also lists a tick that is not blocked, and so has been handled by now.
uint64_t handlers_hide_pending_tick(uint64_t pending) {
    if (thread.on_spare_signal) return pending & ~MASK_BIT(SPARE_SIGNAL);
    if (!(pending & MASK_PROF) || thread.parked) return pending;
    enum pending found;
    do found = take_pending_tick();
    while (found == TICK_DROPPED);
    return found == NONE_PENDING ? pending & ~MASK_PROF : pending;
}

static void keep_pending(const siginfo_t *info, ucontext_t *context) {
    if (!spare_enter(context)) {
        mask_park();
        handlers_drop_pending_tick();
        if (!thread.reported_parked) pool_send_gap(WIRE_GAP_OWN_SIGPROF);
        thread.reported_parked = true;
    }
    MASK_OF(&context->uc_sigmask) |= MASK_PROF;
    send_again(info, info->si_code == SI_TKILL);
}

static void die_of_sigprof(const siginfo_t *info) {
    SYS(rt_sigaction, SIGPROF, &(struct kernel_action){.handler = SIG_DFL}, NULL, sizeof(uint64_t));
    send_again(info, true);
    mask_change_real(SIG_UNBLOCK, MASK_PROF);
}

static void reset_if_asked(struct kernel_action action) {
    if (!(action.flags & SA_RESETHAND)) return;
    action.handler = SIG_DFL;
    handlers_swap_program_action(&action);
}

static uint64_t mask_seen_in(const ucontext_t *context) {
    // During such a wait the context holds the mask from before it.
    uint64_t seen = thread.in_masked_wait ? thread.wait_mask : mask_as_seen(MASK_OF(&context->uc_sigmask));
    // A signal that arrives though it is really blocked there has come through a wait that no hook saw.
    return thread.on_spare_signal && (MASK_OF(&context->uc_sigmask) & MASK_PROF) ? seen & ~MASK_PROF : seen;
}

// Another thread may have taken the handler away just now.
static void run_program_handler(int signal, siginfo_t *info, ucontext_t *context) {
    struct kernel_action action = handlers_program_action();
    if (action.handler == SIG_DFL) die_of_sigprof(info);
    if (!handlers_is_function(action.handler)) return;
    reset_if_asked(action);
    uint64_t during = mask_seen_in(context) | action.mask | (action.flags & SA_NODEFER ? 0 : MASK_PROF);
    uint64_t hidden = thread.marker_hides;
    bool was_waiting = thread.in_masked_wait;

    // Where the handler has SIGPROF blocked, so has the kernel: the handler is brief, and the next one must
    // wait.
    mask_change_real(SIG_SETMASK, mask_prepare(during) | (during & MASK_PROF));
    action.handler_with_info(signal, info, context);
    thread.marker_hides = hidden;
    thread.in_masked_wait = was_waiting;
}

// Apart from the sampling path, which so needs less stack.
__attribute__((noinline)) static void on_program_sigprof(int signal, siginfo_t *info, ucontext_t *context) {
    struct kernel_action action = handlers_program_action();
    if (mask_seen_in(context) & MASK_PROF) {
        keep_pending(info, context);
    } else if (action.handler == SIG_DFL) {
        die_of_sigprof(info);
    } else if (action.handler != SIG_IGN) {
        restart_give_way(context);
        shield_give_way(context);
        ucontext_t *moved = relay_move_frame(context, action.flags);
        context_enter(signal, context_moved_info(info, context, moved), moved, (void *)run_program_handler,
                      NULL);
    }
}

// Without our state, the kernel's mask stands for the program's.
static void on_sigprof_of_foreign_thread(siginfo_t *info, ucontext_t *context) {
    struct kernel_action action = handlers_program_action();
    if (action.handler == SIG_DFL) die_of_sigprof(info);
    if (!handlers_is_function(action.handler)) return;
    reset_if_asked(action);
    uint64_t mask = MASK_OF(&context->uc_sigmask) | action.mask | (action.flags & SA_NODEFER ? 0 : MASK_PROF);
    ucontext_t *moved = relay_move_frame(context, action.flags);
    context_enter(SIGPROF, context_moved_info(info, context, moved), moved, (void *)action.handler,
                  sys_is_refused(SYS_rt_sigprocmask) ? NULL : &mask);
}

void handlers_on_tick(const siginfo_t *info, ucontext_t *context) {
    restart_before_sample(context);
    if (spare_is_wanted()) spare_enter(context);

    // gVisor hands over a late tick when its timer is paused, which is not where the time went.
    bool is_misplaced = thread.shield == SHIELD_PAUSES;
    if (pool_is_paused())
        sample_skip(info);
    else if (pool_is_collecting() && !is_misplaced)
        sample_send_tick(info, context);
    else if (pool_has_ended())
        timer_stop();
    restart_after_sample(context);
}

bool handlers_program_uses_sigprof(void) { return handlers_is_function(action_slots[current_slot].handler); }

void handlers_on_sigprof(int signal, siginfo_t *info, void *context) {
    if (!owner_has_thread_pointer(context)) {
        if (!timer_is_ours(info)) on_sigprof_of_foreign_thread(info, context);
    } else if (timer_is_ours(info)) {
        handlers_on_tick(info, context);
    } else {
        if (spare_is_wanted()) spare_enter(context);
        on_program_sigprof(signal, info, context);
    }
}

void handlers_on_crash(int signal, siginfo_t *info, void *context) {
    (void)signal;
    if (owner_has_thread_pointer(context) && !state_is_borrowed()) sample_send_crash(info, context);

    // It arrives when this handler returns, so a core dump shows the original registers and cause.
    send_again(info, true);
}
