#include "hooks/signal_shield.h"

#include "hooks/hook.h"
#include "process/thread_life.h"
#include "signals/mask.h"
#include "signals/spare.h"

#include <sys/signalfd.h>

void hooks_note_signalfd(const void *mask) {
    if (self.settings.shields_calls && self.owns_signals && mask && !sys_is_bad_pointer(mask) &&
        *(const uint64_t *)mask & MASK_PROF)
        spare_move_every_thread();
}

// It would read a tick that the shield holds back.
HOOK int signalfd(int descriptor, const sigset_t *mask, int flags) {
    hooks_note_signalfd(mask);
    return NEXT(signalfd)(descriptor, mask, flags);
}

static bool may_be_held_back(int number) { return number == SIGPROF && self.settings.shields_calls; }

// A tick that falls into the call would swallow a signal that the thread sends to itself.
static void before_sending_to_self(int number) {
    if (may_be_held_back(number) && self.owns_signals && thread.has_timer) spare_enter(NULL);
}

HOOK int raise(int number) {
    before_sending_to_self(number);
    return NEXT(raise)(number);
}

// These two go around a call that sends SIGPROF to a thread of this process. `tid` is zero for any other
// call. After true the signal is on its way, and the call must not be made.
static bool carry_past_shield(int tid) {
    if (tid <= 0) return false;
    if (tid == thread.tid) before_sending_to_self(SIGPROF);
    return spare_carry_sigprof(tid);
}

static int after_sending(int tid, int result) {
    if (result == 0 && tid > 0) spare_nudge(tid);
    return result;
}

HOOK int pthread_kill(pthread_t handle, int number) {
    int target = may_be_held_back(number) ? thread_life_tid_of(handle) : 0;
    return carry_past_shield(target) ? 0 : after_sending(target, NEXT(pthread_kill)(handle, number));
}

HOOK int tgkill(pid_t pid, pid_t tid, int number) {
    int target = pid == self.pid && may_be_held_back(number) ? tid : 0;
    return carry_past_shield(target) ? 0 : after_sending(target, NEXT(tgkill)(pid, tid, number));
}
