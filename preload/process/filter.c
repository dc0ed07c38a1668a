#include "process/filter.h"

#include "binding/redirect.h"
#include "common/launch/filter_rules.h"
#include "signals/actions.h"
#include "signals/timer.h"
#include "transport/attach.h"
#include "transport/pool.h"
#include "transport/record_clock.h"

static void refuse(uint32_t number) {
    __atomic_fetch_or(&sys_refused[number / 64], UINT64_C(1) << (number % 64), __ATOMIC_RELAXED);
}

static int read_runner_clock(clockid_t clock, struct timespec *now) {
    (void)clock;
    uint64_t now_ns = pool_heartbeat_ns();
    *now = (struct timespec){(time_t)(now_ns / 1000000000), (long)(now_ns % 1000000000)};
    return 0;
}

// The vDSO makes a system call where the clock source is not the cycle counter, but not for the coarse clock.
// Among the kernels that need the shield are some whose vDSO always does.
void filter_avoid_clock_calls(void) {
    record_clock_use_coarse();
    if (!self.settings.shields_calls) return;
    self.read_clock = read_runner_clock;
    self.clock_shift_ns = 0;
}

void filter_obey(const struct sock_fprog *filter) {
    redirect_every_symbol();
    if (filter_rules_forbid(filter, SYS_clock_gettime)) filter_avoid_clock_calls();

    // The child of a vfork shares this memory, so its parent has to do without those calls too.
    if (!state_is_borrowed()) {
        if (filter_rules_forbid(filter, SYS_rt_tgsigqueueinfo) || filter_rules_forbid(filter, SYS_getpid) ||
            filter_rules_forbid(filter, SYS_gettid) || filter_rules_forbid(filter, SYS_rt_sigreturn))
            actions_drop_crash_handlers();
        if (filter_rules_forbid(filter, SYS_rt_sigreturn)) {
            timer_stop();
            attach_leave(WIRE_GAP_SECCOMP);
        }
    }
    if (filter_rules_forbid(filter, SYS_rt_sigprocmask) && !sys_is_refused(SYS_rt_sigprocmask)) {
        refuse(SYS_rt_sigprocmask);
        actions_wrap_again();
    }
    filter_rules_add_refusals(filter, sys_refused);
}
