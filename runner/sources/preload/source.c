// The source whose sampler is a library, which LD_PRELOAD brings into each program, and which writes to a
// pool.
#include "base/memory.h"
#include "common/launch/inject.h"
#include "common/launch/inspect.h"
#include "sources/list.h"
#include "sources/preload/inbox.h"
#include "sources/preload/pinning.h"
#include "sources/preload/pool_server.h"
#include "sources/preload/reaping_order.h"
#include "sources/preload/settings.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

struct preload {
    struct event_source source;
    struct wire_settings settings;
    struct wire_ticket ticket;
    struct pools *pools;
    struct listener *server;
    struct inbox *inbox;
    void *environment;

    // The collector's thread's own.
    struct reaping_order reaping_order;
    struct proxy proxy;
};

static struct preload *preload_of(const struct event_source *source) { return (struct preload *)source; }

static bool preload_suits(const struct source_request *request, enum wire_verdict verdict) {
    return request->main_process == MAIN_CHILD && verdict == WIRE_SAMPLED;
}

static enum wire_verdict inspect_command(char *const *command, const struct wire_settings *settings) {
    struct inspect_target target = {AT_FDCWD, command[0], true, getenv("PATH"), command, environ};
    bool exists;
    return inspect_program(&target, settings, &exists);
}

static struct event_source *preload_create(const struct source_request *request, struct error *error) {
    struct preload *preload = memory_zeroed(1, sizeof *preload);
    if (!settings_prepare(request, &preload->settings, &preload->ticket, error)) {
        free(preload);
        return NULL;
    }
    preload->source =
        (struct event_source){.type = &preload_source,
                              .capabilities = {.source_name = preload_source.name,
                                               .metrics = ALL_METRIC_BITS,
                                               .sees_every_process = true,
                                               .signals_program = true,
                                               .names_scripts = true,
                                               .main_process = request->main_process},
                              .main_verdict = inspect_command(request->command, &preload->settings),
                              .leftover_path = pool_server_path(&preload->ticket)};
    preload->pools = pools_create(&preload->settings);
    return &preload->source;
}

static void preload_free(struct event_source *source) {
    struct preload *preload = preload_of(source);
    listener_free(preload->server);
    pools_free(preload->pools);
    inbox_free(preload->inbox);
    reaping_order_free(&preload->reaping_order);
    free(preload->environment);
    free(source->leftover_path);
    free(preload);
}

static bool preload_open(struct event_source *source, struct collector *collector, struct error *error) {
    (void)collector;
    struct preload *preload = preload_of(source);
    preload->inbox = inbox_create(&preload->ticket);
    const struct shared_pool *own = pools_get(preload->pools, geteuid(), error);
    if (!own) return false;
    shared_pool_describe(own, &preload->ticket);
    preload->server = pool_server_create(preload->pools, &preload->ticket);
    return true;
}

static char *const *preload_environment(struct event_source *source, char *const *base) {
    struct preload *preload = preload_of(source);
    if (source->main_verdict != WIRE_SAMPLED) return base;
    preload->environment = memory_zeroed(1, inject_size(base, &preload->settings));
    return inject_wrap(preload->environment, base, &preload->settings, &preload->ticket);
}

static int preload_descriptor(const struct event_source *source) {
    return listener_descriptor(preload_of(source)->server);
}

// A process also calls the server, and says nothing, when files have gathered at the inbox.
static uint64_t preload_poll(struct event_source *source, bool is_readable) {
    struct preload *preload = preload_of(source);
    if (is_readable) {
        listener_serve(preload->server);
        inbox_serve(preload->inbox);
        pools_clear_files_in_flight(preload->pools);
    }
    return UINT64_MAX;
}

// A descendant may be asking for a pool right now.
static void preload_close(struct event_source *source) {
    listener_free(preload_of(source)->server);
    preload_of(source)->server = NULL;
}

static void preload_read_pause(struct event_source *source, bool *is_paused) {
    pools_read_pause(preload_of(source)->pools, is_paused);
}

static void preload_set_paused(struct event_source *source, bool is_paused, bool overrides) {
    pools_set_paused(preload_of(source)->pools, is_paused, overrides);
}

static void preload_detach(struct event_source *source) { pools_detach(preload_of(source)->pools); }

static double preload_drain(struct event_source *source, const struct drain_limits *limits,
                            struct batch *batch) {
    struct preload *preload = preload_of(source);
    size_t starts[POOLS_MAX + 1], count = 0;
    double fullness = 0;
    for (; count < pools_count(preload->pools); count++) {
        starts[count] = batch->events.count;
        fullness = fmax(fullness, shared_pool_drain(pools_at(preload->pools, count), limits, batch));
    }
    starts[count++] = batch->events.count;
    inbox_drain(preload->inbox, limits, batch);
    pools_clear_files_in_flight(preload->pools);
    pinning_pin_files(&preload->proxy, &preload->settings, batch, starts[0], limits->max_pinned_files);
    reaping_order_restore(&preload->reaping_order, batch, starts, count);
    if (limits->now_ns == DRAIN_ALL) proxy_stop(&preload->proxy);
    return fullness;
}

static void preload_take_answers(struct event_source *source, const struct batch *batch) {
    const struct pools *pools = preload_of(source)->pools;
    for (size_t index = 0; index < pools_count(pools); index++)
        shared_pool_take_answers(pools_at(pools, index), batch);
}

const struct source_type preload_source = {
    .name = "preload",
    .suits = preload_suits,
    .create = preload_create,
    .free = preload_free,
    .open = preload_open,
    .environment = preload_environment,
    .descriptor = preload_descriptor,
    .poll = preload_poll,
    .close = preload_close,
    .read_pause = preload_read_pause,
    .set_paused = preload_set_paused,
    .detach = preload_detach,
    .drain = preload_drain,
    .take_answers = preload_take_answers,
};
