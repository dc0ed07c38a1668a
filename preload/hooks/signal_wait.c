// Every libc way to wait for a signal, or to wait with another mask.
#include "hooks/hook.h"
#include "hooks/signal_mask.h"
#include "signals/mask.h"
#include "signals/pending.h"
#include "signals/program_action.h"
#include "signals/shield.h"
#include "signals/spare.h"
#include "signals/timer.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

// Our tick can be pending only where SIGPROF is really blocked, and then it is taken at once, so the timeout
// stands.
static int wait_for_signal(const sigset_t *set, siginfo_t *info, const struct timespec *timeout) {
    siginfo_t own;
    if (!info) info = &own;
    int number;
    do number = NEXT(sigtimedwait)(set, info, timeout);
    while (number == SIGPROF && self.owns_signals && timer_is_ours(info));
    if (number == SIGPROF && thread.parked) mask_normalise();
    return number;
}

HOOK int sigtimedwait(const sigset_t *restrict set, siginfo_t *restrict info,
                      const struct timespec *restrict timeout) {
    return wait_for_signal(set, info, timeout);
}

HOOK int sigwaitinfo(const sigset_t *restrict set, siginfo_t *restrict info) {
    return wait_for_signal(set, info, NULL);
}

HOOK int sigwait(const sigset_t *restrict set, int *restrict taken) {
    int number = TEMP_FAILURE_RETRY(wait_for_signal(set, NULL, NULL));
    if (number < 0) return errno;
    *taken = number;
    return 0;
}

HOOK int sigpending(sigset_t *set) {
    int result = NEXT(sigpending)(set);
    if (result == 0 && self.owns_signals) MASK_OF(set) = pending_hide_tick(MASK_OF(set));
    return result;
}

struct masked_wait {
    const sigset_t *mask; // For the real call.
    sigset_t translated;
    bool parked;
};

// A mask that lets the program's own SIGPROF through must do so only inside the call, or a wake-up could be
// lost. So the signal is really blocked until then, and the timer rests lest a tick end the wait.
// In a program with no use for SIGPROF, a full mask must not hide the handler that ends the wait.
static void translate_mask(struct masked_wait *wait, const sigset_t *mask) {
    bool handled = program_action_is_handler();
    if (thread.on_spare_signal || (handled && spare_enter(NULL))) {
        thread.wait_mask = MASK_OF(mask);
        thread.in_masked_wait = !(MASK_OF(mask) & MASK_PROF);
    } else if (!handled && !thread.parked) {
        if ((MASK_OF(mask) & MASK_PAIR) != MASK_PAIR || thread.marker_hides) return;
        wait->translated = (sigset_t){{mask_prepare(MASK_OF(mask))}};
        wait->mask = &wait->translated;
    } else if (!(MASK_OF(mask) & MASK_PROF)) {
        mask_park();
        mask_change_real(SIG_BLOCK, MASK_PROF);
        thread.wait_mask = MASK_OF(mask);
        thread.in_masked_wait = wait->parked = true;
    }
}

static void begin_masked_wait(struct masked_wait *wait, const sigset_t *mask) {
    wait->mask = mask;
    wait->parked = false;
    if (!self.owns_signals || !mask || sys_is_bad_pointer(mask)) return;
    translate_mask(wait, mask);
    if (shield_needs_mask()) {
        MASK_OF(&wait->translated) = MASK_OF(wait->mask) | MASK_PROF;
        wait->mask = &wait->translated;
    }
    thread.masked_call = (struct masked_call){MASK_OF(wait->mask), (uintptr_t)wait->mask, (uintptr_t)wait};
}

static int end_masked_wait(const struct masked_wait *wait, int result) {
    thread.in_masked_wait = false;
    thread.masked_call.address = 0;
    if (!wait->parked) return result;
    mask_unpark();
    mask_change_for_program(SIG_UNBLOCK, MASK_PROF);
    return result;
}

static int suspend(const sigset_t *mask) {
    struct masked_wait wait;
    begin_masked_wait(&wait, mask);
    return end_masked_wait(&wait, NEXT(sigsuspend)(wait.mask));
}

HOOK int sigsuspend(const sigset_t *mask) { return suspend(mask); }

HOOK int __sigpause(int signal_or_mask, int is_signal) {
    sigset_t mask = {{is_signal ? 0 : (unsigned)signal_or_mask}};
    if (is_signal) hooks_change_mask(SIG_BLOCK, NULL, &mask);
    return is_signal && sigdelset(&mask, signal_or_mask) != 0 ? -1 : suspend(&mask);
}

HOOK int __xpg_sigpause(int number) { return __sigpause(number, true); }

static int poll_masked(struct pollfd *descriptors, nfds_t count, const struct timespec *timeout,
                       const sigset_t *mask) {
    struct masked_wait wait;
    begin_masked_wait(&wait, mask);
    return end_masked_wait(&wait, NEXT(ppoll)(descriptors, count, timeout, wait.mask));
}

HOOK int ppoll(struct pollfd *descriptors, nfds_t count, const struct timespec *timeout,
               const sigset_t *mask) {
    return poll_masked(descriptors, count, timeout, mask);
}

void __chk_fail(void) __attribute__((noreturn));

// What _FORTIFY_SOURCE turns ppoll into.
HOOK int __ppoll_chk(struct pollfd *descriptors, nfds_t count, const struct timespec *timeout,
                     const sigset_t *mask, size_t size) {
    if (size / sizeof *descriptors < count) __chk_fail();
    return poll_masked(descriptors, count, timeout, mask);
}

HOOK int pselect(int count, fd_set *restrict reading, fd_set *restrict writing, fd_set *restrict failing,
                 const struct timespec *restrict timeout, const sigset_t *restrict mask) {
    struct masked_wait wait;
    begin_masked_wait(&wait, mask);
    return end_masked_wait(&wait, NEXT(pselect)(count, reading, writing, failing, timeout, wait.mask));
}

HOOK int epoll_pwait(int epoll, struct epoll_event *events, int count, int timeout_ms, const sigset_t *mask) {
    struct masked_wait wait;
    begin_masked_wait(&wait, mask);
    return end_masked_wait(&wait, NEXT(epoll_pwait)(epoll, events, count, timeout_ms, wait.mask));
}

HOOK int epoll_pwait2(int epoll, struct epoll_event *events, int count, const struct timespec *timeout,
                      const sigset_t *mask) {
    struct masked_wait wait;
    begin_masked_wait(&wait, mask);
    return end_masked_wait(&wait, NEXT(epoll_pwait2)(epoll, events, count, timeout, wait.mask));
}
