#include "session/supervisor.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define BLIND_POLL_NS (20 * NS_PER_MS) // Only where there is no signalfd to sleep on.
#define SETTLE_LIMIT_NS (200 * NS_PER_MS)

struct outcome {
    bool main_ended, over;
    struct supervisor_result result;
};

void supervisor_signals(sigset_t *signals) {
    static const int handled[] = {SIGCHLD, SIGHUP,  SIGINT,    SIGQUIT, SIGTERM,   SIGUSR1, SIGUSR2,
                                  SIGALRM, SIGCONT, SIGTSTP,   SIGTTIN, SIGTTOU,   SIGPWR,  SIGWINCH,
                                  SIGURG,  SIGIO,   SIGVTALRM, SIGPROF, SIGSTKFLT, SIGXCPU};
    sigemptyset(signals);
    for (size_t index = 0; index < COUNT_OF(handled); index++) sigaddset(signals, handled[index]);
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++) sigaddset(signals, signal);
}

static bool is_in_foreground(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0) return false;
    bool foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return foreground;
}

// A thread that stopped for a sample would stay so for as long as the runner does.
static void before_stopping(const struct supervisor *supervisor) {
    if (supervisor->tracer) tracer_settle(supervisor->tracer, SETTLE_LIMIT_NS);
}

