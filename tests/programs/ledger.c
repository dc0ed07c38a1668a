// ledger CASE [NUMBER...]: allocates under conditions that could cost a count or a free. Whatever `churn`
// and `hold` allocate is freed again. At the end it prints its process id, and the bytes and calls of all its
// threads. It allocates nothing else, but for libc's blocks for threads.
#include "burn.h"
#include "tickprof.h"

#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>

enum { MAX_HELD = 1 << 23, LEAK_BYTES = 1000, LEAKS = 100, MAILBOXES = 16 };

static _Atomic long total_bytes, total_calls;
static void *volatile last, **held;
static long held_count, numbers[3];

// As most programs have one.
static NOINLINE void *xmalloc(size_t size) {
    void *block = malloc(size);
    CHECK(block);
    total_bytes += (long)size;
    total_calls++;
    return block;
}

static NOINLINE void leak(size_t size) { last = xmalloc(size); }

static NOINLINE void churn(size_t size) {
    free(xmalloc(size));
    NO_TAIL_CALL();
}

static NOINLINE void hold(long count, size_t size) {
    while (count-- > 0) held[held_count++] = xmalloc(size);
}

static void release(void) {
    while (held_count) free(held[--held_count]);
}

static void leak_some(void) {
    for (int index = 0; index < LEAKS; index++) leak(LEAK_BYTES);
}

static void report(void) {
    char line[64];
    int length = snprintf(line, sizeof line, "%d %ld %ld\n", getpid(), (long)total_bytes, (long)total_calls);
    CHECK(write(STDOUT_FILENO, line, (size_t)length) == length);
}

// BYTES in blocks of SIZE, each beside CHURN others.
// The calls stay within one page of the stack, as they do in 99% of runs.
static void beside_churn(void) {
    volatile char padding[(uintptr_t)__builtin_frame_address(0) % 4096 + 2048];
    padding[0] = 0;
    (void)padding;
    CHECK(feclearexcept(FE_ALL_EXCEPT) == 0);
    for (long left = numbers[0]; left > 0; left -= numbers[1]) {
        leak((size_t)numbers[1]);
        for (long turn = 0; turn < numbers[2]; turn++) churn((size_t)numbers[1]);
    }
    CHECK(!fetestexcept(FE_ALL_EXCEPT));
}

static void tiny(void) {
    for (long turn = 0; turn < numbers[0]; turn++) {
        churn(0);
        if (turn % 10 == 0) leak(0);
        if (turn % 100 == 0) hold(1, 4000), release();
    }
}

static void many(void) {
    hold(numbers[0], 24);
    leak_some();
    release();
}

// The test lets the runner go on once this process has ended.
static void stopped_runner(void) {
    hold(numbers[0], 100);
    leak_some();
    CHECK(kill(getppid(), SIGSTOP) == 0);
    hold(numbers[0], 100);
    release();
}

static void killed_runner(void) {
    hold(1000, 100);
    CHECK(kill(getppid(), SIGKILL) == 0);
    hold(numbers[0], 100);
    release();
}

static void *allocate_in_pause(void *barrier) {
    churn(1);
    pthread_barrier_wait(barrier), pthread_barrier_wait(barrier);
    free(last = malloc(5000));
    pthread_barrier_wait(barrier), pthread_barrier_wait(barrier);
    churn(2);
    return NULL;
}

static void paused(void) {
    pthread_barrier_t barrier;
    pthread_t other;
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0 &&
          pthread_create(&other, NULL, allocate_in_pause, &barrier) == 0);
    hold(1000, 100);
    pthread_barrier_wait(&barrier);
    tickprof_pause();
    pthread_barrier_wait(&barrier);
    release();
    last = malloc(1 << 20);
    pthread_barrier_wait(&barrier);
    tickprof_resume();
    pthread_barrier_wait(&barrier);
    CHECK(pthread_join(other, NULL) == 0);
    leak_some();
}

static void change_user(void) { CHECK(setresuid(65534, 65534, 65534) == 0); }

static void limit_memory(void) { CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){300 << 20, 300 << 20}) == 0); }

// Whether it may or not.
static void lock_memory(void) {
    mlockall(MCL_CURRENT | MCL_ONFAULT);
    munlockall();
}

static void hold_across(void (*change)(void)) {
    hold(2000, 100);
    change();
    hold(2000, 100);
    leak_some();
    release();
}

static void new_user(void) { hold_across(change_user); }

static void memory_limit(void) { hold_across(limit_memory); }

static void locked_memory(void) { hold_across(lock_memory); }

// The limit leaves no room for the pool.
static void lost_link(void) {
    hold(2000, 1000);
    usleep(30000);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){1 << 20, RLIM_INFINITY}) == 0);
    release();
}

static void *_Atomic mailboxes[MAILBOXES];

// Each thread frees the others' blocks, and gets their addresses again.
static void *trade(void *unused) {
    for (long turn = 0; turn < numbers[1]; turn++) {
        void *block = xmalloc(40);
        if (turn % 2) {
            CHECK((block = realloc(block, 400)));
            total_bytes += 400;
            total_calls++;
        }
        free(atomic_exchange(&mailboxes[turn % MAILBOXES], block));
    }
    return unused;
}

static pthread_barrier_t all_started;

static void *trade_together(void *unused) {
    churn(8);
    pthread_barrier_wait(&all_started);
    return trade(unused);
}

