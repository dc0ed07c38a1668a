#include "signals/spare.h"

#include "base/thread_table.h"
#include "signals/mask.h"
#include "signals/pending.h"
#include "signals/timer.h"
#include "transport/fine_slots.h"

static signal_handler *_Atomic libc_handler;
static struct kernel_action own_action;
static _Atomic bool in_use, is_for_all;

void spare_start(const struct kernel_action *action) { own_action = *action; }

bool spare_is_nudge(const siginfo_t *info) {
    return info->si_code == SI_QUEUE && info->si_value.sival_ptr == WIRE_TIMER_COOKIE;
}

void spare_pass_to_libc(int signal, siginfo_t *info, void *context) {
    signal_handler *next = libc_handler;
    if (next) next(signal, info, context);
}

static bool take_signal(void) {
    struct kernel_action action = {0};
    if (!own_action.handler || SYS(rt_sigaction, SPARE_SIGNAL, NULL, &action, sizeof action.mask) != 0)
        return false;
    if (action.handler_with_info == own_action.handler_with_info) return true;
    if (action_is_function(action.handler)) libc_handler = action.handler_with_info;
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
        pending_drop_tick();
        real = mask_prepare(seen);
    }
    if (context)
        MASK_OF(&context->uc_sigmask) = real;
    else
        mask_change_real(SIG_SETMASK, real);
    return thread.on_spare_signal;
}

// A thread may lose its core with a fine clock's signal pending, and without task work with a tick. To ignore
// a signal discards it in every thread.
static void drop_pending_ticks(void) {
    struct kernel_action ours;
    if ((self.settings.shields_calls || fine_slots_are_in_use()) && !program_action_is_handler() &&
        SYS(rt_sigaction, SIGPROF, &(struct kernel_action){.handler = SIG_IGN}, &ours, sizeof ours.mask) == 0)
        SYS(rt_sigaction, SIGPROF, &ours, NULL, sizeof ours.mask);
}

void spare_move_every_thread(void) {
    bool may_have_own_pending = in_use; // A thread that keeps the program's SIGPROF pending has moved here.
    if (is_for_all || state_is_borrowed() || !take_signal()) return;
    is_for_all = true;
    for (struct thread_entry *entry = thread_table_first(); entry < thread_table_end(); entry++)
        if (entry != thread.entry) timer_change_signal_of(entry, SPARE_SIGNAL);
    fine_slots_start_over(); // Only now, since the runner gives a new clock the signal of the timer.
    spare_enter(NULL);
    if (!may_have_own_pending) drop_pending_ticks();
}

bool spare_is_wanted(void) { return thread.on_spare_signal || is_for_all || program_action_is_handler(); }

void spare_leave(void) {
    if (!thread.on_spare_signal) return;
    uint64_t seen = mask_as_seen(mask_change_real(SIG_BLOCK, ~UINT64_C(0)));
    if (!timer_change_signal(SIGPROF)) timer_stop();
    thread.on_spare_signal = false;
    mask_change_real(SIG_SETMASK, mask_prepare(seen));
}
