#include "sources/pool/fine_target.h"

#include "os/proc.h"
#include "wire/records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool fine_target_can_be_found(void) { return access("/proc/self/timers", R_OK) == 0; }

void timer_list_clear(struct timer_list *list) {
    if (list->rest) fclose(list->rest);
    VECTOR_FREE(&list->timers);
    map_free(&list->places);
    *list = (struct timer_list){0};
}

static void begin_list(struct timer_list *list, pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/timers", pid);
    timer_list_clear(list);
    *list = (struct timer_list){
        .pid = pid, .is_inner = !proc_shares_namespace(pid, "pid"), .rest = fopen(path, "re")};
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

static bool look_up(struct timer_list *list, pid_t own_tid, struct fine_target *target) {
    struct fine_target next = {.pid = list->pid};
    while (!map_get(&list->places, MAP_KEY(own_tid, 0)) && read_timer(list->rest, &next)) {
        next.own_tid = list->is_inner && next.tid > 0 ? proc_read_own_id(next.tid) : next.tid;
        if (next.own_tid <= 0 || map_get(&list->places, MAP_KEY(next.own_tid, 0))) continue;
        VECTOR_PUSH(&list->timers, next);
        map_put(&list->places, MAP_KEY(next.own_tid, 0), list->timers.count);
    }
    uint64_t place = map_get(&list->places, MAP_KEY(own_tid, 0));
    if (place) *target = list->timers.items[place - 1];
    return place;
}

// A reading misses newer timers, and may skip one while others are deleted.
bool fine_target_find_in(struct timer_list *list, pid_t pid, pid_t own_tid, struct fine_target *target) {
    if (list->pid == pid && look_up(list, own_tid, target)) return true;
    begin_list(list, pid);
    return look_up(list, own_tid, target);
}

bool fine_target_stands(struct timer_list *list, const struct fine_target *target) {
    struct fine_target found;
    return fine_target_find_in(list, target->pid, target->own_tid, &found) && found.tid == target->tid &&
           found.timer == target->timer && found.signal == target->signal;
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
bool fine_target_search(struct timer_list *list, const struct wire_fine_request *request, pid_t own_tid,
                        bool (*is_taken)(const void *context, pid_t pid), const void *context,
                        struct fine_target *target) {
    pid_list pids = {0};
    proc_list(0, &pids);
    bool is_found = false;
    for (size_t index = pids.count; !is_found && index-- > 0;) {
        pid_t pid = pids.items[index];
        is_found = has_own_ids(pid, request) && !is_taken(context, pid) &&
                   fine_target_find_in(list, pid, own_tid, target);
    }
    VECTOR_FREE(&pids);
    return is_found;
}
