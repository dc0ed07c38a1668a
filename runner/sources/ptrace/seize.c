// An exec holds a lock that PTRACE_SEIZE needs, and keeps it until the threads that it has killed are reaped.
// If one of them is traced, only the tracer can do that, so a seize must be able to give up. The kernel
// restarts it after any signal, which leaves a jump out of the handler.
#include "sources/ptrace/seize.h"

#include "base/clock.h"
#include "os/proc.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define SEIZE_LIMIT_NS (50 * NS_PER_MS)
#define TIMER_SIGNAL SIGXFSZ // The runner neither passes it on nor has a use for it.

static timer_t timer;
static bool has_timer;
static sigjmp_buf way_out;
static volatile sig_atomic_t is_seizing;

static void on_timer(int signal, siginfo_t *info, void *context) {
    (void)signal, (void)context;
    if (info->si_code == SI_TIMER && is_seizing) siglongjmp(way_out, 1);
}

static void make_timer(void) {
    if (has_timer) return;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = TIMER_SIGNAL};
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0) return;
    struct sigaction action = {.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART};
    sigaction(TIMER_SIGNAL, &action, NULL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, TIMER_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    has_timer = true;
}

static void set_timer(long delay_ns) {
    is_seizing = delay_ns > 0;
    if (has_timer) timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay_ns}, NULL);
}

bool seize_thread(pid_t tid, long options) {
    make_timer();
    if (sigsetjmp(way_out, false)) {
        is_seizing = false;
        if (seize_holds(tid)) return true;
        errno = EAGAIN;
        return false;
    }
    set_timer(SEIZE_LIMIT_NS);
    int failure = ptrace(PTRACE_SEIZE, tid, NULL, options) != 0 ? errno : 0;
    set_timer(0);
    errno = failure;
    return !failure;
}

bool seize_holds(pid_t tid) { return proc_read_status_number(tid, "TracerPid") == gettid(); }
