// The source that injects nothing: it polls a process tree in /proc, and stops a thread for each sample.
#include "base/clock.h"
#include "base/memory.h"
#include "sources/list.h"
#include "sources/ptrace/permission.h"
#include "sources/ptrace/tracer.h"

#define RELEASE_LIMIT_NS (200 * NS_PER_MS)

struct tracing {
    struct event_source source;
    struct tracer_options options;
    struct tracer *tracer; // From the start.
};

static struct tracing *tracing_of(const struct event_source *source) { return (struct tracing *)source; }

static bool tracing_suits(const struct source_request *request, enum wire_verdict verdict) {
    return request->main_process != MAIN_NONE &&
           (verdict == WIRE_SAMPLED || wire_verdict_is_traceable(verdict));
}

static bool tracing_is_allowed(const struct source_request *request, struct error *cause) {
    return request->main_process == MAIN_CHILD ? permission_for_children(cause)
                                               : permission_for_process(request->target_pid, cause);
}

static struct event_source *tracing_create(const struct source_request *request, struct error *error) {
    (void)error;
    struct tracing *tracing = memory_zeroed(1, sizeof *tracing);
    tracing->source =
        (struct event_source){.type = &ptrace_source,
                              .capabilities = {.source_name = ptrace_source.name,
                                               .metrics = METRIC_BIT(WIRE_METRIC_cpu),
                                               .has_older_processes = request->main_process == MAIN_FOREIGN,
                                               .main_process = request->main_process},
                              .main_verdict = WIRE_SAMPLED};
    tracing->options.request = request;
    return &tracing->source;
}

static void tracing_free(struct event_source *source) {
    tracer_free(tracing_of(source)->tracer);
    free(source);
}

static bool tracing_open(struct event_source *source, struct collector *collector, struct error *error) {
    (void)error;
    tracing_of(source)->options.collector = collector;
    return true;
}

static void tracing_start(struct event_source *source, pid_t main_pid) {
    struct tracing *tracing = tracing_of(source);
    tracing->options.main_pid = main_pid;
    tracing->tracer = tracer_create(&tracing->options);
}

static uint64_t tracing_poll(struct event_source *source, bool is_readable) {
    (void)is_readable;
    return tracer_poll(tracing_of(source)->tracer);
}

static bool tracing_on_wait(struct event_source *source, pid_t pid, int wait_status) {
    return tracer_on_wait(tracing_of(source)->tracer, pid, wait_status);
}

static void tracing_catch_up(struct event_source *source) { tracer_catch_up(tracing_of(source)->tracer); }

static bool tracing_has_lost_main(const struct event_source *source) {
    return !tracer_has_main(tracing_of(source)->tracer);
}

static void tracing_release_threads(struct event_source *source) {
    tracer_settle(tracing_of(source)->tracer, RELEASE_LIMIT_NS);
}

static void tracing_finish(struct event_source *source) { tracer_finish(tracing_of(source)->tracer); }

const struct source_type ptrace_source = {
    .name = "ptrace",
    .suits = tracing_suits,
    .is_allowed = tracing_is_allowed,
    .create = tracing_create,
    .free = tracing_free,
    .open = tracing_open,
    .start = tracing_start,
    .poll = tracing_poll,
    .on_wait = tracing_on_wait,
    .catch_up = tracing_catch_up,
    .has_lost_main = tracing_has_lost_main,
    .release_threads = tracing_release_threads,
    .finish = tracing_finish,
};
