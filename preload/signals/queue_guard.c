#include "signals/queue_guard.h"

#include "arch/context.h"

static _Atomic bool may_start = !IS_PLACED, is_on;
static struct kernel_action stand_in, default_action; // The second with the program's flags and mask.

static void on_sigio(int signal, siginfo_t *info, void *context) {
    (void)context;
    context_stop_alignment_checks();
    if (info->si_code == SI_KERNEL) return;
    SYS(rt_sigaction, signal, &(struct kernel_action){.handler = SIG_DFL}, NULL, sizeof stand_in.mask);
    SYS(tgkill, SYS(getpid, 0), SYS(gettid, 0), signal);
}

// Another thread may set an action between the reading and the writing, and must have the last word.
static void start(int our_signal) {
    const size_t size = sizeof stand_in.mask;
    struct kernel_action found = {0};
    if (SYS(rt_sigaction, our_signal, NULL, &stand_in, size) != 0 || !stand_in.restorer) return;
    stand_in.handler_with_info = on_sigio;
    is_on = true;
    if (SYS(rt_sigaction, SIGIO, NULL, &found, size) != 0 || found.handler != SIG_DFL) return;
    default_action = found;
    if (SYS(rt_sigaction, SIGIO, &stand_in, &found, size) == 0 && found.handler != SIG_DFL)
        SYS(rt_sigaction, SIGIO, &found, NULL, size);
}

void queue_guard_start(int signal) {
    if (signal && signal != SIGPROF && may_start && atomic_exchange(&may_start, false)) start(signal);
}

void queue_guard_allow(bool is_allowed) {
    may_start = is_allowed;
    is_on = false;
}

struct kernel_action queue_guard_wrap(int signal, struct kernel_action action) {
    if (signal != SIGIO || action.handler != SIG_DFL || !is_on || state_is_borrowed()) return action;
    default_action = action;
    return stand_in;
}

struct kernel_action queue_guard_unwrap(struct kernel_action action) {
    return action.handler_with_info == on_sigio ? default_action : action;
}
