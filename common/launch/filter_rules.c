#include "common/launch/filter_rules.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"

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

bool filter_rules_forbid(const struct sock_fprog *filter, uint32_t number) {
    if (!filter) return number != SYS_rt_sigreturn;
    unsigned outcomes = outcomes_of(filter, number);
    return (outcomes & MAY_PUNISH) || !(outcomes & MAY_ALLOW);
}

bool filter_rules_are_readable(const struct sock_fprog *filter) {
    return filter && !sys_is_bad_pointer(filter) && filter->filter && filter->len &&
           filter->len <= BPF_MAXINSNS && !sys_is_bad_pointer(filter->filter) &&
           !sys_is_bad_pointer(filter->filter + filter->len - 1);
}

void filter_rules_add_refusals(const struct sock_fprog *filter, uint64_t refused[WIRE_SYSCALL_WORDS]) {
    for (uint32_t number = 0; number < 64 * WIRE_SYSCALL_WORDS; number++)
        if (filter_rules_forbid(filter, number))
            __atomic_fetch_or(&refused[number / 64], UINT64_C(1) << (number % 64), __ATOMIC_RELAXED);
}

const char *filter_rules_find_vital(const uint64_t refused[WIRE_SYSCALL_WORDS]) {
    // clang-format off
    static const struct { uint16_t number; char name[16]; } vital[] = {
#define CALL(name) {SYS_##name, #name}
        CALL(rt_sigreturn), CALL(rt_sigprocmask), CALL(rt_sigaction), CALL(rt_sigpending), CALL(sigaltstack),
        CALL(getpid), CALL(gettid), CALL(mmap), CALL(munmap), CALL(mprotect),
        CALL(timer_create), CALL(timer_settime), CALL(timer_delete)};
    // clang-format on
    for (size_t index = 0; index < COUNT_OF(vital); index++)
        if (refused[vital[index].number / 64] >> vital[index].number % 64 & 1) return vital[index].name;
    return NULL;
}
