#include "os/proc.h"

#include "base/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// The fields of stat, numbered as in proc(5).
enum {
    STATE = 3,
    PARENT,
    USER_TIME = 14,
    SYSTEM_TIME,
    CHILDREN_USER_TIME,
    CHILDREN_SYSTEM_TIME,
    START_TIME = 22,
    CODE_START = 26,
    STACK_START = 28
};

static ssize_t read_file(const char *path, char *text, size_t room) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = descriptor < 0 ? -1 : read(descriptor, text, room - 1);
    if (descriptor >= 0) close(descriptor);
    text[size > 0 ? size : 0] = '\0';
    return size;
}

ssize_t proc_read(pid_t pid, pid_t tid, const char *name, char *text, size_t room) {
    char path[64];
    if (tid)
        snprintf(path, sizeof path, "/proc/%d/task/%d/%s", pid, tid, name);
    else
        snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    return read_file(path, text, room);
}

bool proc_read_stat(pid_t pid, pid_t tid, struct proc_stat *status) {
    char text[1024];
    proc_read(pid, tid, "stat", text, sizeof text);
    char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || rest < name || strlen(rest) < strlen(") R ")) return false;
    snprintf(status->name, sizeof status->name, "%.*s", (int)(rest - name - 1), name + 1);
    status->letter = rest[2];
    rest += strlen(") R");
    uint64_t fields[STACK_START + 1], tick_ns = (uint64_t)(NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    for (int field = STATE + 1; field <= STACK_START; field++) fields[field] = strtoull(rest, &rest, 10);
    status->parent = (pid_t)fields[PARENT];
    status->cpu_ns = (fields[USER_TIME] + fields[SYSTEM_TIME]) * tick_ns;
    status->children_cpu_ns = (fields[CHILDREN_USER_TIME] + fields[CHILDREN_SYSTEM_TIME]) * tick_ns;
    status->start_ns = fields[START_TIME] * tick_ns;
    status->code_start = fields[CODE_START];
    status->stack_start = fields[STACK_START];
    return true;
}

bool proc_read_schedule(pid_t pid, pid_t tid, struct proc_schedule *schedule) {
    char text[96];
    proc_read(pid, tid, "schedstat", text, sizeof text);
    char *rest = text;
    schedule->cpu_ns = strtoull(rest, &rest, 10);
    schedule->delay_ns = strtoull(rest, &rest, 10);
    schedule->turns = strtoull(rest, &rest, 10);
    if (schedule->cpu_ns) return true;
    struct proc_stat status;
    if (!proc_read_stat(pid, tid, &status)) return false;
    schedule->cpu_ns = status.cpu_ns;
    return true;
}

long proc_read_status_number(pid_t pid, const char *field) {
    char text[8192], heading[32];
    proc_read(pid, 0, "status", text, sizeof text);
    int length = snprintf(heading, sizeof heading, "\n%s:", field);
    const char *line = strstr(text, heading);
    return line ? strtol(line + length, NULL, 10) : -1;
}

void proc_list(pid_t pid, pid_list *list) {
    char path[32] = "/proc";
    if (pid) snprintf(path, sizeof path, "/proc/%d/task", pid);
    list->count = 0;
    DIR *folder = opendir(path);
    if (!folder) return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t id = (pid_t)strtol(entry->d_name, NULL, 10);
        if (id > 0) VECTOR_PUSH(list, id);
    }
    closedir(folder);
}

long proc_last_pid(void) {
    char text[128];
    read_file("/proc/loadavg", text, sizeof text);
    const char *last = strrchr(text, ' ');
    return last ? strtol(last, NULL, 10) : 0;
}
