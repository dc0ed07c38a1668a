// Preloaded into the runner, it stands in for a PMU, whatever the machine has. FAKE_PMU says which:
//   none      There is no PMU.
//   silent    It counts, but cannot sample.
//   shared    Cycles and cache references are page faults, and cache misses are major faults. Instructions
//   are
//             minor faults, which seem to have had a counter for half of the time. There are no other events.
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_DESCRIPTORS = 1 << 16, ARGUMENT_COUNT = 6 };

static bool has_pmu, can_sample;
static bool is_halved[MAX_DESCRIPTORS];
static long (*next_syscall)(long number, ...);

// The profiled program goes without.
__attribute__((constructor)) static void start(void) {
    const char *kind = getenv("FAKE_PMU");
    has_pmu = strcmp(kind, "none") != 0;
    can_sample = strcmp(kind, "shared") == 0;
    unsetenv("LD_PRELOAD");
}

static long refuse(int number) {
    errno = number;
    return -1;
}

static long open_event(struct perf_event_attr attributes, const long *given) {
    static const uint64_t stand_ins[] = {[PERF_COUNT_HW_CPU_CYCLES] = PERF_COUNT_SW_PAGE_FAULTS,
                                         [PERF_COUNT_HW_INSTRUCTIONS] = PERF_COUNT_SW_PAGE_FAULTS_MIN,
                                         [PERF_COUNT_HW_CACHE_REFERENCES] = PERF_COUNT_SW_PAGE_FAULTS,
                                         [PERF_COUNT_HW_CACHE_MISSES] = PERF_COUNT_SW_PAGE_FAULTS_MAJ};
    bool is_of_instructions = false;
    if (attributes.type != PERF_TYPE_SOFTWARE) {
        if (!has_pmu || attributes.type != PERF_TYPE_HARDWARE ||
            attributes.config > PERF_COUNT_HW_CACHE_MISSES)
            return refuse(ENOENT);
        if (attributes.sample_period && !can_sample) return refuse(EOPNOTSUPP);
        is_of_instructions = attributes.config == PERF_COUNT_HW_INSTRUCTIONS;
        attributes.type = PERF_TYPE_SOFTWARE;
        attributes.config = stand_ins[attributes.config];
    }
    long descriptor = next_syscall(SYS_perf_event_open, &attributes, given[1], given[2], given[3], given[4]);
    if (descriptor >= 0 && descriptor < MAX_DESCRIPTORS) is_halved[descriptor] = is_of_instructions;
    return descriptor;
}

long syscall(long number, ...) {
    if (!next_syscall) next_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long given[ARGUMENT_COUNT];
    va_list rest;
    va_start(rest, number);
    for (int index = 0; index < ARGUMENT_COUNT; index++) given[index] = va_arg(rest, long);
    va_end(rest);
    if (number == SYS_perf_event_open && given[0])
        return open_event(*(struct perf_event_attr *)given[0], given);
    return next_syscall(number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

// A reading is the count, the time enabled and the time running.
ssize_t read(int descriptor, void *buffer, size_t size) {
    ssize_t result = syscall(SYS_read, descriptor, buffer, size);
    if (size == 3 * sizeof(uint64_t) && result == (ssize_t)size && descriptor < MAX_DESCRIPTORS &&
        is_halved[descriptor])
        ((uint64_t *)buffer)[2] /= 2;
    return result;
}
