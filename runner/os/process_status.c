#include "os/process_status.h"

#include "base/clock.h"
#include "os/proc.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char process_status_letter(pid_t pid) {
    struct proc_stat status;
    return (char)(proc_read_stat(pid, 0, &status) ? status.letter : 0);
}

uint64_t process_status_start_ns(pid_t pid) {
    struct proc_stat status;
    uint64_t suspended_ns = clock_read_ns(CLOCK_BOOTTIME) - clock_now_ns() + NS_PER_MS;
    return proc_read_stat(pid, 0, &status) && status.start_ns > suspended_ns ? status.start_ns - suspended_ns
                                                                             : 0;
}

bool process_status_exists(pid_t pid) { return kill(pid, 0) == 0 || errno == EPERM; }

// A process whose first thread has ended shows as a zombie while the others run. Each thread is a link.
static bool has_other_threads(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_nlink > 3;
}

bool process_status_is_running(pid_t pid) {
    return process_status_exists(pid) && (process_status_letter(pid) != 'Z' || has_other_threads(pid));
}

uint64_t process_status_cpu_ns(pid_t pid) {
    clockid_t clock;
    return clock_getcpuclockid(pid, &clock) == 0 ? clock_read_ns(clock) : 0;
}

// A process in an uninterruptible wait may hold the lock that the read takes.
size_t process_status_command_line(pid_t pid, char *words, size_t room) {
    ssize_t size = process_status_letter(pid) == 'D' ? 0 : proc_read(pid, 0, "cmdline", words, room);
    return size > 0 ? (size_t)size : 0;
}
