#include "os/usage/system_usage.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/usage/cgroup.h"
#include "os/usage/cpus.h"
#include "os/usage/kernel_text.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

// The columns of the first line of /proc/stat.
enum { USER, NICE, SYSTEM, IDLE, IO_WAIT, INTERRUPTS, SOFT_INTERRUPTS, STOLEN, COLUMN_COUNT };

struct reading {
    struct measure of[FIGURE_COUNT];
    double idle_seconds, all_seconds; // Of all the machine's CPUs.
};

struct system_usage {
    const struct cgroup_place *place;
    struct cgroup *limits; // NULL for the machine.
    struct measure quota;
    size_t online_cores, allowed_cores;
    struct reading first, last;
    bool is_whole;
};

static void read_machine_times(struct reading *reading) {
    char *text = kernel_text_read("/proc/stat"), *next = text + strcspn(text, " ");
    double seconds[COLUMN_COUNT];
    for (int column = 0; column < COLUMN_COUNT; column++)
        reading->all_seconds += seconds[column] =
            (double)strtoull(next, &next, 10) / (double)sysconf(_SC_CLK_TCK);
    free(text);
    reading->idle_seconds = seconds[IDLE] + seconds[IO_WAIT];
    if (reading->all_seconds == 0) return;
    reading->of[FIGURE_USER] = MEASURE(seconds[USER] + seconds[NICE]);
    reading->of[FIGURE_SYSTEM] = MEASURE(seconds[SYSTEM] + seconds[INTERRUPTS] + seconds[SOFT_INTERRUPTS]);
}

// v1 has them only where cpuacct is mounted together with perf_event.
static void read_cgroup_times(const char *folder, struct reading *reading) {
    char *v2 = kernel_text_read("%s/cpu.stat", folder), *v1 = kernel_text_read("%s/cpuacct.stat", folder);
    double tick_seconds = 1 / (double)sysconf(_SC_CLK_TCK);
    reading->of[FIGURE_USER] =
        *v1 ? kernel_text_number(v1, "user ", tick_seconds) : kernel_text_number(v2, "user_usec ", 1e-6);
    reading->of[FIGURE_SYSTEM] =
        *v1 ? kernel_text_number(v1, "system ", tick_seconds) : kernel_text_number(v2, "system_usec ", 1e-6);
    free(v1);
    free(v2);
}

static void read_faults(const struct cgroup_place *place, struct reading *reading) {
    char *text = place ? kernel_text_read("%s/memory.stat", place->folder) : kernel_text_read("/proc/vmstat");
    struct measure all = kernel_text_number(text, "pgfault ", 1),
                   major = kernel_text_number(text, "pgmajfault ", 1);
    free(text);
    if (!all.is_known || !major.is_known) return;
    reading->of[FIGURE_MINOR_FAULTS] = MEASURE(all.value - major.value);
    reading->of[FIGURE_MAJOR_FAULTS] = major;
}

static struct reading take_reading(const struct system_usage *usage) {
    struct reading reading = {0};
    read_machine_times(&reading);
    read_faults(usage->place, &reading);
    if (!usage->place) return reading;
    read_cgroup_times(usage->place->folder, &reading);
    reading.of[FIGURE_THROTTLED] = cgroup_throttled(usage->limits);
    return reading;
}

// Where v1 has the controller cpu, the limits are those of the namesake there.
static struct cgroup *find_limits(const struct cgroup_place *place) {
    char *mounts = kernel_text_read("/proc/self/mountinfo");
    char *v1 = memory_format("1:cpu:%s", place->path), *v2 = memory_format("0::%s", place->path);
    struct cgroup *limits = cgroup_find(v1, mounts);
    if (!cgroup_throttled(limits).is_known) {
        cgroup_free(limits);
        limits = cgroup_find(v2, mounts);
    }
    free(v2);
    free(v1);
    free(mounts);
    return limits;
}

static size_t count_and_free(cpu_list list) {
    free(list.items);
    return list.count;
}

struct system_usage *system_usage_create(const struct cgroup_place *cgroup) {
    struct system_usage *usage = memory_zeroed(1, sizeof *usage);
    usage->place = cgroup;
    usage->online_cores = count_and_free(cpus_online());
    if (cgroup) {
        usage->limits = find_limits(cgroup);
        usage->quota = cgroup_quota(usage->limits);
        char *allowed = kernel_text_read("%s/cpuset.cpus.effective", cgroup->folder);
        usage->allowed_cores = count_and_free(cpus_parse(allowed));
        free(allowed);
    }
    if (!usage->allowed_cores) usage->allowed_cores = usage->online_cores;
    usage->last = usage->first = take_reading(usage);
    return usage;
}

void system_usage_free(struct system_usage *usage) {
    if (usage) cgroup_free(usage->limits);
    free(usage);
}

void system_usage_poll(struct system_usage *usage, bool is_last) {
    struct reading now = take_reading(usage);
    bool is_there = !usage->place || cgroup_place_exists(usage->place);
    if (is_there) usage->last = now;
    usage->is_whole = is_last && is_there;
}

void system_usage_measure(const struct system_usage *usage, struct measure figures[FIGURE_COUNT]) {
    const struct reading *first = &usage->first, *last = &usage->last;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
        if (first->of[figure].is_known && last->of[figure].is_known)
            figures[figure] = (struct measure){fmax(last->of[figure].value - first->of[figure].value, 0),
                                               true, !usage->is_whole};
    struct measure allowed = MEASURE(usage->allowed_cores);
    figures[FIGURE_AFFINITY_CORES] = allowed;
    figures[FIGURE_QUOTA_CORES] = usage->quota;
    figures[FIGURE_CORES_AVAILABLE] =
        usage->quota.is_known && usage->quota.value < allowed.value ? usage->quota : allowed;
    double all_seconds = last->all_seconds - first->all_seconds;
    if (all_seconds > 0 && usage->allowed_cores == usage->online_cores)
        figures[FIGURE_IDLE_CORES] =
            MEASURE(allowed.value * fmax(last->idle_seconds - first->idle_seconds, 0) / all_seconds);
}
