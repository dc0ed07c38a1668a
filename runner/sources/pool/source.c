// The source whose sampler runs in each program and writes to a pool. It gets there by LD_PRELOAD, or is
// placed there by sources/ptrace/.
#include "base/memory.h"
#include "common/launch/inject.h"
#include "common/launch/inspect.h"
#include "sources/list.h"
#include "sources/pool/fine_keeper.h"
#include "sources/pool/heap_table.h"
#include "sources/pool/inbox.h"
#include "sources/pool/library.h"
#include "sources/pool/pinning.h"
#include "sources/pool/pool_server.h"
#include "sources/pool/reaping_order.h"
#include "sources/pool/settings.h"
#include "sources/ptrace/permission.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { READY_AT_ONCE = 16 };

struct pool_source {
    struct event_source source;
    const struct source_request *request;
    struct wire_settings settings;
    struct wire_ticket ticket;
    struct pools *pools;
    struct fine_keeper *fine_keeper;
    struct pool_server server;
    struct tracer *tracer; // NULL where nothing is placed.
    struct inbox *inbox;
    void *environment;
    int epoll;

    // The collector's thread's own.
    struct reaping_order reaping_order;
    struct proxy proxy;
};

static struct pool_source *own_of(const struct event_source *source) { return (struct pool_source *)source; }

static bool suits(const struct source_request *request) { return request->main_process != MAIN_NONE; }

static bool is_allowed(const struct source_request *request, struct error *cause) {
    if (request->main_process == MAIN_FOREIGN) return permission_for_process(request->main_pid, cause);
    return request->placing != WIRE_PLACE_ALL || permission_for_children(cause);
}

static enum wire_verdict inspect_command(char *const *command, const struct wire_settings *settings) {
    struct inspect_target target = {AT_FDCWD, command[0], true, getenv("PATH"), command, environ};
    bool exists;
    return inspect_program(&target, settings, &exists);
}

static struct event_source *create(const struct source_request *request, struct error *error) {
    struct pool_source *own = memory_zeroed(1, sizeof *own);
    if (!settings_prepare(request, &own->settings, &own->ticket, error)) {
        free(own);
        return NULL;
    }
    bool is_attached = own->settings.is_attached;
    enum wire_verdict verdict =
        is_attached ? WIRE_SAMPLED : inspect_command(request->command, &own->settings);
    bool places_main = wire_is_for_placing(&own->settings, verdict);
    own->source =
        (struct event_source){.type = &pool_source,
                              .capabilities = {.source_name = places_main ? "ptrace" : "preload",
                                               .metrics = ALL_METRIC_BITS,
                                               .places_sampler = request->placing != WIRE_PLACE_NONE,
                                               .signals_program = true,
                                               .shields_calls = own->settings.shields_calls,
                                               .has_older_processes = is_attached,
                                               .main_process = request->main_process},
                              .main_verdict = verdict,
                              .holds_main = places_main,
                              .leftover_path = pool_server_path(&own->ticket)};
    own->request = request;
    own->pools = pools_create(&own->settings);
    own->fine_keeper = fine_keeper_create(own->pools, &own->settings);
    own->epoll = -1;
    return &own->source;
}

// The fine clocks go first: a placed sampler that leaves gives their signal its default action back.
static void detach(struct event_source *source) {
    fine_keeper_stop(own_of(source)->fine_keeper);
    pools_detach(own_of(source)->pools);
}

// A descendant may be asking for a pool right now.
static void close_source(struct event_source *source) {
    struct pool_source *own = own_of(source);
    listener_free(own->server.listener);
    own->server.listener = NULL;
    if (!own->tracer || !own->settings.is_attached) return;
    detach(source);
    tracer_finish(own->tracer);
    tracer_settle(own->tracer);
    tracer_leave(own->tracer);
}

static void free_source(struct event_source *source) {
    struct pool_source *own = own_of(source);
    listener_free(own->server.listener);
    tracer_free(own->tracer);
    fine_keeper_free(own->fine_keeper);
    pools_free(own->pools);
    inbox_free(own->inbox);
    reaping_order_free(&own->reaping_order);
    if (own->epoll >= 0) close(own->epoll);
    free(own->environment);
    free(source->leftover_path);
    free(own);
}

static bool find_sampler(char *path, size_t size, struct error *error) {
    return library_find("libtickprof-placed.so", path, size, error);
}

// After an attach there is no sentinel to remove the socket's file.
static bool open_source(struct event_source *source, struct collector *collector, struct error *error) {
    struct pool_source *own = own_of(source);
    own->inbox = inbox_create(&own->ticket);
    const struct shared_pool *pool = pools_get(own->pools, geteuid(), error);
    if (!pool) return false;
    shared_pool_describe(pool, &own->ticket);
    own->epoll = epoll_create1(EPOLL_CLOEXEC);
    if (own->request->placing != WIRE_PLACE_NONE)
        own->tracer = tracer_create(&(struct tracer_options){
            own->request, &own->settings, &own->ticket, source->main_verdict, collector, own->epoll,
            own->pools, pool_server_descriptor_for, find_sampler});
    own->server = (struct pool_server){own->pools, own->tracer, NULL};
    pool_server_start(&own->server, &own->ticket, !own->settings.is_attached);
    int calls = listener_descriptor(own->server.listener);
    epoll_ctl(own->epoll, EPOLL_CTL_ADD, calls, &(struct epoll_event){.events = EPOLLIN, .data.fd = calls});
    return true;
}

