#include "signals/actions.h"

#include "binding/next.h"
#include "signals/mask.h"
#include "signals/queue_guard.h"
#include "signals/relay.h"
#include "signals/signal_stack.h"
#include "signals/spare.h"

#define CRASH_SIGNALS                                                                                        \
    (MASK_BIT(SIGSEGV) | MASK_BIT(SIGBUS) | MASK_BIT(SIGILL) | MASK_BIT(SIGFPE) | MASK_BIT(SIGABRT))

enum { LAST_SIGNAL = 64, CANCEL_SIGNAL = 32, FLAG_RESTORER = 0x04000000 };

static struct actions_handlers our_handlers;
static void (*libc_restorer)(void); // Returns from a handler. Unwinders and debuggers know libc's.
static _Atomic bool watches_crashes;
static _Atomic int true_ignores;

// For crash signals: the default action, with the flags and mask that the program gave it.
static struct kernel_action default_actions[SIGSEGV + 1];

// What SA_RESETHAND should leave as sa_mask. It keeps the full one of a relay.
static uint64_t masks_to_reset[LAST_SIGNAL + 1];

// Signals from whose sa_mask SIGPROF has been taken.
static _Atomic uint64_t flipped;

static struct kernel_action to_kernel(const struct sigaction *action) {
    return (struct kernel_action){.handler = action->sa_handler,
                                  .flags = (unsigned)action->sa_flags | FLAG_RESTORER,
                                  .restorer = libc_restorer,
                                  .mask = MASK_OF(&action->sa_mask)};
}

static void from_kernel(struct kernel_action from, struct sigaction *to) {
    *to = (struct sigaction){
        .sa_handler = from.handler, .sa_flags = (int)from.flags, .sa_restorer = from.restorer};
    MASK_OF(&to->sa_mask) = from.mask;
}

static struct kernel_action swap_real(int signal, const struct kernel_action *action) {
    struct kernel_action old = {0};
    SYS(rt_sigaction, signal, action, &old, sizeof old.mask);
    return old;
}

static struct kernel_action our_action(signal_handler *handler, unsigned long flags) {
    return (struct kernel_action){.handler_with_info = handler,
                                  .flags = SA_SIGINFO | SA_ONSTACK | FLAG_RESTORER | flags,
                                  .restorer = libc_restorer,
                                  .mask = ~UINT64_C(0)};
}

static void install_sigprof_handler(void) {
    struct kernel_action program = program_action_get();
    bool interrupts = action_is_function(program.handler) && !(program.flags & SA_RESTART);
    struct kernel_action ours = our_action(our_handlers.on_sigprof, interrupts ? 0 : SA_RESTART);
    swap_real(SIGPROF, &ours);
}

static bool is_crash_signal(int signal) { return MASK_BIT(signal) & CRASH_SIGNALS; }

static struct kernel_action crash_action(void) {
    return our_action(our_handlers.on_crash, SA_RESETHAND | SA_RESTART);
}

void actions_start(const struct actions_handlers *handlers) {
    our_handlers = *handlers;
    struct kernel_action inherited = swap_real(SIGPROF, NULL);
    program_action_swap(&inherited);
    NEXT(sigaction)(SIGPROF, &(struct sigaction){.sa_handler = inherited.handler}, NULL);
    libc_restorer = swap_real(SIGPROF, NULL).restorer;
    install_sigprof_handler();
    struct kernel_action ours = our_action(our_handlers.on_spare_signal, SA_RESTART);
    spare_start(&ours);

    watches_crashes = !sys_is_refused(SYS_rt_tgsigqueueinfo) && !sys_is_refused(SYS_gettid);
    struct kernel_action on_crash = crash_action();
    for (int signal = 1; watches_crashes && signal <= SIGSEGV; signal++) {
        if (!is_crash_signal(signal)) continue;
        inherited = swap_real(signal, &on_crash);
        if (inherited.handler != SIG_DFL) swap_real(signal, &inherited);
    }
    self.owns_signals = true;
}

bool actions_concern(int signal) {
    return self.owns_signals && signal >= 1 && signal <= LAST_SIGNAL && signal != CANCEL_SIGNAL &&
           signal != SPARE_SIGNAL;
}

// The program has a use for SIGPROF, so the handlers that should block it must do so in earnest.
static void yield_sigprof(void) {
    for (int signal = 1; flipped && signal <= LAST_SIGNAL; signal++) {
        if (!(flipped & MASK_BIT(signal))) continue;
        struct kernel_action action = relay_unwrap(swap_real(signal, NULL));
        if (!action_is_function(action.handler)) continue;
        action.mask |= MASK_PROF;
        action = relay_wrap(signal, action);
        swap_real(signal, &action);
        flipped &= ~MASK_BIT(signal);
    }
    spare_enter(NULL);
}

// The program asked for this call, so it is made whatever a filter will do.
static long swap_for_program(int signal, const struct kernel_action *action, struct kernel_action *old) {
    return sys_for_program(SYS_rt_sigaction, signal, (long)action, (long)old, sizeof old->mask, 0);
}

