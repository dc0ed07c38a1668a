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

typedef VECTOR(struct pollfd) descriptor_list;
enum { SIGNALS, CONTROL, FIRST_SOURCE }; // Their order in it.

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

static bool has_child(const struct supervisor *supervisor) {
    return supervisor->capabilities->main_process == MAIN_CHILD;
}

static bool is_in_foreground(void) {
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0) return false;
    bool foreground = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return foreground;
}

// A thread that is in a ptrace stop would stay so for as long as the runner does.
static void before_stopping(const struct supervisor *supervisor) {
    SOURCES_WITH (release_threads, source, supervisor->sources) source->type->release_threads(source);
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
    collector_post(collector,
                   &(struct event){.type = EVENT_REAPED, .reaped = {(uint64_t)cpu_ns, pid, status}});
}

static bool is_for_a_source(const struct supervisor *supervisor, pid_t pid, int status) {
    SOURCES_WITH (on_wait, source, supervisor->sources)
        if (source->type->on_wait(source, pid, status)) return true;
    return false;
}

static void reap(const struct supervisor *supervisor, struct outcome *outcome) {
    int status;
    struct rusage usage;
    pid_t pid;
    // The recorder's thread has children of its own when the collection ends early.
    while ((pid = wait4(-1, &status, WNOHANG | WUNTRACED | __WNOTHREAD, &usage)) > 0) {
        if (is_for_a_source(supervisor, pid, status) || !has_child(supervisor)) continue;
        if (WIFSTOPPED(status)) {
            if (pid == supervisor->main_pid) stop_with_program(supervisor, WSTOPSIG(status));
        } else if (pid == supervisor->sentinel->pid) {
            supervisor->sentinel->pid = 0;
        } else {
            usage_on_reaped(supervisor->usage, &usage);
            post_reaped(supervisor->collector, pid, status, &usage);
            if (pid != supervisor->main_pid || outcome->main_ended) continue;
            outcome->main_ended = true;
            outcome->over = !supervisor->waits_for_all;
            outcome->result.wait_status = status;
            sentinel_stop(supervisor->sentinel);
        }
    }
    if (pid < 0 && errno == ECHILD && has_child(supervisor)) outcome->over = true;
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

bool supervisor_signal_asks_to_end(int signal) {
    struct sigaction inherited;
    return (signal == SIGINT || signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT) &&
           sigaction(signal, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN;
}

static void on_signal(const struct supervisor *supervisor, const siginfo_t *info, struct outcome *outcome) {
    int signal = info->si_signo;
    if (signal == SIGINT && info->si_code == SI_KERNEL) outcome->result.interrupted = true;
    outcome->result.was_asked_to_end |= supervisor_signal_asks_to_end(signal);
    if (signal == SIGCHLD) {
        reap(supervisor, outcome);
    } else if (!outcome->main_ended && has_child(supervisor)) {
        pass_on(supervisor, info);
    } else if (supervisor_signal_asks_to_end(signal) || (signal == SIGINT && !has_child(supervisor))) {
        outcome->over = true;
    } else if (signal == SIGTSTP) {
        before_stopping(supervisor);
        raise(SIGSTOP);
    }
}

static void finish_sources(const struct supervisor *supervisor) {
    SOURCES_WITH (finish, source, supervisor->sources) source->type->finish(source);
}

static bool has_lost_main(const struct supervisor *supervisor) {
    SOURCES_WITH (has_lost_main, source, supervisor->sources)
        if (source->type->has_lost_main(source)) return true;
    return false;
}

// Returns the time of the next call.
static uint64_t poll_collection(const struct supervisor *supervisor, const struct pollfd *watched,
                                struct outcome *outcome) {
    uint64_t next_ns = control_poll(supervisor->control, watched[CONTROL].revents);
    bool should_stop = control_reason_to_stop(supervisor->control);
    bool has_ended = should_stop || collector_state(supervisor->collector) == COLLECTOR_DETACHED;
    if (has_ended) finish_sources(supervisor);
    if (should_stop) collector_end(supervisor->collector);
    for (size_t index = 0; index < supervisor->sources->count; index++) {
        struct event_source *source = supervisor->sources->items[index];
        if (!source->type->poll) continue;
        uint64_t due_ns = source->type->poll(source, watched[FIRST_SOURCE + index].revents);
        next_ns = MIN(next_ns, due_ns);
    }
    if (!has_child(supervisor) && (has_ended || has_lost_main(supervisor))) outcome->over = true;
    return next_ns;
}

static void watch(descriptor_list *watched, int descriptor) {
    VECTOR_PUSH(watched, (struct pollfd){.fd = descriptor, .events = POLLIN});
}

struct supervisor_result supervisor_run(const struct supervisor *supervisor) {
    sigset_t signals;
    supervisor_signals(&signals);
    int signal_descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
    descriptor_list watched = {0};
    watch(&watched, signal_descriptor);
    watch(&watched, control_descriptor(supervisor->control));
    VECTOR_EACH (source, supervisor->sources)
        watch(&watched, (*source)->type->descriptor ? (*source)->type->descriptor(*source) : -1);

    struct outcome outcome = {0};
    while (!outcome.over) {
        uint64_t next_ns = poll_collection(supervisor, watched.items, &outcome), now_ns = clock_now_ns();
        if (outcome.over) break;
        uint64_t wait_ns =
            MIN(next_ns - MIN(next_ns, now_ns), signal_descriptor < 0 ? BLIND_POLL_NS : INT64_MAX);
        struct timespec timeout = {(time_t)(wait_ns / NS_PER_SECOND), (long)(wait_ns % NS_PER_SECOND)};
        ppoll(watched.items, watched.count, &timeout, NULL);
        siginfo_t info;
        if (sigtimedwait(&signals, &info, &(struct timespec){0}) > 0) on_signal(supervisor, &info, &outcome);
    }
    finish_sources(supervisor);
    before_stopping(supervisor);
    if (signal_descriptor >= 0) close(signal_descriptor);
    VECTOR_FREE(&watched);
    return outcome.result;
}
