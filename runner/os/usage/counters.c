#include "os/usage/counters.h"

#include "base/clock.h"
#include "os/usage/kernel_text.h"

#include <string.h>
#include <unistd.h>

// The fields of stat, numbered as in proc(5).
enum {
    STATE = 3,
    FLAGS = 9,
    MINOR_FAULTS,
    CHILDREN_MINOR_FAULTS,
    MAJOR_FAULTS,
    CHILDREN_MAJOR_FAULTS,
    USER_TIME,
    SYSTEM_TIME,
    CHILDREN_USER_TIME,
    CHILDREN_SYSTEM_TIME,
    START_TIME = 22,
    FIELD_COUNT
};

enum { PF_EXITING = 4, BYTES_PER_KB = 1024 };

void counters_add(struct counters *sum, const struct counters *more, int sign) {
    for (size_t index = 0; index < COUNTER_COUNT; index++) {
        const struct measure *part = &more->of[index];
        sum->of[index].value += sign * part->value;
        sum->of[index].is_known |= part->is_known;
        sum->of[index].is_lower_bound |= part->is_lower_bound || !part->is_known;
    }
}

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

// A process that ran has had a page fault. Zeros are from a kernel that does not count, such as gVisor.
static void forget_if_both_zero(struct measure *first, struct measure *second) {
    if (first->value == 0 && second->value == 0) first->is_known = second->is_known = false;
}

struct counters counters_of_rusage(const struct rusage *usage) {
    struct counters counters = {{[FIGURE_USER] = MEASURE(seconds_of(usage->ru_utime)),
                                 [FIGURE_SYSTEM] = MEASURE(seconds_of(usage->ru_stime)),
                                 [FIGURE_VOLUNTARY_SWITCHES] = MEASURE(usage->ru_nvcsw),
                                 [FIGURE_INVOLUNTARY_SWITCHES] = MEASURE(usage->ru_nivcsw),
                                 [FIGURE_MINOR_FAULTS] = MEASURE(usage->ru_minflt),
                                 [FIGURE_MAJOR_FAULTS] = MEASURE(usage->ru_majflt)}};
    forget_if_both_zero(&counters.of[FIGURE_MINOR_FAULTS], &counters.of[FIGURE_MAJOR_FAULTS]);
    if (!counters.of[FIGURE_MINOR_FAULTS].is_known)
        forget_if_both_zero(&counters.of[FIGURE_VOLUNTARY_SWITCHES],
                            &counters.of[FIGURE_INVOLUNTARY_SWITCHES]);
    return counters;
}

void counters_parse_io(struct counters *counters, const char *text) {
    counters->of[FIGURE_READ] = kernel_text_number(text, "rchar:", 1);
    counters->of[FIGURE_WRITTEN] = kernel_text_number(text, "wchar:", 1);
    counters->of[FIGURE_STORAGE_READ] = kernel_text_number(text, "read_bytes:", 1);
    counters->of[FIGURE_STORAGE_WRITTEN] = kernel_text_number(text, "write_bytes:", 1);
}

static bool read_fields(pid_t pid, uint64_t fields[FIELD_COUNT]) {
    char text[1024];
    proc_read(pid, 0, "stat", text, sizeof text);
    char *rest = strrchr(text, ')');
    if (!rest || strlen(rest) < strlen(") R ")) return false;
    rest += strlen(") R");
    for (int field = STATE + 1; field < FIELD_COUNT; field++) fields[field] = strtoull(rest, &rest, 10);
    return true;
}

static void add_switches(struct measure *sum, const char *status, const char *key) {
    struct measure more = kernel_text_number(status, key, 1);
    *sum = (struct measure){sum->value + more.value, sum->is_known || more.is_known, true};
}

// Memory is the same in the status of each thread, but missing from that of one which has exited.
static void read_threads(pid_t pid, struct process_reading *reading, pid_list *threads) {
    pid_list own = {0};
    proc_list(pid, &own);
    VECTOR_EACH (tid, &own) {
        char *status = kernel_text_read("/proc/%d/task/%d/status", pid, *tid);
        add_switches(&reading->counters.of[FIGURE_VOLUNTARY_SWITCHES], status, "voluntary_ctxt_switches:");
        add_switches(&reading->counters.of[FIGURE_INVOLUNTARY_SWITCHES], status,
                     "nonvoluntary_ctxt_switches:");
        if (!reading->resident_bytes.is_known) {
            reading->resident_bytes = kernel_text_number(status, "VmRSS:", BYTES_PER_KB);
            reading->peak_bytes = kernel_text_number(status, "VmHWM:", BYTES_PER_KB);
        }
        free(status);
        VECTOR_PUSH(threads, *tid);
    }
    VECTOR_FREE(&own);
}

bool counters_read_process(pid_t pid, struct process_reading *reading, pid_list *threads) {
    uint64_t fields[FIELD_COUNT];
    if (!read_fields(pid, fields)) return false;
    long ticks_per_second = sysconf(_SC_CLK_TCK);
    *reading = (struct process_reading){.start_ns = fields[START_TIME] * (NS_PER_SECOND / ticks_per_second)};
    struct measure *of = reading->counters.of;
    of[FIGURE_USER] =
        MEASURE((double)(fields[USER_TIME] + fields[CHILDREN_USER_TIME]) / (double)ticks_per_second);
    of[FIGURE_SYSTEM] =
        MEASURE((double)(fields[SYSTEM_TIME] + fields[CHILDREN_SYSTEM_TIME]) / (double)ticks_per_second);
    of[FIGURE_MINOR_FAULTS] = MEASURE(fields[MINOR_FAULTS] + fields[CHILDREN_MINOR_FAULTS]);
    of[FIGURE_MAJOR_FAULTS] = MEASURE(fields[MAJOR_FAULTS] + fields[CHILDREN_MAJOR_FAULTS]);
    forget_if_both_zero(&of[FIGURE_MINOR_FAULTS], &of[FIGURE_MAJOR_FAULTS]);

    char io[512];
    proc_read(pid, 0, "io", io, sizeof io);
    counters_parse_io(&reading->counters, io);
    read_threads(pid, reading, threads);
    return true;
}

bool counters_is_exiting(pid_t pid) {
    uint64_t fields[FIELD_COUNT];
    return !read_fields(pid, fields) || fields[FLAGS] & PF_EXITING;
}
