// fine_hazard NAME [PROGRAM]: does what the fine clock's signal could spoil, and prints "ok". Some cases stop
// their parent, which must be tickprof. Those that exec run PROGRAM, a copy of this one.
#include "burn.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { ROUNDS = 20000000 };

// Past any hook, as a runtime's own assembly would.
static long raw_call(long number, long first, long second, long third, long fourth) {
    register long r10 __asm__("r10") = fourth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

static void change_every_signal(int how) {
    uint64_t all = ~UINT64_C(0);
    CHECK(raw_call(SYS_rt_sigprocmask, how, (long)&all, 0, sizeof all) == 0);
}

NOINLINE void before(void) { BURN(20); }
NOINLINE void after(void) { BURN(40); }

static volatile sig_atomic_t signal_count;
static int own_event;

static void count_signal(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    CHECK(info->si_code == POLL_IN && info->si_fd == own_event);
    signal_count++;
}

// A handler for SIGPROF also moves a preloaded thread to a real-time signal.
static void handle_sigprof(void) {
    CHECK(sigaction(SIGPROF, &(struct sigaction){.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO},
                    NULL) == 0);
}

// With the number that tickprof's own signals carry.
static void own_perf_signal(void) {
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof clock,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = 1000000,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    handle_sigprof();
    own_event = dup2((int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0), 1021);
    CHECK(fcntl(own_event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, getpid()}) == 0);
    CHECK(fcntl(own_event, F_SETSIG, SIGPROF) == 0 && fcntl(own_event, F_SETFL, O_ASYNC) == 0);
    BURN(40);
    CHECK(ioctl(own_event, PERF_EVENT_IOC_DISABLE, 0) == 0 && signal_count >= 10);
}

static void full_queue(void) {
    handle_sigprof();
    before();
    sigset_t queued;
    sigemptyset(&queued);
    sigaddset(&queued, SIGRTMIN);
    CHECK(sigprocmask(SIG_BLOCK, &queued, NULL) == 0);
    struct rlimit none = {0, 0};
    CHECK(raw_call(SYS_prlimit64, 0, RLIMIT_SIGPENDING, (long)&none, 0) == 0);
    CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){0}) == -1 && errno == EAGAIN);
    BURN(5);
    struct sigaction found;
    CHECK(sigaction(SIGIO, NULL, &found) == 0 && found.sa_handler == SIG_DFL);

    pid_t child = fork();
    if (child == 0) _exit(raise(SIGIO));
    CHECK(wait_for(child) == 128 + SIGIO);
}

static long queued_signals(void) {
    char text[4096] = "";
    int status = open("/proc/self/status", O_RDONLY);
    CHECK(read(status, text, sizeof text - 1) > 0 && close(status) == 0);
    return number(strstr(text, "SigQ:") + strlen("SigQ:"));
}

// Prints by how much the queue has grown.
static void long_block(void) {
    handle_sigprof();
    before();
    CHECK(kill(getppid(), SIGSTOP) == 0);
    long queued = queued_signals();
    change_every_signal(SIG_BLOCK);
    BURN(500);
    printf("%ld\n", queued_signals() - queued);
    change_every_signal(SIG_UNBLOCK);
    CHECK(kill(getppid(), SIGCONT) == 0);
}

static void blocked_exec(char *program) {
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
    // The search is user code that runs under the new program's mask.
    static char path[100000];
    for (char *next = path; next < path + sizeof path - 3; next += 2) memcpy(next, "/:", 2);
    CHECK(setenv("PATH", path, 1) == 0);
    execlp("missing", "missing", NULL);
    before();
    execl(program, program, "none_pending", NULL);
    CHECK(!"exec");
}

// The change of the limit closes the clock, and its last signal stays.
static void exec_after_close(char *program) {
    change_every_signal(SIG_BLOCK);
    BURN(5);
    struct rlimit queue;
    CHECK(getrlimit(RLIMIT_SIGPENDING, &queue) == 0 && setrlimit(RLIMIT_SIGPENDING, &queue) == 0);
    execl(program, program, "none_pending", NULL);
    CHECK(!"exec");
}

static void none_pending(void) {
    uint64_t pending = 0;
    CHECK(raw_call(SYS_rt_sigpending, (long)&pending, sizeof pending, 0, 0) == 0 && !pending);
    change_every_signal(SIG_UNBLOCK);
}

NOINLINE void in_child(void) { BURN(40); }

// Leaves room for a few timers, but not for a clock's signals.
static void crowded_queue(void) {
    long most = queued_signals() + 12;
    CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){most, most}) == 0);
    pid_t child = fork();
    if (child == 0) {
        in_child();
        exit(0);
    }
    CHECK(wait_for(child) == 0);
}

// A sample copies all of the array, which takes longer than the shortest interval.
NOINLINE void on_large_stack(void) {
    volatile char array[480 * 1024];
    for (size_t index = 0; index < sizeof array; index += 512) array[index] = 1;
    SPIN(ROUNDS);
}

// Prints the CPU time of the same work on both stacks.
static void large_stack(void) {
    long start_us = thread_cpu_us();
    SPIN(ROUNDS);
    long small_us = thread_cpu_us();
    on_large_stack();
    printf("%ld %ld\n", small_us - start_us, thread_cpu_us() - small_us);
}

// Each of its system calls would trap, and so would the return from a handler.
static void dispatch_with_stopped_runner(void) {
    static volatile char selector;
    CHECK(kill(getppid(), SIGSTOP) == 0);
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector) == 0);
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    SPIN(ROUNDS);
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    CHECK(prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0) == 0);
    CHECK(kill(getppid(), SIGCONT) == 0);
}

int main(int count, char **arguments) {
    CHECK(count == 2 || count == 3);
    char *next_program = arguments[count == 3 ? 2 : 0];
    const char *name = arguments[1];
    before();
    if (strcmp(name, "own_perf_signal") == 0) own_perf_signal();
    if (strcmp(name, "full_queue") == 0) full_queue();
    if (strcmp(name, "crowded_queue") == 0) crowded_queue();
    if (strcmp(name, "large_stack") == 0) large_stack();
    if (strcmp(name, "long_block") == 0) long_block();
    if (strcmp(name, "blocked_exec") == 0) blocked_exec(next_program);
    if (strcmp(name, "exec_after_close") == 0) exec_after_close(next_program);
    if (strcmp(name, "none_pending") == 0) none_pending();
    if (strcmp(name, "dispatch_with_stopped_runner") == 0) dispatch_with_stopped_runner();
    after();
    puts("ok");
}