// The shell takes the terminal back only when its own child stops.
static void stop_with_program(const struct supervisor *supervisor, int signal) {
    if (signal == SIGSTOP && !is_in_foreground()) return;
    if (!sentinel_watch(supervisor->sentinel, supervisor->main_pid)) return;
    before_stopping(supervisor);
    sigset_t only, before;
    sigemptyset(&only);
    sigaddset(&only, signal);
    raise(signal);
    pthread_sigmask(SIG_UNBLOCK, &only, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    sentinel_watch(supervisor->sentinel, 0);
}

static void post_reaped(struct collector *collector, pid_t pid, int status, const struct rusage *usage) {
    int64_t cpu_ns = (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_SECOND +
                     (usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * NS_PER_US;
    struct wire_reaped reaped = {.record = {.size = sizeof reaped, .type = WIRE_REAPED},
                                 .cpu_ns = (uint64_t)cpu_ns,
                                 .pid = pid,
                                 .wait_status = status};
    collector_post(collector, &reaped.record);
}

static void reap(const struct supervisor *supervisor, struct outcome *outcome) {
    int status;
    struct rusage usage;
    pid_t pid;
    // The recorder's thread has children of its own when the collection ends early.
    while ((pid = wait4(-1, &status, WNOHANG | WUNTRACED | __WNOTHREAD, &usage)) > 0) {
        if (supervisor->tracer && tracer_on_wait(supervisor->tracer, pid, status)) continue;
        if (supervisor->is_attached) continue;
        if (WIFSTOPPED(status)) {
            if (pid == supervisor->main_pid) stop_with_program(supervisor, WSTOPSIG(status));
        } else if (pid == supervisor->sentinel->pid) {
            supervisor->sentinel->pid = 0;
        } else {
            usage_on_reaped(supervisor->usage, &usage);
            if (supervisor->tracer) tracer_catch_up(supervisor->tracer);
            if (!supervisor->tracer || pid == supervisor->main_pid)
                post_reaped(supervisor->collector, pid, status, &usage);
            if (pid != supervisor->main_pid || outcome->main_ended) continue;
            outcome->main_ended = true;
            outcome->over = !supervisor->waits_for_all;
            outcome->result.wait_status = status;
            sentinel_stop(supervisor->sentinel);
        }
    }
    if (pid < 0 && errno == ECHILD && !supervisor->is_attached) outcome->over = true;
}

// A stop signal and SIGCONT each wipe out the other while it is pending, in the sentinel too.
static bool is_overtaken(int signal) {
    sigset_t pending;
    sigpending(&pending);
    if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU) return sigismember(&pending, SIGCONT);
    return signal == SIGCONT && (sigismember(&pending, SIGTSTP) || sigismember(&pending, SIGTTIN) ||
                                 sigismember(&pending, SIGTTOU));
}

// The program gets each signal once: not again if it went to the whole group, and not back if it sent it.
static void pass_on(const struct supervisor *supervisor, const siginfo_t *info) {
    pid_t sender = info->si_code == SI_USER || info->si_code == SI_QUEUE ? info->si_pid : -1;
    bool to_group = supervisor->sentinel->pid > 0 ? sentinel_saw(supervisor->sentinel, info->si_signo)
                                                  : info->si_code == SI_KERNEL;
    if (sender == supervisor->main_pid || (sender > 0 && sender == supervisor->sentinel->pid)) return;
    pid_t group = getpgid(supervisor->main_pid);
    if ((to_group && group == getpgrp()) || is_overtaken(info->si_signo)) return;
    if (info->si_signo == SIGXCPU && sender < 0) return; // The runner's own limit.

    // In the runner's place the program would have led the group already, and so not have left it.
    if (to_group && group == supervisor->main_pid && getpgrp() == getpid())
        killpg(group, info->si_signo);
    else if (info->si_code == SI_QUEUE)
        sigqueue(supervisor->main_pid, info->si_signo, info->si_value);
    else
        kill(supervisor->main_pid, info->si_signo);
}

static bool asks_to_end(int signal) {
    struct sigaction inherited;
    return (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) &&
           sigaction(signal, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN;
}

static void on_signal(const struct supervisor *supervisor, const siginfo_t *info, struct outcome *outcome) {
    int signal = info->si_signo;
    if (signal == SIGINT && info->si_code == SI_KERNEL) outcome->result.interrupted = true;
    if (signal == SIGCHLD) {
        reap(supervisor, outcome);
    } else if (!outcome->main_ended && !supervisor->is_attached) {
        pass_on(supervisor, info);
    } else if (asks_to_end(signal) || (signal == SIGINT && supervisor->is_attached)) {
        outcome->over = true;
    } else if (signal == SIGTSTP) {
        before_stopping(supervisor);
        raise(SIGSTOP);
    }
}

// Returns the time of the next call.
static uint64_t tend_collection(const struct supervisor *supervisor, bool has_caller,
                                struct outcome *outcome) {
    struct tracer *tracer = supervisor->tracer;
    uint64_t next_ns = control_poll(supervisor->control, has_caller);
    bool should_stop = control_reason_to_stop(supervisor->control);
    if (tracer && (should_stop || collector_state(supervisor->collector) == COLLECTOR_DETACHED))
        tracer_finish(tracer);
    if (should_stop) collector_end(supervisor->collector);
    if (!tracer) return next_ns;
    uint64_t next_look_ns = tracer_tend(tracer);
    if (supervisor->is_attached && !tracer_has_main(tracer)) outcome->over = true;
    return MIN(next_ns, next_look_ns);
}

struct supervisor_result supervisor_run(const struct supervisor *supervisor) {
    sigset_t signals;
    supervisor_signals(&signals);
    enum { SIGNALS, SERVER, CONTROL };
    struct pollfd sources[] = {
        [SIGNALS] = {.fd = signalfd(-1, &signals, SFD_CLOEXEC), .events = POLLIN},
        [SERVER] = {.fd = supervisor->server ? listener_descriptor(supervisor->server) : -1,
                    .events = POLLIN},
        [CONTROL] = {.fd = control_descriptor(supervisor->control), .events = POLLIN}};
    struct outcome outcome = {0};
    while (!outcome.over) {
        uint64_t next_ns = tend_collection(supervisor, sources[CONTROL].revents, &outcome),
                 now_ns = clock_now_ns();
        if (outcome.over) break;
        uint64_t wait_ns =
            MIN(next_ns - MIN(next_ns, now_ns), sources[SIGNALS].fd < 0 ? BLIND_POLL_NS : INT64_MAX);
        struct timespec timeout = {(time_t)(wait_ns / NS_PER_SECOND), (long)(wait_ns % NS_PER_SECOND)};
        if (ppoll(sources, COUNT_OF(sources), &timeout, NULL) > 0 && sources[SERVER].revents)
            listener_serve(supervisor->server);
        siginfo_t info;
        if (sigtimedwait(&signals, &info, &(struct timespec){0}) > 0) on_signal(supervisor, &info, &outcome);
    }
    if (supervisor->tracer) tracer_finish(supervisor->tracer);
    before_stopping(supervisor);
    if (sources[SIGNALS].fd >= 0) close(sources[SIGNALS].fd);
    return outcome.result;
}