static char *const *environment(struct event_source *source, char *const *base) {
    struct pool_source *own = own_of(source);
    if (source->main_verdict != WIRE_SAMPLED || source->holds_main) return base;
    own->environment = memory_zeroed(1, inject_size(base, &own->settings));
    return inject_wrap(own->environment, base, &own->settings, &own->ticket);
}

static void before_exec(struct event_source *source, pid_t pid) {
    tracer_await_main(own_of(source)->tracer, pid);
}

static void during_exec(struct event_source *source) { tracer_take_stops(own_of(source)->tracer); }

static int descriptor(const struct event_source *source) { return own_of(source)->epoll; }

// A process also calls the server, and says nothing, when files have gathered at the inbox.
static void serve_calls(struct pool_source *own) {
    listener_serve(own->server.listener);
    inbox_serve(own->inbox);
    pools_clear_files_in_flight(own->pools);
}

static uint64_t poll_source(struct event_source *source, bool is_readable) {
    struct pool_source *own = own_of(source);
    struct epoll_event ready[READY_AT_ONCE];
    for (int count = is_readable ? epoll_wait(own->epoll, ready, READY_AT_ONCE, 0) : 0; count-- > 0;) {
        if (ready[count].data.fd == listener_descriptor(own->server.listener))
            serve_calls(own);
        else
            tracer_on_readable(own->tracer, ready[count].data.fd);
    }
    return own->tracer ? tracer_poll(own->tracer) : UINT64_MAX;
}

// The target may have to ask for its pool.
static bool attach(struct event_source *source, struct error *cause) {
    struct tracer *tracer = own_of(source)->tracer;
    if (!tracer_attach(tracer, cause)) return false;
    while (tracer_is_attaching(tracer)) {
        tracer_take_stops(tracer);
        poll_source(source, true);
    }
    bool is_attached = tracer_attach_descendants(tracer, cause);
    raise(SIGCHLD); // For the supervisor, since the tracer has taken it.
    if (!is_attached) close_source(source);
    return is_attached;
}

static bool on_wait(struct event_source *source, pid_t pid, int wait_status) {
    return own_of(source)->tracer && tracer_on_wait(own_of(source)->tracer, pid, wait_status);
}

static bool has_lost_main(const struct event_source *source) {
    return !tracer_has_target(own_of(source)->tracer);
}

static void release_threads(struct event_source *source) {
    if (own_of(source)->tracer) tracer_settle(own_of(source)->tracer);
}

// No sample may come after the last clocks.
static void finish(struct event_source *source) {
    struct pool_source *own = own_of(source);
    if (own->settings.is_attached) detach(source);
    if (own->tracer) tracer_finish(own->tracer);
}

static void read_pause(struct event_source *source, bool *is_paused) {
    pools_read_pause(own_of(source)->pools, is_paused);
}

static void set_paused(struct event_source *source, bool is_paused, bool overrides) {
    pools_set_paused(own_of(source)->pools, is_paused, overrides);
}

static double drain(struct event_source *source, const struct drain_limits *limits, struct batch *batch) {
    struct pool_source *own = own_of(source);
    size_t starts[POOLS_MAX + 1], count = 0;
    double fullness = 0;
    for (; count < pools_count(own->pools); count++) {
        starts[count] = batch->events.count;
        fullness = fmax(fullness, shared_pool_drain(pools_at(own->pools, count), limits, batch));
    }
    starts[count++] = batch->events.count;
    inbox_drain(own->inbox, limits, batch);
    pools_clear_files_in_flight(own->pools);
    pinning_pin_files(&own->proxy, &own->settings, batch, limits->max_pinned_files);
    if (own->settings.frees_size) heap_table_order_totals(batch);
    reaping_order_restore(&own->reaping_order, batch, starts, count);
    fine_keeper_drain(own->fine_keeper, limits, batch);
    if (limits->now_ns == DRAIN_ALL) proxy_stop(&own->proxy);
    return fullness;
}

static bool review(struct event_source *source, const struct batch *batch) {
    return own_of(source)->tracer && tracer_review(own_of(source)->tracer, batch);
}

static void take_answers(struct event_source *source, const struct batch *batch) {
    const struct pools *pools = own_of(source)->pools;
    for (size_t index = 0; index < pools_count(pools); index++)
        shared_pool_take_answers(pools_at(pools, index), batch);
    fine_keeper_take_orders(own_of(source)->fine_keeper, batch);
}

const struct source_type pool_source = {
    .name = "pool",
    .suits = suits,
    .is_allowed = is_allowed,
    .create = create,
    .free = free_source,
    .open = open_source,
    .environment = environment,
    .before_exec = before_exec,
    .during_exec = during_exec,
    .attach = attach,
    .descriptor = descriptor,
    .poll = poll_source,
    .on_wait = on_wait,
    .has_lost_main = has_lost_main,
    .release_threads = release_threads,
    .finish = finish,
    .close = close_source,
    .read_pause = read_pause,
    .set_paused = set_paused,
    .detach = detach,
    .drain = drain,
    .review = review,
    .take_answers = take_answers,
};
