// An alarm without SA_RESTART must end a call that sleeps, although a tick, which restarts calls, is
// delivered first. It must end no call that does not sleep.
// expect: after_work
#include "burn.h"
#include <linux/futex.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <ucontext.h>

enum { PIECES = 1024, ROUND_US = 40000, MAX_CALLS = 5000, AGAIN_US = 307 };

WORK(after_work)

static volatile sig_atomic_t must_end;

// The instruction leaves its return address in rcx. So this finds a call that was made and then set back.
static void on_alarm(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(!must_end || registers[REG_RCX] != registers[REG_RIP] + 2);
}

static void interrupt_for_a_while(long number, long a, long b, long c) {
    long long end = thread_cpu_us() + ROUND_US;
    for (int call = 0; call < MAX_CALLS && thread_cpu_us() < end; call++) {
        set_alarm(10 + call % 20, AGAIN_US);
        must_end = 1;
        long result = raw_syscall(number, a, b, c, 0);
        must_end = 0;
        CHECK(result == -EINTR);
    }
    set_alarm(0, 0);
}

static void wait_for_a_child(void) {
    pid_t child = fork();
    while (child == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0) pause();
    interrupt_for_a_while(SYS_wait4, child, 0, 0);
    CHECK(kill(child, SIGKILL) == 0 && wait_for(child) == 128 + SIGKILL);
}

static void on_tick_of_own(int number) { (void)number; }

// The slow instruction draws ticks to the call's start, where the registers of the last pass look like those
// of a call that was set back.
static void repeat_for_a_while(long number, long a, long b, long c) {
    for (long long end = thread_cpu_us() + 4 * ROUND_US; thread_cpu_us() < end;) {
        for (int call = 0; call < 200; call++) {
            long result = number;
            __asm__ volatile("test %%rsp, %%rsp; pause; pause; syscall"
                             : "+a"(result)
                             : "D"(a), "S"(b), "d"(c)
                             : "rcx", "r11", "memory");
            CHECK(result == 0);
        }
    }
}

int main(void) {
    static struct iovec pieces[PIECES];
    static char byte;
    static int word;
    for (int index = 0; index < PIECES; index++) pieces[index] = (struct iovec){&byte, 1};
    struct sigaction action = {.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO};
    int ends[2], sockets[2], holder = open("lock", O_RDWR | O_CREAT, 0600), file = open("lock", O_RDONLY);
    CHECK(sigaction(SIGALRM, &action, NULL) == 0 && pipe(ends) == 0 && flock(holder, LOCK_EX) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 && mkfifo("fifo", 0600) == 0);
    while (send(sockets[0], pieces, sizeof pieces, MSG_DONTWAIT) > 0) continue;

    interrupt_for_a_while(SYS_readv, ends[0], (long)pieces, PIECES);
    interrupt_for_a_while(SYS_writev, sockets[0], (long)pieces, PIECES);
    interrupt_for_a_while(SYS_recvmsg, sockets[0],
                          (long)&(struct msghdr){.msg_iov = pieces, .msg_iovlen = PIECES}, 0);
    interrupt_for_a_while(SYS_futex, (long)&word, FUTEX_WAIT, 0);
    interrupt_for_a_while(SYS_flock, file, LOCK_EX, 0);
    interrupt_for_a_while(SYS_openat, AT_FDCWD, (long)"fifo", O_RDONLY);
    CHECK(unlink("fifo") == 0);
    wait_for_a_child();

    handle(SIGVTALRM, on_tick_of_own, 0);
    CHECK(setitimer(ITIMER_VIRTUAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL) == 0);
    repeat_for_a_while(SYS_read, ends[0], 0, 0);
    repeat_for_a_while(SYS_read, file, (long)&byte, 1);
    repeat_for_a_while(SYS_flock, holder, LOCK_EX, 0);
    after_work(NULL);
    say("ok");
}
