#include "sources/preload/collector.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/files/file.h"
#include "os/files/proxy.h"
#include "sources/preload/inbox.h"
#include "sources/preload/run_queue.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_USERS = 32,
    MAX_PINNED_FILES = 512,
    // With this much waiting for the recorder, samples are dropped; with twice as much, everything.
    MAX_QUEUED_BYTES = 256 << 20,
    MAX_SPARE_BYTES = 32 << 20,
};

// Waking up is most of what a quiet run costs the runner.
#define STEADY_ROUND_NS (20 * NS_PER_MS)
#define STEADY_AFTER_NS NS_PER_SECOND // With no event, and few samples.
#define STEADY_SHARE 0.02
#define CALM_ROUND_NS (10 * NS_PER_MS)
#define BUSY_ROUND_NS NS_PER_MS
#define BUSY_SHARE 0.1                // Of a zone.
#define STAY_BUSY_NS (50 * NS_PER_MS) // Longer than from one large sample to the next.
#define MAX_SILENCE_NS (100 * NS_PER_MS)
#define MAX_PINNING_NS (5 * NS_PER_MS) // Of one round.

struct collector {
    struct wire_settings settings;
    struct shared_pool *pools[MAX_USERS];
    uid_t users[MAX_USERS];
    _Atomic size_t pool_count;
    struct inbox *inbox;
    struct run_queue run_queue;
    struct proxy proxy; // The drainer's own.
    pthread_t drainer;
    bool started;
    uint64_t busy_until_ns, steady_from_ns;

    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t stop_requested, batch_queued;
    bool paused, detached, stopping, ended;
    struct batch *posted, *first, *last, *spare;
    size_t queued_bytes, pinned_files;
};

static struct shared_pool *add_pool(struct collector *collector, uid_t user, struct error *error) {
    struct shared_pool *pool = shared_pool_create(&collector->settings, error);
    if (!pool) return NULL;
    pthread_mutex_lock(&collector->lock);
    if (collector->detached) shared_pool_detach(pool);
    shared_pool_set_paused(pool, collector->paused, true);
    collector->users[collector->pool_count] = user;
    collector->pools[collector->pool_count] = pool;
    collector->pool_count++;
    pthread_mutex_unlock(&collector->lock);
    return pool;
}

struct collector *collector_create(const struct wire_settings *settings, const struct wire_ticket *ticket,
                                   struct error *error) {
    struct collector *collector = memory_zeroed(1, sizeof *collector);
    collector->settings = *settings;
    collector->inbox = inbox_create(ticket);
    collector->posted = memory_zeroed(1, sizeof(struct batch));
    pthread_mutex_init(&collector->lock, NULL);
    pthread_cond_init(&collector->stop_requested, NULL);
    pthread_cond_init(&collector->batch_queued, NULL);
    if (add_pool(collector, geteuid(), error)) return collector;
    collector_free(collector);
    return NULL;
}

void collector_free(struct collector *collector) {
    if (!collector) return;
    collector_stop(collector);
    for (struct batch *batch = NULL; (batch = collector_next(collector, batch));) continue;
    for (size_t index = 0; index < collector->pool_count; index++) shared_pool_free(collector->pools[index]);
    inbox_free(collector->inbox);
    run_queue_free(&collector->run_queue);
    batch_free(collector->posted);
    batch_free(collector->spare);
    free(collector);
}

struct shared_pool *collector_pool_of(struct collector *collector, uid_t user) {
    for (size_t index = 0; index < collector->pool_count; index++)
        if (collector->users[index] == user) return collector->pools[index];
    struct error ignored;
    return collector->pool_count < MAX_USERS ? add_pool(collector, user, &ignored) : NULL;
}

static void append_copy(struct batch *batch, const struct wire_record *record) {
    memcpy(batch_reserve(batch, record->size), record, record->size);
    batch_keep(batch);
}

static void post_locked(struct collector *collector, const struct wire_record *record) {
    if (record->type == WIRE_SAMPLE && collector->queued_bytes > MAX_QUEUED_BYTES) {
        collector->posted->losses.dropped_samples++;
    } else if (!collector->stopping) {
        struct wire_record *copy =
            memcpy(batch_reserve(collector->posted, record->size), record, record->size);
        copy->time_ns = clock_now_ns();
        batch_keep(collector->posted);
    }
}

void collector_post(struct collector *collector, const struct wire_record *record) {
    pthread_mutex_lock(&collector->lock);
    post_locked(collector, record);
    pthread_mutex_unlock(&collector->lock);
}