static long change_sigprof(const struct kernel_action *action, struct kernel_action *old) {
    if (action && state_is_borrowed()) {
        long result = swap_for_program(SIGPROF, action, old);
        if (old->handler_with_info == our_handlers.on_sigprof) *old = program_action_get();
        return result;
    }
    *old = program_action_get();
    if (!action || action->handler_with_info == our_handlers.on_sigprof) return 0;
    *old = program_action_swap(action);
    install_sigprof_handler();
    if (action_is_function(action->handler)) yield_sigprof();

    // To ignore a signal discards it if it is pending.
    uint64_t pending = MASK_PROF;
    if (action->handler == SIG_IGN && (thread.parked || thread.on_spare_signal))
        SYS(rt_sigtimedwait, &pending, NULL, &(struct timespec){0}, sizeof pending);
    return 0;
}

// A handler that blocks the marker too seems to block SIGPROF, and so can be sampled.
static bool should_flip(const struct kernel_action *action) {
    return action_is_function(action->handler) && (action->mask & MASK_PAIR) == MASK_PAIR &&
           !program_action_is_handler();
}

static long change_other(int signal, const struct kernel_action *action, struct kernel_action *old) {
    bool was_flipped = flipped & MASK_BIT(signal), flip = action && should_flip(action);
    bool stands_in = action && action->handler == SIG_DFL && is_crash_signal(signal) && watches_crashes &&
                     !state_is_borrowed();
    struct kernel_action real = action ? *action : (struct kernel_action){0};
    if (flip) real.mask &= ~MASK_PROF;
    real = stands_in ? crash_action() : relay_wrap(signal, real);
    if (action) real = queue_guard_wrap(signal, real);
    long result = swap_for_program(signal, action ? &real : NULL, old);
    if (result != 0) return result;

    if (action && signal == SIGURG) signal_stack_yield_to_larger();
    if (old->handler == SIG_DFL && old->flags & SA_RESETHAND && old->flags & SA_ONSTACK)
        old->mask = masks_to_reset[signal];
    if (action && action->flags & SA_RESETHAND) masks_to_reset[signal] = action->mask;
    *old = queue_guard_unwrap(relay_unwrap(*old));
    if (old->handler_with_info == our_handlers.on_crash && is_crash_signal(signal))
        *old = default_actions[signal];
    else if (was_flipped)
        old->mask |= MASK_PROF;
    if (stands_in) default_actions[signal] = *action;
    if (action && flip != was_flipped && !state_is_borrowed()) flipped ^= MASK_BIT(signal);
    return 0;
}

int actions_change_raw(int signal, const struct kernel_action *action, struct kernel_action *old) {
    struct kernel_action wanted = action ? *action : (struct kernel_action){0}, previous = {0};
    wanted.mask &= ~(MASK_BIT(SIGKILL) | MASK_BIT(SIGSTOP));
    long result = signal == SIGPROF ? change_sigprof(action ? &wanted : NULL, &previous)
                                    : change_other(signal, action ? &wanted : NULL, &previous);
    if (result != 0) errno = (int)-result;
    if (result == 0 && old) *old = previous;
    return result == 0 ? 0 : -1;
}

int actions_change(int signal, const struct sigaction *action, struct sigaction *old) {
    if (!actions_concern(signal)) return NEXT(sigaction)(signal, action, old);
    struct kernel_action wanted = action ? to_kernel(action) : (struct kernel_action){0}, previous;
    if (actions_change_raw(signal, action ? &wanted : NULL, &previous) != 0) return -1;
    if (old) from_kernel(previous, old);
    return 0;
}

void actions_reclaim_sigprof(void) {
    if (!self.owns_signals) return;
    struct kernel_action real = swap_real(SIGPROF, NULL);
    if (real.handler_with_info == our_handlers.on_sigprof) return;
    program_action_swap(&real);
    install_sigprof_handler();
    if (action_is_function(real.handler)) yield_sigprof();
}

void actions_wrap_again(void) {
    for (int signal = 1; self.owns_signals && signal <= LAST_SIGNAL; signal++) {
        struct kernel_action real = swap_real(signal, NULL), action = relay_unwrap(real);
        if (action.handler == real.handler) continue;
        real = relay_wrap(signal, action);
        swap_real(signal, &real);
    }
}

void actions_drop_crash_handlers(void) {
    if (!atomic_exchange(&watches_crashes, false)) return;
    for (int signal = 1; signal <= SIGSEGV; signal++)
        if (is_crash_signal(signal) && swap_real(signal, NULL).handler_with_info == our_handlers.on_crash)
            swap_real(signal, &default_actions[signal]);
}

bool actions_begin_true_ignore(void) {
    if (program_action_get().handler != SIG_IGN) return false;

    // The child of a vfork has actions of its own, which it may have changed and need not get back.
    bool borrowed = state_is_borrowed();
    if (borrowed && swap_real(SIGPROF, NULL).handler_with_info != our_handlers.on_sigprof) return false;
    if (!borrowed) true_ignores++;
    swap_real(SIGPROF, &(struct kernel_action){.handler = SIG_IGN});
    return !borrowed;
}

void actions_end_true_ignore(void) {
    if (--true_ignores == 0) install_sigprof_handler();
}
