#include "sources/ptrace/kin.h"

#include "base/memory.h"
#include "os/proc.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DEPTH = 4096 }; // Pids that are given out again during the walk could make a ring.

// Adds the device, inode and name of each shared mapping that no path leads to, such as a pool.
static void list_shared_memory(pid_t pid, string_list *names) {
    char *path = memory_format("/proc/%d/maps", pid), *line = NULL;
    FILE *maps = fopen(path, "re");
    for (size_t room = 0; maps && getline(&line, &room, maps) > 0;) {
        char device[16], inode[24], name[32];
        if (strstr(line, " (deleted)\n") &&
            sscanf(line, "%*s rw-s %*s %15s %23s %31s", device, inode, name) == 3)
            VECTOR_PUSH(names, memory_format("%s %s %s", device, inode, name));
    }
    if (maps) fclose(maps);
    free(line);
    free(path);
}

static bool has_any_of(pid_t pid, const string_list *pools) {
    string_list names = {0};
    bool has_any = false;
    list_shared_memory(pid, &names);
    VECTOR_EACH (name, &names)
        VECTOR_EACH (pool, pools) has_any |= strcmp(*name, *pool) == 0;
    string_list_free(&names);
    return has_any;
}

static bool has_any_a_pool(const pid_list *pids) {
    string_list pools = {0};
    bool has_pool = false;
    list_shared_memory(getpid(), &pools);
    VECTOR_EACH (pid, pids) has_pool = has_pool || has_any_of(*pid, &pools);
    string_list_free(&pools);
    return has_pool;
}

// A tickprof that has attached may be among its target's descendants.
bool kin_includes(const struct source_request *request, pid_t pid) {
    const pid_t runner = getpid(), root = request->main_process == MAIN_CHILD ? runner : request->main_pid;
    pid_list line = {0};
    struct proc_stat status;
    for (; pid > 0 && pid != root && pid != runner && line.count < MAX_DEPTH; pid = status.parent) {
        VECTOR_PUSH(&line, pid);
        if (!proc_read_stat(pid, 0, &status)) break;
    }
    bool is_kin = pid == runner ? root == runner && line.count : pid == root || has_any_a_pool(&line);
    VECTOR_FREE(&line);
    return is_kin;
}