void collector_set_paused(struct collector *collector, bool is_paused) {
    struct wire_control control = {
        {.size = sizeof control, .type = WIRE_CONTROL}, is_paused ? WIRE_PAUSE : WIRE_RESUME, ""};
    pthread_mutex_lock(&collector->lock);
    collector->paused = is_paused;
    for (size_t index = 0; index < collector->pool_count; index++)
        shared_pool_set_paused(collector->pools[index], is_paused, true);
    post_locked(collector, &control.record);
    pthread_mutex_unlock(&collector->lock);
}

static void spread_pause_locked(struct collector *collector) {
    for (size_t index = 0; index < collector->pool_count; index++)
        shared_pool_was_switched(collector->pools[index], &collector->paused);
    for (size_t index = 0; index < collector->pool_count; index++)
        shared_pool_set_paused(collector->pools[index], collector->paused, false);
}

enum collector_state collector_state(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    spread_pause_locked(collector);
    enum collector_state state = collector->detached ? COLLECTOR_DETACHED
                                 : collector->paused ? COLLECTOR_PAUSED
                                                     : COLLECTOR_RUNNING;
    pthread_mutex_unlock(&collector->lock);
    return state;
}

void collector_detach(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    collector->detached = true;
    for (size_t index = 0; index < collector->pool_count; index++)
        shared_pool_detach(collector->pools[index]);
    pthread_mutex_unlock(&collector->lock);
}

static int pin_file(struct collector *collector, const char *path, uint64_t deadline_ns) {
    int location = file_locate_cached(path, 0);
    return location < 0 && errno == EAGAIN ? proxy_locate_before(&collector->proxy, path, deadline_ns)
                                           : location;
}

static bool stays(const struct collector *collector, const char *path) {
    return file_is_of_system(path) || strcmp(path, collector->settings.library) == 0 ||
           strcmp(path, collector->settings.companions[WIRE_COMPANION_waits]) == 0;
}

// The recorder may be busy for seconds, and a build deletes what it has just run.
static size_t pin_files(struct collector *collector, struct batch *batch, size_t allowed) {
    uint64_t deadline_ns = clock_now_ns() + MAX_PINNING_NS;
    size_t pinned = 0;
    VECTOR_EACH (entry, &batch->entries) {
        const struct wire_record *record = batch_record(batch, entry);
        // The tracer names no thread, and its paths may be those of another mount namespace.
        if (record->type != WIRE_CODE_ADD || !record->tid || pinned == allowed) continue;
        char *path = event_code_path((const struct wire_code *)record);
        if (path[0] == '/' && !stays(collector, path))
            entry->descriptor = pin_file(collector, path, deadline_ns);
        pinned += entry->descriptor >= 0;
        free(path);
    }
    return pinned;
}

static size_t bytes_of(const struct batch *batch) { return batch->words.capacity * sizeof(uint64_t); }

static bool has_events(const struct batch *batch) {
    VECTOR_EACH (entry, &batch->entries) {
        unsigned type = batch_record(batch, entry)->type;
        if (type != WIRE_SAMPLE && type != EVENT_RUN_QUEUE) return true;
    }
    return false;
}

// `fullness` is that of the fullest zone.
static uint64_t choose_pause_ns(struct collector *collector, const struct batch *batch, double fullness) {
    uint64_t now_ns = batch->complete_until_ns;
    if (fullness > BUSY_SHARE) collector->busy_until_ns = now_ns + STAY_BUSY_NS;
    if (fullness > STEADY_SHARE || collector->run_queue.is_keen || !collector->steady_from_ns ||
        has_events(batch))
        collector->steady_from_ns = now_ns + STEADY_AFTER_NS;
    if (now_ns < collector->busy_until_ns) return BUSY_ROUND_NS;
    return now_ns < collector->steady_from_ns ? CALM_ROUND_NS : STEADY_ROUND_NS;
}

