#include "process/filter.h"

#include "binding/redirect.h"
#include "signals/actions.h"
#include "signals/timer.h"
#include "transport/attach.h"
#include "transport/pool.h"
#include "transport/record_clock.h"

#include <linux/seccomp.h>

enum outcome { MAY_ALLOW = 1, MAY_FAIL = 2, MAY_PUNISH = 4 };

enum { MAX_OPEN_BRANCHES = 48, MAX_STEPS = 4 * BPF_MAXINSNS };

// An instruction of the filter. The accumulator is known while it depends on nothing but the call's number.
struct position {
    uint32_t accumulator;
    uint16_t next;
    bool known;
};

static enum outcome outcome_of(uint32_t result) {
    uint32_t action = result & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG) return MAY_ALLOW;
    return action == SECCOMP_RET_ERRNO ? MAY_FAIL : MAY_PUNISH;
}

static bool holds(const struct sock_filter *jump, uint32_t value) {
    switch (BPF_OP(jump->code)) {
    case BPF_JEQ: return value == jump->k;
    case BPF_JGT: return value > jump->k;
    case BPF_JGE: return value >= jump->k;
    default: return value & jump->k;
    }
}

static void compute(const struct sock_filter *step, uint32_t number, struct position *at) {
    if (step->code == (BPF_LD | BPF_W | BPF_ABS)) {
        at->known =
            step->k == offsetof(struct seccomp_data, nr) || step->k == offsetof(struct seccomp_data, arch);
        at->accumulator = step->k == offsetof(struct seccomp_data, nr) ? number : ARCH_AUDIT;
    } else if (step->code == (BPF_ALU | BPF_AND | BPF_K)) {
        at->accumulator &= step->k;
    } else if (BPF_CLASS(step->code) != BPF_ST && BPF_CLASS(step->code) != BPF_STX) {
        at->known = false;
    }
}

// All that the filter can do with this call, whatever the arguments.
static unsigned outcomes_of(const struct sock_fprog *filter, uint32_t number) {
    struct position open[MAX_OPEN_BRANCHES], at = {0};
    size_t open_count = 0;
    unsigned outcomes = 0;
    for (int steps = 0; steps < MAX_STEPS && at.next < filter->len; steps++) {
        const struct sock_filter *step = &filter->filter[at.next++];
        if (BPF_CLASS(step->code) == BPF_RET) {
            outcomes |= step->code == (BPF_RET | BPF_K) ? outcome_of(step->k) : MAY_PUNISH;
            if (!open_count) return outcomes;
            at = open[--open_count];
        } else if (BPF_CLASS(step->code) != BPF_JMP) {
            compute(step, number, &at);
        } else if (BPF_OP(step->code) == BPF_JA) {
            at.next += step->k;
        } else if (at.known && BPF_SRC(step->code) == BPF_K) {
            at.next += holds(step, at.accumulator) ? step->jt : step->jf;
        } else {
            if (open_count == MAX_OPEN_BRANCHES) break;
            open[open_count] = at;
            open[open_count++].next += step->jt;
            at.next += step->jf;
        }
    }
    return MAY_PUNISH;
}

static bool forbids(const struct sock_fprog *filter, uint32_t number) {
    if (!filter) return number != SYS_rt_sigreturn;
    unsigned outcomes = outcomes_of(filter, number);
    return (outcomes & MAY_PUNISH) || !(outcomes & MAY_ALLOW);
}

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
    if (forbids(filter, SYS_clock_gettime)) filter_avoid_clock_calls();

    // The child of a vfork shares this memory, so its parent has to do without those calls too.
    if (!state_is_borrowed()) {
        if (forbids(filter, SYS_rt_tgsigqueueinfo) || forbids(filter, SYS_getpid) ||
            forbids(filter, SYS_gettid) || forbids(filter, SYS_rt_sigreturn))
            actions_drop_crash_handlers();
        if (forbids(filter, SYS_rt_sigreturn)) {
            timer_stop();
            attach_leave(WIRE_GAP_SECCOMP);
        }
    }
    if (forbids(filter, SYS_rt_sigprocmask) && !sys_is_refused(SYS_rt_sigprocmask)) {
        refuse(SYS_rt_sigprocmask);
        actions_wrap_again();
    }
    for (uint32_t number = 0; number < 64 * WIRE_SYSCALL_WORDS; number++)
        if (forbids(filter, number)) refuse(number);
}
