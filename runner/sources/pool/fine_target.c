#include "sources/pool/fine_target.h"

#include "os/proc.h"
#include "wire/records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool fine_target_can_be_found(void) { return access("/proc/self/timers", R_OK) == 0; }

static FILE *open_timers(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/timers", pid);
    return fopen(path, "re");
}

static char *after(char *line, const char *heading) {
    return strncmp(line, heading, strlen(heading)) == 0 ? line + strlen(heading) : NULL;
}

// Skips the program's own timers. The newest come first.
static bool read_timer(FILE *timers, struct fine_target *timer) {
    bool is_ours = false;
    for (char line[96], *rest; timers && fgets(line, sizeof line, timers);) {
        if ((rest = after(line, "ID: "))) {
            timer->timer = (int)strtol(rest, NULL, 10);
        } else if ((rest = after(line, "signal: "))) {
            timer->signal = (int)strtol(rest, &rest, 10);
            is_ours = *rest == '/' && strtoull(rest + 1, NULL, 16) == (uintptr_t)WIRE_TIMER_COOKIE;
        } else if (is_ours && (rest = after(line, "notify: signal/tid."))) {
            timer->tid = (pid_t)strtol(rest, NULL, 10);
            return true;
        }
    }
    return false;
}

bool fine_target_find_in(pid_t pid, pid_t own_tid, struct fine_target *target) {
    FILE *timers = open_timers(pid);
    bool is_inner = !proc_shares_namespace(pid, "pid"), is_found = false;
    *target = (struct fine_target){.pid = pid};
    while (!is_found && read_timer(timers, target))
        is_found = target->tid > 0 && (is_inner ? proc_read_own_id(target->tid) : target->tid) == own_tid;
    if (timers) fclose(timers);
    return is_found;
}

bool fine_target_stands(const struct fine_target *target) {
    FILE *timers = open_timers(target->pid);
    bool is_found = false;
    for (struct fine_target each = {0}; !is_found && read_timer(timers, &each);)
        is_found = each.timer == target->timer && each.tid == target->tid && each.signal == target->signal;
    if (timers) fclose(timers);
    return is_found;
}

uint32_t fine_target_pid_namespace(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/ns/pid", pid);
    struct stat status;
    return stat(path, &status) == 0 ? (uint32_t)status.st_ino : 0;
}

static bool has_own_ids(pid_t pid, const struct wire_fine_request *request) {
    return (!request->pid_namespace || fine_target_pid_namespace(pid) == request->pid_namespace) &&
           proc_read_own_id(pid) == request->pid;
}

// A process that asks is mostly young, so the search begins with the highest pid.
bool fine_target_search(const struct wire_fine_request *request, pid_t own_tid,
                        bool (*is_taken)(const void *context, pid_t pid), const void *context,
                        struct fine_target *target) {
    pid_list pids = {0};
    proc_list(0, &pids);
    bool is_found = false;
    for (size_t index = pids.count; !is_found && index-- > 0;) {
        pid_t pid = pids.items[index];
        is_found =
            has_own_ids(pid, request) && !is_taken(context, pid) && fine_target_find_in(pid, own_tid, target);
    }
    VECTOR_FREE(&pids);
    return is_found;
}
