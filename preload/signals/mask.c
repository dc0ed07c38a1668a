#include "signals/mask.h"

#include "arch/relay_stub.h"
#include "signals/fine_clock.h"
#include "signals/timer.h"

uint64_t mask_as_seen(uint64_t real) {
    if (thread.on_spare_signal && (real & MASK_PROF)) return real;
    uint64_t seen = real & ~MASK_PAIR;
    if (real & MASK_MARKER) seen |= MASK_PAIR & ~thread.marker_hides;
    if (!thread.parked) seen |= real & MASK_PROF;
    return seen;
}

uint64_t mask_prepare(uint64_t seen) {
    if (thread.on_spare_signal) {
        if ((seen & MASK_PAIR) == MASK_MARKER) thread.marker_hides = MASK_PROF;
        return seen;
    }
    uint64_t real = seen & ~MASK_PAIR, hides = MASK_PAIR & ~seen;
    if (seen & MASK_PAIR) {
        if (hides != thread.marker_hides && state_is_borrowed()) return seen;
        thread.marker_hides = hides;
        real |= MASK_MARKER;
    }
    thread.in_masked_wait = false;
    mask_unpark();
    return real;
}

uint64_t mask_change_real(int how, uint64_t mask) {
    uint64_t old = 0;
    SYS_OFTEN(rt_sigprocmask, how, &mask, &old, sizeof mask);
    return old;
}

void mask_change_for_program(int how, uint64_t mask) {
    if (!sys_is_refused(SYS_rt_sigprocmask))
        sys_for_program(SYS_rt_sigprocmask, how, (long)&mask, 0, sizeof mask, 0);
}

void mask_change_for_handler(int how, uint64_t mask, const void *interrupted) {
    if (!sys_is_refused(SYS_rt_sigprocmask)) relay_stub_change_mask(how, &mask, interrupted);
}

void mask_normalise(void) {
    uint64_t real = mask_read_real();
    if (real & MASK_PROF) mask_change_real(SIG_SETMASK, mask_prepare(mask_as_seen(real)));
}

void mask_park(void) {
    if (thread.parked) return;
    timer_pause();
    fine_clock_stop(SIGPROF);
    thread.parked = true;
}

void mask_unpark(void) {
    if (!thread.parked || state_is_borrowed()) return;
    thread.parked = false;
    timer_resume();
    fine_clock_ask_for(&thread);
}
