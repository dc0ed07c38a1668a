// Every libc way to set a signal's action or stack.
#include "hooks/hook.h"
#include "hooks/signal_mask.h"
#include "signals/actions.h"
#include "signals/mask.h"
#include "signals/signal_stack.h"

#include <sys/gmon.h>
#include <sys/profil.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

void moncontrol(int mode);

// Signals for which siginterrupt has turned SA_RESTART off.
static _Atomic uint64_t interrupting;

HOOK int sigaction(int number, const struct sigaction *restrict action, struct sigaction *restrict old) {
    return actions_change(number, action, old);
}

static sighandler_t set_handler(int number, sighandler_t handler, unsigned flags, uint64_t mask) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags, .sa_mask = {{mask}}}, old;
    return actions_change(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

HOOK sighandler_t signal(int number, sighandler_t handler) {
    if (!actions_concern(number) || handler == SIG_ERR) return NEXT(signal)(number, handler);
    return set_handler(number, handler, interrupting & MASK_BIT(number) ? 0 : SA_RESTART, MASK_BIT(number));
}

HOOK sighandler_t sysv_signal(int number, sighandler_t handler) {
    if (!actions_concern(number) || handler == SIG_ERR) return NEXT(sysv_signal)(number, handler);
    return set_handler(number, handler, SA_RESETHAND | SA_NODEFER, 0);
}

HOOK int sigignore(int number) { return set_handler(number, SIG_IGN, 0, 0) == SIG_ERR ? -1 : 0; }

HOOK sighandler_t sigset(int number, sighandler_t handler) {
    sigset_t only = {{0}}, old_mask = {{0}};
    if (sigaddset(&only, number) != 0) return SIG_ERR;
    struct sigaction action = {.sa_handler = handler}, old;
    if (actions_change(number, handler == SIG_HOLD ? NULL : &action, &old) != 0) return SIG_ERR;
    hooks_change_mask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &old_mask);
    return MASK_OF(&old_mask) & MASK_OF(&only) ? SIG_HOLD : old.sa_handler;
}

HOOK int siginterrupt(int number, int interrupts) {
    if (!actions_concern(number)) return NEXT(siginterrupt)(number, interrupts);
    struct sigaction action;
    if (actions_change(number, NULL, &action) != 0) return -1;
    if (interrupts)
        interrupting |= MASK_BIT(number);
    else
        interrupting &= ~MASK_BIT(number);
    action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
    return actions_change(number, &action, NULL);
}

HOOK int sigaltstack(const stack_t *restrict wanted, stack_t *restrict old) {
    long result = signal_stack_change(wanted, old);
    if (result != 0) errno = (int)-result;
    return result == 0 ? 0 : -1;
}

// The profiler of `gcc -pg` sets SIGPROF's action from inside libc.

HOOK void monstartup(unsigned long low, unsigned long high) {
    NEXT(monstartup)(low, high);
    actions_reclaim_sigprof();
}

HOOK void moncontrol(int mode) {
    NEXT(moncontrol)(mode);
    actions_reclaim_sigprof();
}

HOOK int profil(unsigned short *counts, size_t size, size_t offset, unsigned scale) {
    int result = NEXT(profil)(counts, size, offset, scale);
    actions_reclaim_sigprof();
    return result;
}

HOOK int sprofil(struct prof *regions, int count, struct timeval *period, unsigned flags) {
    int result = NEXT(sprofil)(regions, count, period, flags);
    actions_reclaim_sigprof();
    return result;
}
