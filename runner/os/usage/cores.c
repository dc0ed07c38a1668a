#include "os/usage/cores.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/usage/cgroup.h"
#include "os/usage/counters.h"
#include "os/usage/kernel_text.h"

#include <ctype.h>
#include <math.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

// At first the program may still be a launcher such as taskset, with the affinity that it inherited.
#define SETTLING_NS (100 * NS_PER_MS)

enum { MAX_CPUS = 8192 };

struct cpu_mask {
    cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
};

// The columns of a CPU's line in /proc/stat. Those that follow repeat parts of the first two.
enum { IDLE = 3, IO_WAIT, COLUMN_COUNT = 8 };

struct cpu_ticks {
    double idle, all;
};
typedef VECTOR(struct cpu_ticks) ticks_by_cpu;

struct cores {
    pid_t main_pid;
    uint64_t settled_ns;
    struct cpu_mask allowed; // To any thread, at any poll.
    bool allowed_is_settled;
    ticks_by_cpu first_ticks;

    char *membership; // The text from which `cgroup` was found.
    struct cgroup *cgroup;
    double earlier_throttled_seconds; // In the cgroups that it has left.
    struct measure quota, throttled, idle;
};

static ticks_by_cpu read_ticks(void) {
    ticks_by_cpu list = {0};
    char *text = kernel_text_read("/proc/stat");
    for (char *next = text; (next = strstr(next, "\ncpu"));) {
        next += strlen("\ncpu");
        size_t cpu = isdigit((unsigned char)*next) ? strtoul(next, &next, 10) : MAX_CPUS;
        if (cpu >= MAX_CPUS) continue;
        while (list.count <= cpu) VECTOR_PUSH(&list, {0});
        for (int column = 0; column < COLUMN_COUNT; column++) {
            double ticks = (double)strtoull(next, &next, 10);
            list.items[cpu].all += ticks;
            if (column == IDLE || column == IO_WAIT) list.items[cpu].idle += ticks;
        }
    }
    free(text);
    return list;
}

static struct measure measure_idle(const struct cores *cores) {
    struct measure idle = {0};
    ticks_by_cpu now = read_ticks();
    for (size_t cpu = 0; cpu < now.count && cpu < cores->first_ticks.count; cpu++) {
        struct cpu_ticks first = cores->first_ticks.items[cpu], last = now.items[cpu];
        if (CPU_ISSET_S(cpu, sizeof cores->allowed, cores->allowed.sets) && last.all > first.all)
            idle = MEASURE(idle.value + fmax(last.idle - first.idle, 0) / (last.all - first.all));
    }
    VECTOR_FREE(&now);
    return idle;
}

static void read_affinity(struct cores *cores, const pid_t *threads, size_t count) {
    bool replaces = !cores->allowed_is_settled;
    for (size_t index = 0; index < count; index++) {
        struct cpu_mask mask;
        if (sched_getaffinity(threads[index], sizeof mask, mask.sets) != 0) continue;
        if (!replaces) CPU_OR_S(sizeof mask, mask.sets, mask.sets, cores->allowed.sets);
        cores->allowed = mask;
        cores->allowed_is_settled = clock_now_ns() >= cores->settled_ns;
        replaces = false;
    }
}

static void read_throttling(struct cores *cores) {
    struct measure throttled = cgroup_throttled(cores->cgroup);
    if (!throttled.is_known) {
        cores->throttled.is_lower_bound = true; // It may have been removed since the last poll.
        return;
    }
    cores->throttled = MEASURE(cores->earlier_throttled_seconds + throttled.value);
}

// Takes the text.
static void enter_cgroup(struct cores *cores, char *membership) {
    char *mounts = kernel_text_read("/proc/self/mountinfo");
    cgroup_free(cores->cgroup);
    free(cores->membership);
    cores->membership = membership;
    cores->cgroup = cgroup_find(membership, mounts);
    cores->quota = cgroup_quota(cores->cgroup);
    cores->earlier_throttled_seconds = cores->throttled.value;
    free(mounts);
}

// An exiting process is shown in the root of each v1 hierarchy, which is no move.
static void follow_main(struct cores *cores) {
    char *membership = kernel_text_read("/proc/%d/cgroup", cores->main_pid);
    if (*membership && strcmp(membership, cores->membership) != 0 && !counters_is_exiting(cores->main_pid))
        enter_cgroup(cores, membership);
    else
        free(membership);
}

struct cores *cores_create(pid_t main_pid, bool has_older_processes) {
    struct cores *cores = memory_zeroed(1, sizeof *cores);
    cores->main_pid = main_pid;
    cores->settled_ns = clock_now_ns() + SETTLING_NS;
    cores->first_ticks = read_ticks();
    read_affinity(cores, &main_pid, 1);
    cores->allowed_is_settled = false;

    // A child starts in the runner's cgroup, and may have ended already.
    enter_cgroup(cores,
                 kernel_text_read("/proc/%d/cgroup", has_older_processes && main_pid ? main_pid : getpid()));
    return cores;
}

void cores_free(struct cores *cores) {
    cgroup_free(cores->cgroup);
    free(cores->membership);
    VECTOR_FREE(&cores->first_ticks);
    free(cores);
}

void cores_poll(struct cores *cores, const pid_list *threads, bool is_last) {
    read_affinity(cores, threads->items, threads->count);
    read_throttling(cores);
    if (is_last)
        cores->idle = measure_idle(cores);
    else if (cores->main_pid)
        follow_main(cores);
}

void cores_measure(const struct cores *cores, struct measure figures[FIGURE_COUNT]) {
    int count = CPU_COUNT_S(sizeof cores->allowed, cores->allowed.sets);
    struct measure affinity = count ? MEASURE(count) : (struct measure){0};
    bool quota_is_less = cores->quota.is_known && (!count || cores->quota.value < count);
    figures[FIGURE_CORES_AVAILABLE] = quota_is_less ? cores->quota : affinity;
    figures[FIGURE_AFFINITY_CORES] = affinity;
    figures[FIGURE_QUOTA_CORES] = cores->quota;
    figures[FIGURE_IDLE_CORES] = cores->idle;
    figures[FIGURE_THROTTLED] = cores->throttled;
}
