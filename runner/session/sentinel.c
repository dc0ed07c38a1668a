#include "session/sentinel.h"

#include "os/process_status.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WATCH_PERIOD_MS = 20, ANSWER_TIMEOUT_MS = 500 };

struct question {
    int signal;
    pid_t stopped;
    int dismissed;
};

static bool is_readable_within(int channel, int timeout_ms) {
    return poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, timeout_ms) > 0;
}

static bool hangs_up_within(int channel, int timeout_ms) {
    return poll(&(struct pollfd){.fd = channel}, 1, timeout_ms) > 0;
}

static bool take_signal(int signal) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    return sigtimedwait(&only, NULL, &(struct timespec){0}) == signal;
}

// Ends when the runner's end of the channel closes, however the runner ends.
static __attribute__((noreturn)) void serve(int channel, pid_t runner, const string_list *leftovers) {
    // `pkill tickprof` must not look like a signal to the group.
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    dup2(channel, 0);
    closefrom(1);

    struct question question = {0};
    for (;;) {
        while (question.stopped && !is_readable_within(0, WATCH_PERIOD_MS))
            if (process_status_letter(question.stopped) != 'T') kill(runner, SIGCONT);
        if (read(0, &question, sizeof question) != sizeof question) {
            VECTOR_EACH (path, leftovers) unlink(*path);
            _exit(0);
        }
        if (question.dismissed) _exit(0);
        int answer = question.signal && take_signal(question.signal) ? question.signal : 0;
        if (question.signal) send(0, &answer, sizeof answer, MSG_NOSIGNAL);
    }
}

struct sentinel sentinel_start(const string_list *leftovers) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return (struct sentinel){0, -1};
    pid_t runner = getpid(), pid = fork();
    if (pid == 0) serve(ends[1], runner, leftovers);
    close(ends[1]);
    return (struct sentinel){pid, ends[0]};
}

static bool ask(const struct sentinel *sentinel, struct question question) {
    return sentinel->pid > 0 && send(sentinel->channel, &question, sizeof question,
                                     MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof question;
}

void sentinel_stop(struct sentinel *sentinel) {
    if (sentinel->pid > 0) {
        // Only a stopped one needs force, which an outer tickprof would report.
        if (!ask(sentinel, (struct question){.dismissed = true}) ||
            process_status_letter(sentinel->pid) == 'T' ||
            !hangs_up_within(sentinel->channel, ANSWER_TIMEOUT_MS))
            kill(sentinel->pid, SIGKILL);
        waitpid(sentinel->pid, NULL, 0);
    }
    if (sentinel->channel >= 0) close(sentinel->channel);
    *sentinel = (struct sentinel){0, -1};
}

static bool take_from_sentinel(const struct sentinel *sentinel, int signal) {
    int answer = 0;
    while (sentinel->pid > 0 && recv(sentinel->channel, &answer, sizeof answer, MSG_DONTWAIT) > 0)
        continue; // Late.
    return ask(sentinel, (struct question){.signal = signal}) &&
           is_readable_within(sentinel->channel, ANSWER_TIMEOUT_MS) &&
           recv(sentinel->channel, &answer, sizeof answer, 0) == sizeof answer && answer == signal;
}

bool sentinel_saw(const struct sentinel *sentinel, int signal) {
    if (!take_from_sentinel(sentinel, signal)) return false;
    // Only real-time signals queue. A repeat that merged with this one in the sentinel would pass for one
    // that was sent to the runner alone.
    while (signal < SIGRTMIN && take_signal(signal) && take_from_sentinel(sentinel, signal)) continue;
    return true;
}

bool sentinel_watch(const struct sentinel *sentinel, pid_t stopped) {
    return ask(sentinel, (struct question){.stopped = stopped});
}
