// Loses samples in one way after another. Each argument is a step and its milliseconds, such as "blocked200".
// Prints each step's name, its start and end in seconds since 1970, and its CPU seconds with its children's.
#include "burn.h"

#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

// No hook sees it.
static long bare_call(long call, long first, long second, long third, long fourth) {
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(call)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return call;
}

static NOINLINE void work(long ms) { BURN(ms); }
static void doze(long ms) { usleep((useconds_t)ms * 1000); }

static NOINLINE void blocked(long ms) {
    uint64_t all = UINT64_MAX, old;
    bare_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, (long)&old, sizeof all);
    work(ms);
    bare_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&old, 0, sizeof all);
}

static void ignored(long ms) {
    long ignore[4] = {(long)SIG_IGN}, old[4];
    bare_call(SYS_rt_sigaction, SIGPROF, (long)ignore, (long)old, sizeof(uint64_t));
    work(ms);
    bare_call(SYS_rt_sigaction, SIGPROF, (long)old, 0, sizeof(uint64_t));
}

static struct job {
    void (*run)(long amount);
    long amount;
} job;

static void *run_job(void *unused) {
    pthread_setname_np(pthread_self(), "worker");
    job.run(job.amount);
    return unused;
}

static void in_thread(void (*run)(long amount), long amount) {
    pthread_t thread;
    job = (struct job){run, amount};
    CHECK(pthread_create(&thread, NULL, run_job, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void thread(long ms) { in_thread(work, ms); }
static void thread_blocked(long ms) { in_thread(blocked, ms); }

static void no_timer(long ms) {
    struct rlimit old;
    CHECK(getrlimit(RLIMIT_SIGPENDING, &old) == 0);
    CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, old.rlim_max}) == 0);
    in_thread(work, ms);
    CHECK(setrlimit(RLIMIT_SIGPENDING, &old) == 0);
}

// Lasts for all later steps.
static void filtered(long ms) {
    struct sock_filter filter[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
                                   BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_timer_create, 0, 1),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                                   BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
    in_thread(work, ms);
}

// Each sample takes much room in the pool, which fills while the parent is stopped.
static NOINLINE void dropped(long ms) {
    char frame[400 * 1024];
    __asm__ volatile("" : : "r"(frame) : "memory");
    CHECK(kill(getppid(), SIGSTOP) == 0);
    work(ms);
    CHECK(kill(getppid(), SIGCONT) == 0);
}

// Each sample takes much room in the profile, for no two stacks are alike.
static NOINLINE void wander(int depth) {
    if (!depth) {
        SPIN(200000);
    } else if (random() % 2) {
        wander(depth - 1);
        __asm__ volatile("nop");
    } else {
        wander(depth - 1);
        NO_TAIL_CALL();
    }
}

static void varied(long ms) { FOR_CPU_MS(ms) wander(400); }

static int run_hidden(void *ms) {
    work((long)ms);
    return 0;
}

static void hidden_thread(long ms) {
    static char stack[1 << 18] __attribute__((aligned(16)));
    static volatile int tid;
    tid = 1;
    CHECK(clone(run_hidden, stack + sizeof stack,
                CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID,
                (void *)ms, NULL, NULL, &tid) > 0);
    while (tid) bare_call(SYS_futex, (long)&tid, FUTEX_WAIT, 1, 0);
}

static void hidden_threads(long ms) {
    for (; ms > 0; ms -= 2) hidden_thread(2);
}

static pid_t hidden_child(void) {
    pid_t child = (pid_t)bare_call(SYS_fork, 0, 0, 0, 0);
    if (child) return child;
    work(2);
    return (pid_t)bare_call(SYS_exit, 0, 0, 0, 0);
}

static void hidden_children(long ms) {
    for (; ms > 0; ms -= 2) wait_for(hidden_child());
}

static void hidden_waits(long ms) {
    for (; ms > 0; ms -= 2) bare_call(SYS_wait4, hidden_child(), 0, 0, 0);
}

// The coarse clock moves at each tick.
static void sleep_past_tick(void) {
    for (long before = clock_us(CLOCK_MONOTONIC_COARSE); clock_us(CLOCK_MONOTONIC_COARSE) == before;)
        usleep(100);
}

static void work_us(long us) { FOR_CPU_US(us) SPIN(1000); }

static void between_ticks(long ms) {
    for (; ms > 0; ms--) sleep_past_tick(), work_us(1000);
}

static void short_threads(long ms) {
    for (; ms > 0; ms--) sleep_past_tick(), in_thread(work_us, 1000);
}

static void tiny_threads(long ms) {
    for (long end_us = clock_us(CLOCK_PROCESS_CPUTIME_ID) + ms * 1000;
         clock_us(CLOCK_PROCESS_CPUTIME_ID) < end_us;)
        in_thread(work_us, 0);
}

static void short_children(long ms) {
    for (; ms > 0; ms--) {
        sleep_past_tick();
        pid_t child = fork();
        if (!child) work_us(1000), _exit(0);
        wait_for(child);
    }
}

static double cpu_seconds(void) {
    struct rusage children;
    CHECK(getrusage(RUSAGE_CHILDREN, &children) == 0);
    return (double)(children.ru_utime.tv_sec + children.ru_stime.tv_sec) +
           (double)(children.ru_utime.tv_usec + children.ru_stime.tv_usec +
                    clock_us(CLOCK_PROCESS_CPUTIME_ID)) /
               1e6;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(long amount);
    } steps[] = {{"work", work},
                 {"sleep", doze},
                 {"blocked", blocked},
                 {"ignored", ignored},
                 {"thread", thread},
                 {"thread-blocked", thread_blocked},
                 {"no-timer", no_timer},
                 {"hidden-thread", hidden_thread},
                 {"hidden-threads", hidden_threads},
                 {"hidden-children", hidden_children},
                 {"hidden-waits", hidden_waits},
                 {"between-ticks", between_ticks},
                 {"short-threads", short_threads},
                 {"tiny-threads", tiny_threads},
                 {"short-children", short_children},
                 {"filtered", filtered},
                 {"dropped", dropped},
                 {"varied", varied}};
    for (int index = 1; index < count; index++) {
        size_t length = strcspn(arguments[index], "0123456789"), step = 0;
        while (strlen(steps[step].name) != length || strncmp(steps[step].name, arguments[index], length) != 0)
            CHECK(++step < sizeof steps / sizeof *steps);
        double start = (double)clock_us(CLOCK_REALTIME) / 1e6, cpu = cpu_seconds();
        steps[step].run(number(arguments[index] + length));
        dprintf(STDOUT_FILENO, "%s %.4f %.4f %.4f\n", steps[step].name, start,
                (double)clock_us(CLOCK_REALTIME) / 1e6, cpu_seconds() - cpu);
    }
}
