#include "signals/pending.h"

#include "signals/fine_clock.h"
#include "signals/mask.h"
#include "signals/timer.h"
#include "transport/fine_slots.h"

// The kernel takes an arbitrary siginfo only from a thread that names itself, even for the whole process.
void pending_send_again(const siginfo_t *info, bool to_thread) {
    long pid = SYS(getpid, 0), tid = SYS(gettid, 0);
    long result = to_thread ? SYS(rt_tgsigqueueinfo, pid, tid, info->si_signo, info)
                            : SYS(rt_sigqueueinfo, tid, info->si_signo, info);
    if (result < 0) SYS(tgkill, pid, tid, info->si_signo);
}

// Drops ours, of both clocks. Returns whether one of the program's may be left.
static bool drop_ours(int signal) {
    uint64_t wanted = MASK_BIT(signal);
    for (;;) {
        siginfo_t taken = {0};
        long result = SYS(rt_sigtimedwait, &wanted, &taken, &(struct timespec){0}, sizeof wanted);
        if (result != signal) return result != -EAGAIN;
        if (timer_is_ours(&taken)) continue;
        pending_send_again(&taken, taken.si_code == SI_TKILL);
        return true;
    }
}

void pending_drop_tick(void) { drop_ours(SIGPROF); }

// A clock that is closed already may have left a signal too.
bool pending_stop_fine_clock_for_exec(void) {
    int signal = timer_signal();
    if (!fine_slots_are_in_use() || !(mask_read_real() & MASK_BIT(signal)) || state_is_borrowed())
        return false;
    bool had_clock = fine_clock_stop(signal);
    drop_ours(signal);
    return had_clock;
}

// gVisor also lists a tick that is not blocked, and so has been handled by now.
uint64_t pending_hide_tick(uint64_t pending) {
    if (thread.on_spare_signal) return pending & ~MASK_BIT(SPARE_SIGNAL);
    if (!(pending & MASK_PROF) || thread.parked) return pending;
    return drop_ours(SIGPROF) ? pending : pending & ~MASK_PROF;
}
