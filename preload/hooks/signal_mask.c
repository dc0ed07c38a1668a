#include "hooks/signal_mask.h"

#include "hooks/hook.h"
#include "signals/mask.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static int set_translated(int how, uint64_t given, sigset_t *old) {
    sigset_t real = {{0}};
    if (!old) old = &real;
    int error = NEXT(pthread_sigmask)(SIG_BLOCK, NULL, old);
    if (error == EFAULT) set_translated(how, given, NULL); // The kernel changes the mask first.
    if (error) return error;
    uint64_t seen = MASK_OF(old) = mask_as_seen(MASK_OF(old));
    MASK_OF(&real) = mask_prepare(how == SIG_BLOCK     ? seen | given
                                  : how == SIG_UNBLOCK ? seen & ~given
                                                       : given);
    return NEXT(pthread_sigmask)(SIG_SETMASK, &real, NULL);
}

int hooks_change_mask(int how, const sigset_t *set, sigset_t *old) {
    bool valid = how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
    if (!self.owns_signals || (set && !valid)) return NEXT(pthread_sigmask)(how, set, old);

    if (set && how == SIG_SETMASK && !old) {
        sigset_t real = {{mask_prepare(MASK_OF(set))}};
        return NEXT(pthread_sigmask)(SIG_SETMASK, &real, NULL);
    }
    if (set && (how == SIG_SETMASK || (MASK_OF(set) & MASK_PAIR) || thread.parked))
        return set_translated(how, MASK_OF(set), old);
    int error = NEXT(pthread_sigmask)(how, set, old);
    if (old && !error) MASK_OF(old) = mask_as_seen(MASK_OF(old));
    return error;
}

static int change_mask_with_errno(int how, const sigset_t *set, sigset_t *old) {
    int error = hooks_change_mask(how, set, old);
    if (error) errno = error;
    return error ? -1 : 0;
}

HOOK int pthread_sigmask(int how, const sigset_t *restrict set, sigset_t *restrict old) {
    return hooks_change_mask(how, set, old);
}

HOOK int sigprocmask(int how, const sigset_t *restrict set, sigset_t *restrict old) {
    return change_mask_with_errno(how, set, old);
}

static int change_one(int how, int number) {
    sigset_t only = {{0}};
    return sigaddset(&only, number) != 0 ? -1 : change_mask_with_errno(how, &only, NULL);
}

HOOK int sighold(int number) { return change_one(SIG_BLOCK, number); }

HOOK int sigrelse(int number) { return change_one(SIG_UNBLOCK, number); }

static int change_bsd_mask(int how, int mask) {
    sigset_t set = {{(unsigned)mask}}, old = {{0}};
    return change_mask_with_errno(how, &set, &old) != 0 ? -1 : (int)MASK_OF(&old);
}

HOOK int sigblock(int mask) { return change_bsd_mask(SIG_BLOCK, mask); }

HOOK int sigsetmask(int mask) { return change_bsd_mask(SIG_SETMASK, mask); }

HOOK int siggetmask(void) { return change_bsd_mask(SIG_BLOCK, 0); }
