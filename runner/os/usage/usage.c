#include "os/usage/usage.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "os/usage/cores.h"
#include "os/usage/counters.h"
#include "os/usage/reaped_io.h"
#include "os/usage/system_usage.h"

#include <math.h>
#include <pthread.h>
#include <unistd.h>

#define BYTES_PER_KB 1024.0
#define PROC_ROUNDING_SECONDS 0.04 // /proc/PID/stat rounds four times down, to 10 ms each.
#define CLOCK_TOLERANCE 0.02

struct member {
    pid_t pid;
    bool was_read;
    uint64_t start_ns;         // Tells it from a later process with its pid.
    double earlier_peak_bytes; // From before the run.
};

struct reaped {
    struct counters counters;
    double peak_bytes;
    size_t count;
};

struct usage {
    struct system_usage *system; // If set, the rest is unused.
    pid_t main_pid;
    uint64_t attached_ns; // On CLOCK_BOOTTIME; zero after a launch.
    struct cores *cores;

    // A process's peak outlasts exec, so that of the main process is at least the size of the runner's fork.
    double fork_bytes;
    struct counters first_reaped_io;
    pthread_mutex_t lock; // For `reaped` and `system`.
    struct reaped reaped;

    VECTOR(struct member) members; // Parents first.
    struct counters before_run, most;
    struct measure peak_bytes;
    bool has_had_last_poll, has_main; // The second: it has been reaped, or was still there to be read.
};

struct usage *usage_create(pid_t main_pid, bool has_older_processes) {
    struct usage *usage = memory_zeroed(1, sizeof *usage);
    usage->main_pid = main_pid;
    pthread_mutex_init(&usage->lock, NULL);
    usage->cores = cores_create(main_pid, has_older_processes);
    if (has_older_processes) {
        usage->attached_ns = clock_read_ns(CLOCK_BOOTTIME);
        if (main_pid) usage_poll(usage, &(pid_list){&main_pid, 1, 1}, false);
    } else {
        long own_kb = proc_read_status_number(getpid(), "VmHWM");
        usage->fork_bytes = own_kb > 0 ? (double)own_kb * BYTES_PER_KB : INFINITY;
        usage->first_reaped_io = reaped_io_read();
    }
    return usage;
}

struct usage *usage_create_for_system(const struct cgroup_place *cgroup) {
    struct usage *usage = memory_zeroed(1, sizeof *usage);
    pthread_mutex_init(&usage->lock, NULL);
    usage->system = system_usage_create(cgroup);
    return usage;
}

void usage_free(struct usage *usage) {
    if (!usage) return;
    system_usage_free(usage->system);
    if (usage->cores) cores_free(usage->cores);
    pthread_mutex_destroy(&usage->lock);
    VECTOR_FREE(&usage->members);
    free(usage);
}

void usage_on_reaped(struct usage *usage, const struct rusage *reaped) {
    struct counters more = counters_of_rusage(reaped);
    pthread_mutex_lock(&usage->lock);
    counters_add(&usage->reaped.counters, &more, 1);
    usage->reaped.peak_bytes = fmax(usage->reaped.peak_bytes, (double)reaped->ru_maxrss * BYTES_PER_KB);
    usage->reaped.count++;
    pthread_mutex_unlock(&usage->lock);
}

static void poll_system(struct usage *usage, bool is_last) {
    pthread_mutex_lock(&usage->lock);
    if (!usage->has_had_last_poll) system_usage_poll(usage->system, is_last);
    usage->has_had_last_poll |= is_last;
    pthread_mutex_unlock(&usage->lock);
}

// A machine works on after the run, while the recorder may still be catching up.
void usage_end_reaping(struct usage *usage) {
    if (usage->system) poll_system(usage, true);
    if (usage->attached_ns) return;
    struct counters io = reaped_io_read();
    pthread_mutex_lock(&usage->lock);
    for (size_t index = 0; index < COUNTER_COUNT; index++)
        if (io.of[index].is_known && usage->first_reaped_io.of[index].is_known)
            usage->reaped.counters.of[index] =
                MEASURE(io.of[index].value - usage->first_reaped_io.of[index].value);
    pthread_mutex_unlock(&usage->lock);
}