// Called and left with the lock held. Returns how long to wait for the next round.
static uint64_t drain_round_locked(struct collector *collector, struct batch *batch) {
    struct drain_limits limits = {.now_ns = collector->stopping ? UINT64_MAX : clock_now_ns(),
                                  .drop_samples = collector->queued_bytes > MAX_QUEUED_BYTES,
                                  .drop_events = collector->queued_bytes > 2 * (size_t)MAX_QUEUED_BYTES};
    VECTOR_EACH (entry, &collector->posted->entries)
        append_copy(batch, batch_record(collector->posted, entry));
    batch->losses.dropped_samples += collector->posted->losses.dropped_samples;
    batch_clear(collector->posted);
    spread_pause_locked(collector);
    batch->is_paused = collector->paused;
    size_t may_pin = MAX_PINNED_FILES - collector->pinned_files;
    pthread_mutex_unlock(&collector->lock);

    double fullness = 0;
    for (size_t index = 0; index < collector->pool_count; index++)
        fullness = fmax(fullness, shared_pool_drain(collector->pools[index], &limits, batch));
    batch->complete_until_ns = limits.now_ns == UINT64_MAX ? clock_now_ns() : limits.now_ns;
    batch->pinned_files = inbox_drain(collector->inbox, batch, may_pin);
    batch->pinned_files += pin_files(collector, batch, may_pin - batch->pinned_files);
    batch_sort(batch);
    run_queue_tend(&collector->run_queue, batch);
    batch_decode(batch);

    uint64_t pause_ns = choose_pause_ns(collector, batch, fullness);
    pthread_mutex_lock(&collector->lock);
    return pause_ns;
}

// Returns an empty batch in exchange.
static struct batch *enqueue_locked(struct collector *collector, struct batch *batch) {
    *(collector->first ? &collector->last->next : &collector->first) = batch;
    collector->last = batch;
    collector->queued_bytes += bytes_of(batch);
    collector->pinned_files += batch->pinned_files;
    pthread_cond_signal(&collector->batch_queued);
    struct batch *empty = collector->spare ? collector->spare : memory_zeroed(1, sizeof *empty);
    collector->spare = NULL;
    return empty;
}

static void *drain(void *argument) {
    struct collector *collector = argument;
    struct batch *batch = memory_zeroed(1, sizeof *batch);
    uint64_t last_queued_ns = 0;
    bool was_paused = false;
    pthread_mutex_lock(&collector->lock);
    for (;;) {
        bool is_last = collector->stopping;
        uint64_t pause_ns = drain_round_locked(collector, batch), round_ns = batch->complete_until_ns;
        if (is_last || batch->entries.count || batch->is_paused != was_paused ||
            round_ns - last_queued_ns >= MAX_SILENCE_NS) {
            was_paused = batch->is_paused;
            batch = enqueue_locked(collector, batch);
            last_queued_ns = round_ns;
        }
        if (is_last) break;
        uint64_t wake_ns = clock_now_ns() + pause_ns;
        struct timespec wake = {(time_t)(wake_ns / NS_PER_SECOND), (long)(wake_ns % NS_PER_SECOND)};
        if (!collector->stopping)
            pthread_cond_clockwait(&collector->stop_requested, &collector->lock, CLOCK_MONOTONIC, &wake);
    }
    collector->ended = true;
    pthread_mutex_unlock(&collector->lock);
    batch_free(batch);
    proxy_stop(&collector->proxy);
    return NULL;
}

bool collector_start(struct collector *collector, bool is_keen, struct error *error) {
    collector->run_queue.is_keen = is_keen;
    errno = pthread_create(&collector->drainer, NULL, drain, collector);
    collector->started = errno == 0;
    return collector->started || error_set(error, "cannot start a thread: %m");
}

void collector_end(struct collector *collector) {
    collector_detach(collector);
    pthread_mutex_lock(&collector->lock);
    collector->stopping = true;
    pthread_cond_signal(&collector->stop_requested);
    pthread_mutex_unlock(&collector->lock);
}

void collector_stop(struct collector *collector) {
    collector_end(collector);
    if (collector->started) pthread_join(collector->drainer, NULL);
    collector->started = false;

    pthread_mutex_lock(&collector->lock);
    collector->ended = true;
    pthread_cond_signal(&collector->batch_queued);
    pthread_mutex_unlock(&collector->lock);
}

static void pass_on_answers(struct collector *collector, const struct batch *batch) {
    for (size_t index = 0; index < collector->pool_count; index++)
        shared_pool_take_answers(collector->pools[index], batch);
}

struct batch *collector_next(struct collector *collector, struct batch *finished) {
    if (finished) pass_on_answers(collector, finished);
    size_t pinned_files = finished ? finished->pinned_files : 0;
    if (finished) batch_clear(finished);
    pthread_mutex_lock(&collector->lock);
    if (finished) {
        collector->queued_bytes -= bytes_of(finished);
        collector->pinned_files -= pinned_files;
        if (!collector->spare && bytes_of(finished) <= MAX_SPARE_BYTES)
            collector->spare = finished;
        else
            batch_free(finished);
    }
    while (!collector->first && !collector->ended)
        pthread_cond_wait(&collector->batch_queued, &collector->lock);
    struct batch *batch = collector->first;
    if (batch) collector->first = batch->next;
    pthread_mutex_unlock(&collector->lock);
    return batch;
}
