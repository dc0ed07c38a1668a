#include "os/proc.h"

#include "base/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { STATUS_BYTES = 8192 };

// The fields of stat, numbered as in proc(5).
enum {
    STATE = 3,
    PARENT,
    FLAGS = 9,
    USER_TIME = 14,
    SYSTEM_TIME,
    CHILDREN_USER_TIME,
    CHILDREN_SYSTEM_TIME,
    START_TIME = 22,
    CODE_START = 26,
    STACK_START = 28,
    WAIT_STATUS = 52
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
    uint64_t fields[WAIT_STATUS + 1], tick_ns = (uint64_t)(NS_PER_SECOND / sysconf(_SC_CLK_TCK));
    for (int field = STATE + 1; field <= WAIT_STATUS; field++) fields[field] = strtoull(rest, &rest, 10);
    status->parent = (pid_t)fields[PARENT];
    status->flags = fields[FLAGS];
    status->wait_status = (int)fields[WAIT_STATUS];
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

// The rest of that line, in `text`; or NULL.
static char *read_status_line(pid_t pid, const char *field, char text[STATUS_BYTES]) {
    char heading[32];
    proc_read(pid, 0, "status", text, STATUS_BYTES);
    int length = snprintf(heading, sizeof heading, "\n%s:", field);
    char *line = strstr(text, heading);
    if (!line) return NULL;
    line += length;
    line[strcspn(line, "\n")] = '\0';
    return line;
}

long proc_read_status_number(pid_t pid, const char *field) {
    char text[STATUS_BYTES];
    const char *line = read_status_line(pid, field, text);
    return line ? strtol(line, NULL, 10) : -1;
}

uint64_t proc_read_status_bits(pid_t pid, const char *field) {
    char text[STATUS_BYTES];
    const char *line = read_status_line(pid, field, text);
    return line ? strtoull(line, NULL, 16) : 0;
}

uid_t proc_read_effective_user(pid_t pid) {
    char text[STATUS_BYTES], *line = read_status_line(pid, "Uid", text);
    return line && strtol(line, &line, 10) >= 0 ? (uid_t)strtol(line, NULL, 10) : (uid_t)-1;
}

pid_t proc_read_own_id(pid_t id) {
    char text[STATUS_BYTES];
    const char *line = read_status_line(id, "NSpid", text), *last = line ? strrchr(line, '\t') : NULL;
    return last ? (pid_t)strtol(last, NULL, 10) : id;
}

bool proc_shares_namespace(pid_t pid, const char *kind) {
    char own_path[64], other_path[64];
    snprintf(own_path, sizeof own_path, "/proc/self/ns/%s", kind);
    snprintf(other_path, sizeof other_path, "/proc/%d/ns/%s", pid, kind);
    struct stat own, other;
    return stat(own_path, &own) != 0 || stat(other_path, &other) != 0 || own.st_ino == other.st_ino;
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

bool proc_list_holds(const pid_list *list, pid_t id) {
    VECTOR_EACH (each, list)
        if (*each == id) return true;
    return false;
}

int proc_open_last_pid(void) { return open("/proc/loadavg", O_RDONLY | O_CLOEXEC); }

long proc_last_pid(int descriptor) {
    char text[128] = "";
    const char *last = pread(descriptor, text, sizeof text - 1, 0) > 0 ? strrchr(text, ' ') : NULL;
    return last ? strtol(last, NULL, 10) : 0;
}
