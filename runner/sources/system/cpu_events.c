#include "sources/system/cpu_events.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/perf.h"
#include "os/usage/cpus.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#define FORMAT_LOST (1U << 4) // PERF_FORMAT_LOST, which older headers lack.

// How long a ring should last while the collector's thread is kept off the CPU, and how long it must.
#define WANTED_SLACK_NS (500 * NS_PER_MS)
#define LEAST_SLACK_NS (150 * NS_PER_MS)

enum {
    MAX_RING_BYTES = 32 << 20,
    MAX_TOTAL_BYTES = 512 << 20,
    CHANGES_RING_BYTES = 1 << 20,
    MIN_STACK_BYTES = 8 << 10,
    SAMPLE_BYTES_BESIDES_STACK = 512,
};

static void close_rings(struct perf_ring *rings, size_t count) {
    for (size_t index = 0; rings && index < count; index++) {
        perf_ring_unmap(&rings[index]);
        if (rings[index].descriptor >= 0) close(rings[index].descriptor);
    }
    free(rings);
}

void cpu_events_close(struct cpu_events *events) {
    close_rings(events->samples, events->count);
    close_rings(events->changes, events->count);
    *events = (struct cpu_events){0};
}

static int open_on_cpu(struct perf_event_attr *attributes, int cgroup, int cpu) {
    unsigned long flags = cgroup >= 0 ? PERF_FLAG_PID_CGROUP : 0;
    int descriptor = perf_open(attributes, cgroup, cpu, -1, flags);
    if (descriptor >= 0 || errno != EINVAL || !attributes->read_format) return descriptor;
    attributes->read_format = 0;
    return perf_open(attributes, cgroup, cpu, -1, flags);
}

static bool explain(const struct perf_event_attr *attributes, int cgroup, struct error *cause) {
    if (cgroup >= 0 && (errno == ENOENT || errno == EBADF || errno == EINVAL))
        return error_set(cause, "perf cannot follow it: it is gone, or the kernel lacks CONFIG_CGROUP_PERF");
    return perf_explain(errno, attributes, true, cause);
}

// Leaves the rings in `opened` even if it fails.
static bool open_rings(struct perf_event_attr *attributes, int cgroup, const cpu_list *cpus, size_t bytes,
                       struct perf_ring **opened, struct error *cause) {
    struct perf_ring *rings = *opened = memory_zeroed(cpus->count, sizeof *rings);
    for (size_t index = 0; index < cpus->count; index++) rings[index].descriptor = -1;
    for (size_t index = 0; index < cpus->count; index++)
        if ((rings[index].descriptor = open_on_cpu(attributes, cgroup, cpus->items[index])) < 0)
            return explain(attributes, cgroup, cause);
    return perf_rings_map(rings, cpus->count, bytes, cause);
}

static bool open_changes(struct cpu_events *events, int cgroup, const cpu_list *cpus, size_t bytes,
                         struct error *cause) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .task = true,
                                         .comm = true,
                                         .comm_exec = true,
                                         .mmap = true,
                                         .mmap2 = true};
    perf_record_set_format(&attributes, 0);
    close_rings(events->changes, events->count);
    return open_rings(&attributes, cgroup, cpus, bytes, &events->changes, cause);
}

static size_t samples_in(int64_t time_ns, int64_t period_ns) { return (size_t)(time_ns / period_ns) + 2; }

static uint32_t stack_bytes_for(size_t ring_bytes, int64_t period_ns) {
    size_t room = ring_bytes / samples_in(LEAST_SLACK_NS, period_ns);
    return (uint32_t)MIN(MAX(room, MIN_STACK_BYTES + SAMPLE_BYTES_BESIDES_STACK) - SAMPLE_BYTES_BESIDES_STACK,
                         PERF_RECORD_MAX_STACK_BYTES);
}

static bool open_clocks(struct cpu_events *events, const struct cpu_events_request *request, int cgroup,
                        const cpu_list *cpus, size_t bytes, struct error *cause) {
    events->clock = (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                             .config = PERF_COUNT_SW_CPU_CLOCK,
                                             .sample_period = (uint64_t)request->period_ns,
                                             .read_format = FORMAT_LOST,
                                             .disabled = true,
                                             .exclude_idle = !request->samples_idle};
    perf_record_set_format(&events->clock, stack_bytes_for(bytes, request->period_ns));
    close_rings(events->samples, events->count);
    return open_rings(&events->clock, cgroup, cpus, bytes, &events->samples, cause);
}

static size_t wanted_ring_bytes(int64_t period_ns, size_t cpu_count) {
    size_t wanted = samples_in(WANTED_SLACK_NS, period_ns) * PERF_RECORD_MAX_STACK_BYTES;
    size_t bytes = CHANGES_RING_BYTES;
    while (bytes < wanted && bytes < MAX_RING_BYTES && 2 * bytes * cpu_count <= MAX_TOTAL_BYTES) bytes *= 2;
    return bytes;
}

// Where locked memory is short, the reports get the least, and each sample copies less of its stack.
static bool open_all(struct cpu_events *events, const struct cpu_events_request *request, int cgroup,
                     const cpu_list *cpus, struct error *cause) {
    size_t bytes = wanted_ring_bytes(request->period_ns, cpus->count);
    if (!open_changes(events, cgroup, cpus, CHANGES_RING_BYTES, cause)) return false;
    bool is_open = open_clocks(events, request, cgroup, cpus, bytes, cause);
    if (is_open && events->samples->size == bytes) return true;
    if (!open_changes(events, cgroup, cpus, 0, cause) ||
        !open_clocks(events, request, cgroup, cpus, bytes, cause))
        return false;
    return open_clocks(events, request, cgroup, cpus, events->samples->size, cause);
}

bool cpu_events_open(struct cpu_events *events, const struct cpu_events_request *request,
                     struct error *cause) {
    int cgroup = request->cgroup ? open(request->cgroup->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (request->cgroup && cgroup < 0) return error_set(cause, "%m");
    cpu_list cpus = cpus_online();
    events->count = cpus.count;
    bool is_open = open_all(events, request, cgroup, &cpus, cause);
    if (!is_open) cpu_events_close(events);
    VECTOR_FREE(&cpus);
    if (cgroup >= 0) close(cgroup);
    return is_open;
}

void cpu_events_run_clocks(const struct cpu_events *events, bool runs) {
    for (size_t index = 0; index < events->count; index++)
        ioctl(events->samples[index].descriptor, runs ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void cpu_events_end_reports(const struct cpu_events *events) {
    for (size_t index = 0; index < events->count; index++)
        ioctl(events->changes[index].descriptor, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t cpu_events_lost_samples(const struct cpu_events *events) {
    uint64_t sum = 0;
    for (size_t index = 0; index < events->count; index++) {
        struct {
            uint64_t value, lost;
        } reading;
        if (read(events->samples[index].descriptor, &reading, sizeof reading) == sizeof reading)
            sum += reading.lost;
    }
    return sum;
}