static void add_members(struct usage *usage, const pid_list *pids) {
    struct map known = {0};
    VECTOR_EACH (member, &usage->members) map_put(&known, MAP_KEY(member->pid, 0), true);
    VECTOR_EACH (pid, pids)
        if (!map_get(&known, MAP_KEY(*pid, 0))) VECTOR_PUSH(&usage->members, {.pid = *pid});
    map_free(&known);
}

static void raise_peak(struct usage *usage, struct measure bytes) {
    if (bytes.is_known && bytes.value > usage->peak_bytes.value) usage->peak_bytes = bytes;
}

// False where it is gone.
static bool read_member(struct usage *usage, struct member *member, struct counters *sum, pid_list *threads) {
    struct process_reading reading;
    if (!counters_read_process(member->pid, &reading, threads)) return false;
    if (member->was_read && reading.start_ns != member->start_ns) return false;
    if (!member->was_read && reading.start_ns < usage->attached_ns) {
        counters_add(&usage->before_run, &reading.counters, 1);
        member->earlier_peak_bytes = reading.peak_bytes.value;
    }
    member->was_read = true;
    member->start_ns = reading.start_ns;
    counters_add(sum, &reading.counters, 1);
    raise_peak(usage, reading.peak_bytes.value > member->earlier_peak_bytes ? reading.peak_bytes
                                                                            : reading.resident_bytes);
    return true;
}

// A parent is read before its children, so a child that is reaped meanwhile is missed rather than counted
// twice. No poll can then show too much, and the most that any has shown stands.
void usage_poll(struct usage *usage, const pid_list *pids, bool is_last) {
    if (usage->system) {
        poll_system(usage, is_last);
        return;
    }
    pthread_mutex_lock(&usage->lock);
    struct reaped reaped = usage->reaped;
    pthread_mutex_unlock(&usage->lock);

    add_members(usage, pids);
    struct counters sum = reaped.counters;
    pid_list threads = {0};
    size_t kept = 0;
    VECTOR_EACH (member, &usage->members)
        if (read_member(usage, member, &sum, &threads)) usage->members.items[kept++] = *member;
    usage->members.count = kept;
    cores_poll(usage->cores, &threads, is_last);
    VECTOR_FREE(&threads);

    for (size_t index = 0; index < COUNTER_COUNT; index++) {
        struct measure now = sum.of[index], *most = &usage->most.of[index];
        now.value -= usage->before_run.of[index].value;
        *most = (struct measure){fmax(now.value, most->value), now.is_known || most->is_known,
                                 now.is_lower_bound || !now.is_known ||
                                     now.value < most->value - PROC_ROUNDING_SECONDS};
    }
    bool tells_peak = reaped.peak_bytes > usage->fork_bytes;
    if (tells_peak) raise_peak(usage, MEASURE(reaped.peak_bytes));
    usage->peak_bytes.is_lower_bound = !tells_peak || kept > 0;
    usage->has_main = reaped.count || (kept && usage->members.items[0].pid == usage->main_pid);
    usage->has_had_last_poll = is_last;
}

void usage_measure(struct usage *usage, double cpu_seconds, struct measure figures[FIGURE_COUNT]) {
    if (usage->system) {
        pthread_mutex_lock(&usage->lock);
        system_usage_measure(usage->system, figures);
        pthread_mutex_unlock(&usage->lock);
        return;
    }
    double counted_seconds = usage->most.of[FIGURE_USER].value + usage->most.of[FIGURE_SYSTEM].value +
                             PROC_ROUNDING_SECONDS * (double)usage->members.count;
    bool is_whole =
        usage->has_had_last_poll && usage->has_main && counted_seconds >= cpu_seconds * (1 - CLOCK_TOLERANCE);
    for (size_t index = 0; index < COUNTER_COUNT; index++) {
        figures[index] = usage->most.of[index];
        figures[index].is_lower_bound |= !is_whole;
    }
    figures[FIGURE_PEAK_MEMORY] = usage->peak_bytes;
    figures[FIGURE_PEAK_MEMORY].is_lower_bound |= !is_whole;
    cores_measure(usage->cores, figures);
    figures[FIGURE_THROTTLED].is_lower_bound |= !usage->has_had_last_poll;
}
