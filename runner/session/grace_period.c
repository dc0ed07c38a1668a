#include "session/grace_period.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/proc.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STEP_US 10000
#define PERIOD_NS NS_PER_SECOND
#define LIMIT_NS (30 * NS_PER_SECOND)
#define START_UP_CPU_NS (50 * NS_PER_MS) // More than a shell's child needs to reach exec.

static bool stat_entry(pid_t pid, const char *name, struct stat *status) {
    char *path = memory_format("/proc/%d/%s", pid, name);
    bool found = stat(path, status) == 0;
    free(path);
    return found;
}

static bool shares_entry(pid_t pid, const char *name) {
    struct stat own, other;
    return stat_entry(getpid(), name, &own) && stat_entry(pid, name, &other) && own.st_dev == other.st_dev &&
           own.st_ino == other.st_ino;
}

static bool is_record_command(pid_t pid) {
    char words[4096];
    ssize_t size = proc_read(pid, 0, "cmdline", words, sizeof words);
    for (const char *word = words; word < words + size; word += strlen(word) + 1)
        if (strcmp(word, "record") == 0 || strcmp(word, "-collect") == 0) return shares_entry(pid, "exe");
    return false;
}

// The supervisor has a signalfd from when the program has started.
static bool is_supervising(pid_t pid) {
    char *pattern = memory_format("/proc/%d/fd/*", pid);
    glob_t links = {0};
    bool found = false;
    glob(pattern, GLOB_NOSORT, NULL, &links);
    for (size_t index = 0; index < links.gl_pathc && !found; index++) {
        char target[32] = {0};
        found =
            readlink(links.gl_pathv[index], target, sizeof target - 1) > 0 && strstr(target, "[signalfd]");
    }
    globfree(&links);
    free(pattern);
    return found;
}

static bool may_be_starting(pid_t pid, const struct proc_stat *self) {
    struct proc_stat process;
    if (pid == getpid() || !proc_read_stat(pid, 0, &process) ||
        (process.parent != self->parent && !shares_entry(pid, "cwd")))
        return false;
    // The sentinel is a fork of its runner.
    if (is_record_command(pid)) return !shares_entry(process.parent, "exe") && !is_supervising(pid);
    bool wants_to_run = process.letter == 'R' || process.letter == 'D';
    return wants_to_run && process.cpu_ns < START_UP_CPU_NS && process.start_ns <= self->start_ns;
}

static bool sees_a_start(void) {
    struct proc_stat self;
    if (!proc_read_stat(getpid(), 0, &self)) return false;
    pid_list pids = {0};
    proc_list(0, &pids);
    bool found = false;
    VECTOR_EACH (pid, &pids) found = found || may_be_starting(*pid, &self);
    VECTOR_FREE(&pids);
    return found;
}

// The caller has one more try after the last scan, since a start may have ended just before it.
bool grace_period_wait(struct grace_period *grace_period) {
    uint64_t now_ns = clock_now_ns();
    if (grace_period->is_over) return false;
    if (!grace_period->start_ns)
        *grace_period = (struct grace_period){.start_ns = now_ns, .end_ns = now_ns + PERIOD_NS};
    if (now_ns >= grace_period->end_ns) {
        grace_period->is_over = now_ns - grace_period->start_ns >= LIMIT_NS || !sees_a_start();
        grace_period->end_ns = clock_now_ns() + PERIOD_NS;
    }
    usleep(STEP_US);
    return true;
}
