// The source that samples the CPUs through perf, whatever runs there: the whole machine, or one cgroup. It
// puts nothing into any process.
#include "base/clock.h"
#include "base/memory.h"
#include "code/symbols/kernel.h"
#include "domain/run_scope.h"
#include "os/perf.h"
#include "sources/list.h"
#include "sources/system/period.h"
#include "sources/system/round.h"
#include "sources/system_events.h"

#include <math.h>
#include <sys/stat.h>

#define FIRST_PID_NAMESPACE 0xEFFFFFFC // The kernel's PROC_PID_INIT_INO.

struct system_source {
    struct event_source source;
    const struct source_request *request;
    struct cgroup_place cgroup;
    char *name;
    struct cpu_events events;
    struct rounds rounds;
    bool has_started, is_paused, is_detached, do_clocks_run;
};

static struct system_source *own_of(const struct event_source *source) {
    return (struct system_source *)source;
}

static bool suits(const struct source_request *request) { return request->is_system; }

static bool refuse(const struct source_request *request, const char *cause, const char *advice,
                   struct error *error) {
    return request->cgroup
               ? error_set(error, "cannot profile the cgroup '%s': %s%s", request->cgroup, cause, advice)
               : error_set(error, "cannot profile the whole machine: %s%s", cause, advice);
}

static struct event_source *create(const struct source_request *request, struct error *error) {
    struct cgroup_place cgroup = {0};
    struct error cause;
    if (request->cgroup && !cgroup_place_find(request->cgroup, &cgroup, &cause)) {
        refuse(request, cause.text, "", error);
        return NULL;
    }
    struct system_source *own = memory_zeroed(1, sizeof *own);
    own->request = request;
    own->cgroup = cgroup;
    own->name = cgroup.path ? memory_format(SOURCE_NAME_CGROUP "%s", cgroup.path)
                            : memory_copy_string(SOURCE_NAME_SYSTEM);
    own->source = (struct event_source){.type = &system_source,
                                        .capabilities = {.source_name = own->name,
                                                         .metrics = METRIC_BIT(WIRE_METRIC_cpu),
                                                         .has_older_processes = true,
                                                         .main_process = request->main_process,
                                                         .is_system = true,
                                                         .cgroup = cgroup.path ? &own->cgroup : NULL},
                                        .main_verdict = WIRE_SAMPLED};
    own->rounds = (struct rounds){.events = &own->events, .census = census_create(request)};
    return &own->source;
}

static void free_source(struct event_source *source) {
    struct system_source *own = own_of(source);
    cpu_events_close(&own->events);
    census_free(own->rounds.census);
    rounds_free(&own->rounds);
    cgroup_place_free(&own->cgroup);
    free(own->name);
    free(own);
}

// Empty where the idle task cannot be told from others: outside the runner's namespace, all have its pid 0.
static struct range find_soft_interrupts(void) {
    struct stat namespace;
    if (stat("/proc/self/ns/pid", &namespace) == 0 && namespace.st_ino != FIRST_PID_NAMESPACE)
        return (struct range){0};
    struct kernel_symbols symbols = {0};
    kernel_symbols_read(&symbols);
    struct range range = {kernel_symbols_address_of(&symbols, "__softirqentry_text_start"),
                          kernel_symbols_address_of(&symbols, "__softirqentry_text_end")};
    kernel_symbols_free(&symbols);
    return range;
}

// The kernel lowers that limit by itself where a PMU's interrupts are slow.
static bool is_rate_allowed(int64_t period_ns, struct error *cause) {
    long rate = perf_max_frequency();
    if (rate <= 0 || period_ns >= NS_PER_SECOND / rate) return true;
    return error_set(cause,
                     "kernel.perf_event_max_sample_rate is %ld, which takes an --interval of %g or more",
                     rate, ceil(11000.0 / (double)rate) / 10);
}

// perf reports changes from before the look, so none falls between the two.
static void look_ahead(struct system_source *own) {
    pid_list pids = {0};
    if (own->cgroup.folder)
        pids = cgroup_place_processes(&own->cgroup);
    else
        proc_list(0, &pids);
    census_look_ahead(own->rounds.census, &pids);
    VECTOR_FREE(&pids);
}

static bool open_source(struct event_source *source, struct collector *collector, struct error *error) {
    (void)collector;
    struct system_source *own = own_of(source);
    struct error cause;
    if (!own->cgroup.folder) own->rounds.soft_interrupts = find_soft_interrupts();
    struct cpu_events_request wanted = {source->capabilities.cgroup,
                                        period_off_step_ns(own->request->interval_ns, own->request->tick_ns),
                                        .samples_idle = own->rounds.soft_interrupts.end != 0};
    if (!cpu_events_open(&own->events, &wanted, &cause))
        return refuse(
            own->request, cause.text,
            ". Without that, `tickprof record -- COMMAND` profiles a command and all that it starts, "
            "and --target-pid PID a running process of yours with its children",
            error);
    if (!is_rate_allowed(wanted.period_ns, &cause)) return refuse(own->request, cause.text, "", error);
    look_ahead(own);
    return true;
}

static void switch_clocks(struct system_source *own) {
    bool should_run = own->has_started && !own->is_paused && !own->is_detached;
    if (should_run != own->do_clocks_run) cpu_events_run_clocks(&own->events, should_run);
    own->do_clocks_run = should_run;
}

static void start(struct event_source *source, uint64_t start_ns) {
    struct system_source *own = own_of(source);
    own->rounds.start_ns = start_ns;
    own->has_started = true;
    switch_clocks(own);
}

static void set_paused(struct event_source *source, bool is_paused, bool overrides) {
    (void)overrides;
    own_of(source)->is_paused = is_paused;
    switch_clocks(own_of(source));
}

static void detach(struct event_source *source) {
    struct system_source *own = own_of(source);
    if (own->is_detached) return;
    own->is_detached = true;
    switch_clocks(own);
    cpu_events_end_reports(&own->events);
}

static double drain(struct event_source *source, const struct drain_limits *limits, struct batch *batch) {
    struct system_source *own = own_of(source);
    struct system_gap gap = {SYSTEM_GAP_CGROUP_GONE, .count = 1};
    if (limits->now_ns == DRAIN_ALL && own->cgroup.folder && !cgroup_place_exists(&own->cgroup))
        batch_add_copy(batch, &(struct event){EVENT_SYSTEM_GAP, .time_ns = clock_now_ns(),
                                              .detail = {&gap, sizeof gap}});
    return rounds_drain(&own->rounds, limits, batch);
}

const struct source_type system_source = {
    .name = "system",
    .suits = suits,
    .create = create,
    .free = free_source,
    .open = open_source,
    .start = start,
    .set_paused = set_paused,
    .detach = detach,
    .drain = drain,
};
