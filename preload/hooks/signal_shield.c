// Uses of SIGPROF that the shield's block of it would disturb. On a kernel that needs none they only call
// through.
#include "handler/mask.h"
#include "handler/spare.h"
#include "hooks/hooks.h"
#include "thread_life.h"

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

HOOK int pthread_kill(pthread_t handle, int number) {
    int tid = may_be_held_back(number) ? thread_life_tid_of(handle) : 0;
    if (tid > 0 && tid == thread.tid) before_sending_to_self(number);
    if (tid > 0 && spare_carry_sigprof(tid)) return 0;
    int error = NEXT(pthread_kill)(handle, number);
    if (!error && tid > 0) spare_nudge(tid);
    return error;
}

HOOK int tgkill(pid_t pid, pid_t tid, int number) {
    bool concerns_shield = pid == self.pid && may_be_held_back(number);
    if (concerns_shield && tid == thread.tid) before_sending_to_self(number);
    if (concerns_shield && spare_carry_sigprof(tid)) return 0;
    int result = NEXT(tgkill)(pid, tid, number);
    if (result == 0 && concerns_shield) spare_nudge(tid);
    return result;
}