// THREADS at once, with TURNS each, ROUNDS times.
static void threads(void) {
    static pthread_t handles[20000];
    pthread_attr_t small;
    CHECK(pthread_attr_init(&small) == 0 &&
          pthread_attr_setstacksize(&small, (size_t)PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_barrier_init(&all_started, NULL, (unsigned)numbers[0]) == 0);
    for (long round = 0; round < numbers[2]; round++) {
        for (long index = 0; index < numbers[0]; index++)
            CHECK(pthread_create(&handles[index], &small, trade_together, NULL) == 0);
        for (long index = 0; index < numbers[0]; index++) CHECK(pthread_join(handles[index], NULL) == 0);
    }
    for (int index = 0; index < MAILBOXES; index++) free(mailboxes[index]);
    leak_some();
}

static pid_t fork_unseen(void) {
    long result;
    __asm__ volatile("syscall" : "=a"(result) : "a"((long)SYS_fork) : "rcx", "r11", "memory");
    return (pid_t)result;
}

static pid_t fork_by_number(void) { return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); }

// Each child frees its copies of the parent's leaks.
static void forks(void) {
    pid_t (*const ways[])(void) = {fork, _Fork, fork_by_number, fork_unseen};
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        leak(LEAKS / 4 * (size_t)LEAK_BYTES);
        hold(100, 100);
        pid_t child = ways[way]();
        if (child == 0) {
            total_bytes = total_calls = 0;
            free(last);
            release();
            for (int turn = 0; turn < 1000; turn++) churn(100);
            if (ways[way] != fork_unseen) report();
            _exit(0);
        }
        CHECK(wait_for(child) == 0);
        release();
    }
}

static volatile sig_atomic_t forked_count, is_child;

static void fork_in_handler(int signal) {
    (void)signal;
    if (forked_count == numbers[0]) return;
    forked_count++;
    is_child = _Fork() == 0;
}

// CHILDREN that return from a handler into the hooks, and leak as their parent does.
static void handler_forks(void) {
    signal(SIGALRM, fork_in_handler);
    CHECK(setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL) == 0);
    while (forked_count < numbers[0] && !is_child) churn(100);
    usleep(30000);
    leak_some();
    if (is_child) _exit(0);
    while (wait(NULL) > 0) continue;
}

// CHILDREN that are all alive at once.
static void crowd(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    for (long turn = 0; turn < numbers[0]; turn++) {
        pid_t child = fork();
        CHECK(child >= 0);
        if (child) continue;
        leak(LEAK_BYTES);
        close(ends[1]);
        _exit((int)read(ends[0], &(char){0}, 1));
    }
    close(ends[1]);
    while (wait(NULL) > 0) continue;
}

static void *map_megabyte(void) {
    return mmap(NULL, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void unblockable(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigprocmask, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    void *before = map_megabyte();
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0);
    CHECK(munmap(before, 1 << 20) == 0 && munmap(map_megabyte(), 1 << 20) == 0);
    total_bytes = 2 << 20;
    total_calls = 2;
}

static void *spike(void *unused) {
    churn((size_t)numbers[0] * 100);
    return unused;
}

static void run_thread(void *(*routine)(void *), void *argument) {
    pthread_t handle;
    CHECK(pthread_create(&handle, NULL, routine, argument) == 0 && pthread_join(handle, NULL) == 0);
}

static void *replace_all(void *has_spike) {
    for (long index = 0; index < numbers[0]; index++) {
        void *block = xmalloc(100);
        free(held[index]);
        held[index] = block;
        if (has_spike && index == numbers[0] / 8) run_thread(spike, NULL);
    }
    return NULL;
}

// A thread replaces the BLOCKS of one that has ended, in step. Meanwhile the heap is twice as large for a
// moment.
static void relay(void) {
    run_thread(replace_all, NULL);
    run_thread(replace_all, held);
}

// CHILDREN that are killed in the middle of their churn.
static void kills(void) {
    for (long turn = 0; turn < numbers[0]; turn++) {
        pid_t child = fork();
        while (child == 0) churn(100);
        usleep((useconds_t)(500 + turn * 37 % 1000));
        CHECK(kill(child, SIGKILL) == 0);
        wait_for(child);
    }
    leak_some();
}

static NOINLINE void *outlast_a_free(void) {
    void *block = xmalloc(64);
    NO_TAIL_CALL();
    return block;
}

// Of each three blocks only that of `churn` is freed as the next thing.
static void temporaries(void) {
    for (long turn = 0; turn < numbers[0]; turn++) {
        churn(64);
        hold(1, 64);
        void *block = outlast_a_free();
        release();
        free(block);
    }
}

int main(int argc, char **argv) {
#define CASE(name)                                                                                           \
    { #name, name }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(beside_churn),  CASE(tiny),        CASE(many),          CASE(stopped_runner),
                 CASE(killed_runner), CASE(paused),      CASE(new_user),      CASE(memory_limit),
                 CASE(locked_memory), CASE(lost_link),   CASE(threads),       CASE(forks),
                 CASE(kills),         CASE(temporaries), CASE(handler_forks), CASE(crowd),
                 CASE(unblockable),   CASE(relay)};
    static void *few[200000];
    for (int index = 2; index < argc && index < 5; index++) numbers[index - 2] = number(argv[index]);
    held = strcmp(argv[1], "many") == 0 ? sbrk(MAX_HELD * (long)sizeof *held) : few;
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        if (strcmp(argv[1], cases[index].name) != 0) continue;
        cases[index].run();
        report();
        return 0;
    }
    return 2;
}
