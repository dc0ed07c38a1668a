#include "handler/spare.h"

#include "handler/handlers.h"
#include "handler/mask.h"
#include "handler/owner.h"
#include "handler/shield.h"
#include "handler/thread_table.h"
#include "handler/timer.h"

static void (*_Atomic libc_handler)(int, siginfo_t *, void *);
static struct kernel_action own_action;
static _Atomic bool in_use, is_for_all;

static bool is_nudge(const siginfo_t *info) {
    return info->si_code == SI_QUEUE && info->si_value.sival_ptr == WIRE_TIMER_COOKIE;
}

// A tick that waits behind the shield would swallow the program's signal, so it goes first.
static void on_nudge(const siginfo_t *info, ucontext_t *context) {
    bool carries_sigprof = info->si_errno;
    if (owner_has_thread_pointer(context)) {
        if (shield_give_way(context)) MASK_OF(&context->uc_sigmask) &= ~MASK_PROF;
        if (carries_sigprof && !spare_enter(context)) handlers_drop_pending_tick();
    }
    if (carries_sigprof) SYS(tgkill, self.pid, SYS(gettid, 0), SIGPROF);
}

static void on_spare_signal(int signal, siginfo_t *info, void *context) {
    void (*next)(int, siginfo_t *, void *) = libc_handler;
    if (is_nudge(info)) {
        on_nudge(info, context);
    } else if (!timer_is_ours(info)) {
        if (next) next(signal, info, context);
    } else if (owner_has_thread_pointer(context)) {
        handlers_on_tick(info, context);
    }
}

void spare_start(const struct kernel_action *of_sigprof) {
    own_action = *of_sigprof;
    own_action.handler_with_info = on_spare_signal;
    own_action.flags |= SA_RESTART;
}

static bool take_signal(void) {
    struct kernel_action action = {0};
    if (!own_action.handler || SYS(rt_sigaction, SPARE_SIGNAL, NULL, &action, sizeof action.mask) != 0)
        return false;
    if (action.handler_with_info == on_spare_signal) return true;
    if (handlers_is_function(action.handler)) libc_handler = action.handler_with_info;
    in_use = true;
    return SYS(rt_sigaction, SPARE_SIGNAL, &own_action, NULL, sizeof action.mask) == 0;
}

static bool nudge(int tid, bool carries_sigprof) {
    for (struct thread_entry *entry = thread_table_first(); entry < thread_table_end(); entry++) {
        if (entry->tid != tid || !entry->is_shielded || entry == thread.entry || !take_signal()) continue;
        siginfo_t info = {.si_signo = SPARE_SIGNAL,
                          .si_errno = carries_sigprof,
                          .si_code = SI_QUEUE,
                          .si_value.sival_ptr = WIRE_TIMER_COOKIE};
        return SYS(rt_tgsigqueueinfo, self.pid, tid, SPARE_SIGNAL, &info) == 0;
    }
    return false;
}

bool spare_carry_sigprof(int tid) {
    return !sys_is_refused(SYS_tgkill) && !sys_is_refused(SYS_gettid) && nudge(tid, true);
}

void spare_nudge(int tid) { nudge(tid, false); }

void spare_retake_signal(void) {
    if (in_use) take_signal();
}

bool spare_enter(ucontext_t *context) {
    if (thread.on_spare_signal) return true;
    if (thread.parked || sys_is_refused(SYS_rt_sigprocmask) || state_is_borrowed()) return false;
    uint64_t real = context ? MASK_OF(&context->uc_sigmask) : mask_change_real(SIG_BLOCK, ~UINT64_C(0));
    uint64_t seen = mask_as_seen(real);
    if (!thread.on_spare_signal && take_signal() && timer_change_signal(SPARE_SIGNAL)) {
        thread.on_spare_signal = true;
        handlers_drop_pending_tick();
        real = mask_prepare(seen);
    }
    if (context)
        MASK_OF(&context->uc_sigmask) = real;
    else
        mask_change_real(SIG_SETMASK, real);
    return thread.on_spare_signal;
}

// Without task work, a thread that a tick has preempted takes the signal only when it runs again. To ignore a
// signal discards it in every thread.
static void drop_pending_ticks(void) {
    struct kernel_action ours;
    if (self.settings.shields_calls && !handlers_program_uses_sigprof() &&
        SYS(rt_sigaction, SIGPROF, &(struct kernel_action){.handler = SIG_IGN}, &ours, sizeof ours.mask) == 0)
        SYS(rt_sigaction, SIGPROF, &ours, NULL, sizeof ours.mask);
}

void spare_move_every_thread(void) {
    bool may_have_own_pending = in_use; // A thread that keeps the program's SIGPROF pending has moved here.
    if (is_for_all || state_is_borrowed() || !take_signal()) return;
    is_for_all = true;
    spare_enter(NULL);
    for (struct thread_entry *entry = thread_table_first(); entry < thread_table_end(); entry++)
        if (entry != thread.entry) timer_change_signal_of(entry, SPARE_SIGNAL);
    if (!may_have_own_pending) drop_pending_ticks();
}

bool spare_is_wanted(void) { return thread.on_spare_signal || is_for_all || handlers_program_uses_sigprof(); }

void spare_leave(void) {
    if (!thread.on_spare_signal) return;
    uint64_t seen = mask_as_seen(mask_change_real(SIG_BLOCK, ~UINT64_C(0)));
    if (!timer_change_signal(SIGPROF)) timer_stop();
    thread.on_spare_signal = false;
    mask_change_real(SIG_SETMASK, mask_prepare(seen));
}
