// The source of --event, and of the PMU's figures. It is an addition to whichever source samples CPU time.
// The kernel writes the samples into rings of the runner's, so no program notices them.
#include "base/clock.h"
#include "base/memory.h"
#include "os/usage/cgroup_place.h"
#include "sources/counters/choice.h"
#include "sources/counters/harvest.h"
#include "sources/list.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define HASTE_NS (100 * NS_PER_MS) // A program's first events come in a burst.

enum { MAX_GENERATIONS = 1000 };

struct counters_source {
    struct event_source source;
    const struct source_request *request;
    struct counter_list counters;
    struct rings rings;
    struct streams streams;
    struct harvest *harvest;
    size_t tier_count;
    uint64_t start_ns;
    _Atomic bool is_detached;
};

static struct counters_source *own_of(const struct event_source *source) {
    return (struct counters_source *)source;
}

static bool suits(const struct source_request *request) {
    return (request->counters && request->counters->count) ||
           request->analyses & (ANALYSES_OF_PMU | ANALYSIS_SNAPSHOT);
}

static struct event_source *create(const struct source_request *request, struct error *error) {
    struct counters_source *own = memory_zeroed(1, sizeof *own);
    if (!choice_make(request, &own->counters, error)) {
        free(own);
        return NULL;
    }
    own->request = request;
    own->source = (struct event_source){.type = &counters_source,
                                        .capabilities.counters = &own->counters,
                                        .adopts_main = own->counters.count && !request->is_system};
    for (size_t index = 0; index < own->counters.count; index++)
        own->tier_count = MAX(own->tier_count, streams_tier_count(&own->counters.items[index]));
    return &own->source;
}

static void free_source(struct event_source *source) {
    struct counters_source *own = own_of(source);
    harvest_free(own->harvest);
    streams_close(&own->streams);
    rings_close(&own->rings);
    free(own);
}

static bool open_on_cpus(struct counters_source *own, struct error *cause) {
    if (!own->request->cgroup) return streams_open(&own->streams, (struct target){TARGET_MACHINE, -1}, cause);
    struct cgroup_place place;
    if (!cgroup_place_find(own->request->cgroup, &place, cause)) return false;
    int folder = open(place.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_open = folder >= 0 ? streams_open(&own->streams, (struct target){TARGET_CGROUP, folder}, cause)
                               : error_set(cause, "%s cannot be opened: %m", place.folder);
    if (folder >= 0) close(folder);
    cgroup_place_free(&place);
    return is_open;
}

static bool fail(const struct error *cause, struct error *error) {
    return error_set(error, "cannot sample the kernel's events: %s", cause->text);
}

static bool open_source(struct event_source *source, struct collector *collector, struct error *error) {
    (void)collector;
    struct counters_source *own = own_of(source);
    struct error cause;
    if (!own->counters.count) return true;
    if (!rings_open(&own->rings, own->tier_count, &cause)) return fail(&cause, error);
    streams_prepare(&own->streams, &own->counters, &own->rings, own->request->interval_ns);
    own->harvest = harvest_create(&own->streams);
    return !own->request->is_system || open_on_cpus(own, &cause) || fail(&cause, error);
}

static void start(struct event_source *source, uint64_t start_ns) {
    own_of(source)->start_ns = start_ns;
    if (own_of(source)->request->is_system) streams_switch_all(&own_of(source)->streams, true);
}

static bool adopt(struct event_source *source, pid_t pid, struct error *error) {
    struct error cause;
    streams_close(&own_of(source)->streams);
    return streams_open(&own_of(source)->streams, (struct target){TARGET_CHILD, pid}, &cause) ||
           fail(&cause, error);
}

static bool descends_from(pid_t pid, pid_t ancestor) {
    struct proc_stat status;
    for (int step = 0; pid != ancestor && step < MAX_GENERATIONS; step++, pid = status.parent)
        if (pid <= 0 || pid == getpid() || !proc_read_stat(pid, 0, &status)) return false;
    return pid == ancestor;
}

// All threads are listed first, since one that began later might have inherited the events, and count twice.
// A descendant that cannot be had, such as another user's, is left out.
static bool attach(struct event_source *source, struct error *cause) {
    struct counters_source *own = own_of(source);
    if (!source->adopts_main) return true;
    pid_t main_pid = own->request->main_pid;
    pid_list processes = {0}, threads = {0}, all = {0};
    proc_list(main_pid, &all);
    size_t main_count = all.count;
    proc_list(0, &processes);
    VECTOR_EACH (pid, &processes) {
        if (*pid == main_pid || !descends_from(*pid, main_pid)) continue;
        proc_list(*pid, &threads);
        VECTOR_EACH (tid, &threads) VECTOR_PUSH(&all, *tid);
    }
    bool is_open = true;
    for (size_t index = 0; is_open && index < all.count; index++)
        is_open = streams_open(&own->streams, (struct target){TARGET_THREAD, all.items[index]}, cause) ||
                  (index >= main_count && errno == EACCES);
    VECTOR_FREE(&processes);
    VECTOR_FREE(&threads);
    VECTOR_FREE(&all);
    return is_open;
}

static void detach(struct event_source *source) { own_of(source)->is_detached = true; }

static double drain(struct event_source *source, const struct drain_limits *limits, struct batch *batch) {
    struct counters_source *own = own_of(source);
    return own->harvest ? harvest_round(own->harvest, limits, own->is_detached, batch) : 0;
}

static bool review(struct event_source *source, const struct batch *batch) {
    const struct counters_source *own = own_of(source);
    return own->tier_count > 1 && batch->complete_until_ns < own->start_ns + HASTE_NS;
}

const struct source_type counters_source = {
    .name = "counters",
    .is_addition = true,
    .suits = suits,
    .create = create,
    .free = free_source,
    .open = open_source,
    .start = start,
    .adopt = adopt,
    .attach = attach,
    .detach = detach,
    .drain = drain,
    .review = review,
};
