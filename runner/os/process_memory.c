#include "os/process_memory.h"

#include "os/proc.h"

#include <unistd.h>

static bool read_through(pid_t pid, pid_t tid, struct process_memory *memory) {
    char text[128], *rest = text;
    proc_read(pid, tid, "statm", text, sizeof text);
    if (!strtoull(rest, &rest, 10)) return false;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), resident = strtoull(rest, &rest, 10);
    uint64_t shared = strtoull(rest, NULL, 10);
    *memory = (struct process_memory){resident * page, resident > shared ? (resident - shared) * page : 0};
    return true;
}

// A first thread that has exited shows no memory, though the others run on.
bool process_memory_read(pid_t pid, struct process_memory *memory) {
    if (read_through(pid, 0, memory)) return true;
    pid_list tids = {0};
    proc_list(pid, &tids);
    bool is_known = false;
    VECTOR_EACH (tid, &tids) is_known = is_known || (*tid != pid && read_through(pid, *tid, memory));
    VECTOR_FREE(&tids);
    return is_known;
}
