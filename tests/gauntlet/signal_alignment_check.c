// Computes and takes signals with the CPU's alignment check on, which handlers inherit. HotSpot switches it
// on for a few instructions to tell a 386 from a 486.
// build: -mno-red-zone
// expect: checked_work=120
#include "burn.h"

enum { ALIGNMENT_CHECK = 1 << 18 };

static volatile int handled, checked;

static inline long flags(void) {
    long value;
    __asm__ volatile("pushfq; pop %0" : "=r"(value) : : "memory");
    return value;
}

static inline void set_flags(long value) {
    __asm__ volatile("push %0; popfq" : : "r"(value) : "memory", "cc");
}

static void count(int number) {
    handled += number > 0;
    checked += (flags() & ALIGNMENT_CHECK) != 0;
}

// libc does not bear the check.
NOINLINE static void checked_work(void) {
    for (long long end = thread_cpu_us() + 60000; thread_cpu_us() < end;) {
        set_flags(flags() | ALIGNMENT_CHECK);
        SPIN(1000000);
        long after = flags();
        set_flags(after & ~ALIGNMENT_CHECK);
        CHECK(after & ALIGNMENT_CHECK);
    }
}

static void take_signal(int number, int action_flags) {
    handle(number, count, action_flags);
    long pid = getpid();
    set_flags(flags() | ALIGNMENT_CHECK);
    raw_syscall(SYS_kill, pid, number, 0, 0);
    set_flags(flags() & ~ALIGNMENT_CHECK);
}

int main(void) {
    static char stack[1 << 16];
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    checked_work();
    take_signal(SIGUSR1, 0);
    take_signal(SIGUSR2, SA_ONSTACK);
    take_signal(SIGPROF, 0);
    checked_work();
    CHECK(handled == 3);
    printf("%d handlers had the check on\n", checked);
    say("ok");
}
