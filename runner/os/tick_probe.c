#include "os/tick_probe.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

// More than a machine can clear, so that a read surely spans a tick. Counting ticks would not do: in an
// emulator on a busy host they can all fall between the calls.
enum { BYTES_PER_NS = 64, MAX_READS = 8 };

static volatile sig_atomic_t ticks;

static void count_tick(int signal) { ticks += signal == SIGPROF; }

// A read of /dev/zero stops short for a signal.
static bool reads_stay_whole(int64_t tick_ns) {
    struct iovec pieces[IOV_MAX], piece = {.iov_len = (size_t)tick_ns * BYTES_PER_NS / IOV_MAX};
    piece.iov_base = memory_zeroed(1, piece.iov_len);
    for (size_t index = 0; index < IOV_MAX; index++) pieces[index] = piece;
    sigset_t none;
    sigemptyset(&none);
    timer_t timer;
    int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    if (zero < 0 || sigaction(SIGPROF, &(struct sigaction){.sa_handler = count_tick}, NULL) != 0 ||
        sigprocmask(SIG_SETMASK, &none, NULL) != 0 ||
        timer_create(CLOCK_THREAD_CPUTIME_ID, &(struct sigevent){.sigev_signo = SIGPROF}, &timer) != 0 ||
        timer_settime(timer, 0, &(struct itimerspec){{0, tick_ns / 2}, {0, 1}}, NULL) != 0)
        return false;
    for (int count = 0; count < MAX_READS; count++) {
        if (readv(zero, pieces, IOV_MAX) != (ssize_t)(IOV_MAX * piece.iov_len)) return false;
        if (ticks > 0) return true;
    }
    return false;
}

// In a child, which may have the signal and the timer to itself.
static bool passes_test(int64_t tick_ns) {
    pid_t child = fork();
    if (child == 0) _exit(!reads_stay_whole(tick_ns));
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

// gVisor reports no tick here. Its timers fire from a thread of its own, at any time.
static bool emulates_ticks(void) {
    struct timespec resolution = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
    return clock_ns_of(resolution) < NS_PER_MS / 2;
}

// Its CPU clocks move in whole ticks, and that thread sleeps for as long as the timer has left. With 1 ns
// left it would spin, even while the program sleeps.
int64_t tick_probe_least_expiry_ns(int64_t tick_ns) { return emulates_ticks() ? tick_ns / 2 : 1; }

// It is new in Linux 5.9.
static bool may_have_task_work(const struct utsname *kernel) {
    char *rest;
    long major = strtol(kernel->release, &rest, 10), minor = *rest ? strtol(rest + 1, NULL, 10) : 0;
    return (major > 5 || (major == 5 && minor >= 9)) && !emulates_ticks();
}

bool tick_probe_interrupts_calls(int64_t tick_ns) {
    struct utsname kernel = {0};
    if (uname(&kernel) != 0 || !may_have_task_work(&kernel)) return true;
    uint64_t build = map_key_of_string(map_key_of_string(0, kernel.release).first, kernel.version).first;
    char *folder = memory_format("/tmp/tickprof-%u", (unsigned)geteuid());
    char *mark = memory_format("%s/task-work-%016" PRIx64, folder, build);
    struct stat status;
    bool is_safe = lstat(mark, &status) == 0 && status.st_uid == geteuid();
    if (!is_safe && (is_safe = passes_test(tick_ns))) {
        if (mkdir(folder, 0755) == 0) chmod(folder, 0755);
        mkdir(mark, 0755);
    }
    free(mark);
    free(folder);
    return !is_safe;
}
