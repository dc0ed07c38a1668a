#include "os/perf.h"

#include "os/seccomp.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_once_t filter_test = PTHREAD_ONCE_INIT;
static bool is_filtered;

// Without attributes the kernel answers EFAULT, or EACCES under Debian's paranoia.
static void test_filter(void) { is_filtered = !seccomp_allows(SYS_perf_event_open, EFAULT, EACCES); }

int perf_open(struct perf_event_attr *attributes, pid_t pid, int cpu, int group, unsigned long flags) {
    pthread_once(&filter_test, test_filter);
    if (is_filtered) {
        errno = EPERM;
        return -1;
    }
    attributes->size = sizeof *attributes;
    return (int)syscall(SYS_perf_event_open, attributes, pid, cpu, group, flags | PERF_FLAG_FD_CLOEXEC);
}

static bool read_setting(const char *path, long *level) {
    char text[32];
    FILE *file = fopen(path, "re");
    bool is_known = file && fgets(text, sizeof text, file);
    if (file) fclose(file);
    if (is_known) *level = strtol(text, NULL, 10);
    return is_known;
}

long perf_max_frequency(void) {
    long frequency;
    return read_setting("/proc/sys/kernel/perf_event_max_sample_rate", &frequency) ? frequency : LONG_MAX;
}

bool perf_explain(int number, const struct perf_event_attr *attributes, bool is_for_others,
                  struct error *cause) {
    long level, needed = is_for_others ? 0 : attributes->exclude_kernel ? 2 : 1;
    if (is_filtered) return error_set(cause, "a seccomp filter forbids perf_event_open, as Docker's does");
    if (number == ENOSYS || number == ENODEV || !read_setting("/proc/sys/kernel/perf_event_paranoid", &level))
        return error_set(cause, "this kernel has no perf_event_open");
    if (number == EACCES && level > needed)
        return error_set(cause, "kernel.perf_event_paranoid is %ld; this takes %ld or less, or CAP_PERFMON",
                         level, needed);
    if (number == EACCES || number == EPERM)
        return error_set(cause, "a security module or the process's privileges forbid perf_event_open");
    if ((number == ENOENT || number == EOPNOTSUPP) && attributes->type != PERF_TYPE_SOFTWARE)
        return error_set(cause, "this machine has no PMU that can do that");
    return error_set(cause, "perf_event_open failed: %s", strerror(number));
}
