#include "signals/pending.h"

#include "signals/mask.h"
#include "signals/timer.h"

// The kernel takes an arbitrary siginfo only from a thread that names itself, even for the whole process.
void pending_send_again(const siginfo_t *info, bool to_thread) {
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
    pending_send_again(&taken, taken.si_code == SI_TKILL);
    return MAY_BE_PROGRAMS;
}

void pending_drop_tick(void) { take_pending_tick(); }

// gVisor also lists a tick that is not blocked, and so has been handled by now.
uint64_t pending_hide_tick(uint64_t pending) {
    if (thread.on_spare_signal) return pending & ~MASK_BIT(SPARE_SIGNAL);
    if (!(pending & MASK_PROF) || thread.parked) return pending;
    enum pending found;
    do found = take_pending_tick();
    while (found == TICK_DROPPED);
    return found == NONE_PENDING ? pending & ~MASK_PROF : pending;
}
