#include "doctor/perf_features.h"

#include "os/usage/cpus.h"
#include "sources/counters/choice.h"

#include <errno.h>
#include <unistd.h>

static bool samples(const char *name, const char *purpose, struct error *words) {
    struct counter counter;
    counter_find(name, &counter);
    counter.is_sampled = true;
    if (!choice_try(&counter, words)) return false;
    error_set(words, "%s%s", purpose, counter.is_user_only ? ", in user mode only" : "");
    return true;
}

static bool has_software_events(struct error *words) {
    return samples("page-faults", "the fine clock, and --event page-faults", words);
}

static bool has_pmu(struct error *words) {
    return samples("cycles", "--event cycles, and uarch-exploration", words);
}

static bool opens_whole_cpu(struct error *words) {
    struct perf_event_attr clock = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .disabled = true};
    cpu_list cpus = cpus_online();
    int descriptor = perf_open(&clock, -1, cpus.items[0], -1, 0), number = errno;
    VECTOR_FREE(&cpus);
    if (descriptor < 0) return perf_explain(number, &clock, true, words);
    close(descriptor);
    error_set(words, "--system and --cgroup");
    return true;
}

const struct perf_feature perf_features[] = {
    {"perf_event_open", has_software_events},
    {"hardware counters", has_pmu},
    {"the whole machine", opens_whole_cpu},
    {0},
};
