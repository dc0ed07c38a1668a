#include "sources/ptrace/filters.h"

#include "base/memory.h"
#include "common/launch/filter_rules.h"
#include "sources/ptrace/permission.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/ptrace.h>
#include <unistd.h>

#define HAS_FILTER "has a seccomp filter that may kill it for the sampler's system calls"

// Zero without any. Before Linux 5.9 the kernel does not say how many.
static long count_filters(pid_t tid) {
    long mode = proc_read_status_number(tid, "Seccomp");
    if (mode != SECCOMP_MODE_FILTER) return mode == SECCOMP_MODE_STRICT ? -1 : 0;
    long count = proc_read_status_number(tid, "Seccomp_filters");
    return count > 0 ? count : 1;
}

// As after `docker exec`.
static bool is_in_own_container(pid_t tid) {
    char own[4096], other[4096];
    proc_read(getpid(), 0, "cgroup", own, sizeof own);
    proc_read(tid, 0, "cgroup", other, sizeof other);
    return strcmp(own, other) == 0 && proc_shares_namespace(tid, "mnt");
}

static bool can_read_filters(void) {
    return count_filters(getpid()) == 0 && proc_read_status_bits(getpid(), "CapEff") >> CAP_SYS_ADMIN & 1;
}

enum filter_verdict filters_judge(const pid_list *tids, bool is_descendant, struct error *cause) {
    long count = tids->count ? count_filters(tids->items[0]) : 0;
    bool are_alike = count >= 0;
    VECTOR_EACH (tid, tids)
        are_alike &= count_filters(*tid) == count || !proc_read_stat(*tid, 0, &(struct proc_stat){0});
    if (are_alike && !count) return FILTERS_ALLOW;
    if (are_alike && count == count_filters(getpid()) &&
        (is_descendant || is_in_own_container(tids->items[0])) && permission_for_samplers_calls())
        return FILTERS_ALLOW;
    if (are_alike && can_read_filters()) return FILTERS_NEED_READING;
    error_set(cause,
              HAS_FILTER
              "%s. Start it with `tickprof record -- COMMAND`, which reads a filter before it takes effect",
              are_alike ? ", and only root can read which it allows" : "");
    return FILTERS_MAY_KILL;
}

bool filters_read(pid_t tid, uint64_t refused[WIRE_SYSCALL_WORDS], struct error *cause) {
    struct sock_filter *rules = memory_zeroed(BPF_MAXINSNS, sizeof *rules);
    long index = 0;
    for (long length; (length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, index, rules)) > 0; index++)
        filter_rules_add_refusals(&(struct sock_fprog){(unsigned short)length, rules}, refused);
    bool is_read = index > 0 && errno == ENOENT;
    free(rules);
    if (!is_read) return error_set(cause, HAS_FILTER ", and this kernel does not show which it allows");
    const char *vital = filter_rules_find_vital(refused);
    return !vital || error_set(cause, HAS_FILTER ": it forbids %s", vital);
}
