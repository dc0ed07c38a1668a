#include "os/inner_pids.h"

#include "base/memory.h"
#include "os/proc.h"

#include <string.h>

enum { MAX_NESTING = 8, MAX_GENERATIONS = 64 };

// A process's pid in each namespace, from the runner's inwards.
struct nested_pids {
    size_t count;
    pid_t ids[MAX_NESTING];
};

static struct nested_pids *read_nested(pid_t pid) {
    struct nested_pids *nested = memory_zeroed(1, sizeof *nested);
    char text[8192];
    proc_read(pid, 0, "status", text, sizeof text);
    char *next = strstr(text, "\nNSpid:");
    if (next) next += strlen("\nNSpid:");
    while (next && *next == '\t' && nested->count < MAX_NESTING)
        nested->ids[nested->count++] = (pid_t)strtol(next, &next, 10);
    return nested;
}

size_t inner_pids_scan(struct inner_pids *pids) {
    struct inner_pids present = {0};
    pid_list list = {0};
    size_t files = 0;
    proc_list(0, &list);
    VECTOR_EACH (pid, &list) {
        struct nested_pids *known = map_get_pointer(&pids->by_pid, MAP_KEY(*pid, 0));
        files += !known;
        map_remove(&pids->by_pid, MAP_KEY(*pid, 0));
        map_put_pointer(&present.by_pid, MAP_KEY(*pid, 0), known ? known : read_nested(*pid));
    }
    VECTOR_FREE(&list);
    inner_pids_free(pids);
    *pids = present;
    return files;
}

static bool descends_from(pid_t pid, pid_t ancestor) {
    struct proc_stat status = {.parent = pid};
    for (int step = 0; step < MAX_GENERATIONS && status.parent && status.parent != ancestor; step++)
        if (!proc_read_stat(status.parent, 0, &status)) return false;
    return status.parent == ancestor;
}

pid_t inner_pids_find(const struct inner_pids *pids, pid_t init, pid_t inner_pid) {
    const struct nested_pids *first = map_get_pointer(&pids->by_pid, MAP_KEY(init, 0));
    if (!first || first->count < 2) return 0;
    MAP_EACH (entry, &pids->by_pid) {
        const struct nested_pids *each = entry->pointer;
        if (each->ids[first->count - 1] == inner_pid && descends_from(each->ids[0], init))
            return each->ids[0];
    }
    return 0;
}

void inner_pids_free(struct inner_pids *pids) {
    MAP_EACH (entry, &pids->by_pid) free(entry->pointer);
    map_free(&pids->by_pid);
}
