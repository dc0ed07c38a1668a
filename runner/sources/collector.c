#include "sources/collector.h"

#include "base/clock.h"
#include "base/memory.h"
#include "sources/batch_queue.h"
#include "sources/run_queue.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>

enum {
    MAX_PINNED_FILES = 512,
    // With this much waiting for the recorder, samples are dropped; with twice as much, everything.
    MAX_BACKLOG_BYTES = 256 << 20,
    BEHIND_BACKLOG_BYTES = 16 << 20,
};

// Waking up is most of what a quiet run costs the runner, so the time between rounds follows the load.
#define QUIET_ROUND_NS (20 * NS_PER_MS)
#define QUIET_AFTER_NS NS_PER_SECOND // With nothing but samples...
#define QUIET_FULLNESS 0.02          // ...and few of those.
#define USUAL_ROUND_NS (10 * NS_PER_MS)
#define BUSY_ROUND_NS NS_PER_MS
#define BUSY_FULLNESS 0.1
#define STAY_BUSY_NS (50 * NS_PER_MS) // Longer than from one large sample to the next.
#define MAX_SILENCE_NS (100 * NS_PER_MS)

struct collector {
    const source_set *sources;
    struct batch_queue *queue;
    pthread_t thread;
    bool is_started;

    // Its thread's own.
    struct batch *batch;
    struct run_queue run_queue;
    uint64_t busy_until_ns, quiet_from_ns;

    pthread_mutex_t lock; // Guards the rest.
    pthread_cond_t end_requested;
    bool is_paused, is_detached, is_ending;
    struct batch *posted;
    uint64_t dropped_samples; // Of those posted.
};

struct collector *collector_create(const source_set *sources) {
    struct collector *collector = memory_zeroed(1, sizeof *collector);
    collector->sources = sources;
    collector->queue = batch_queue_create();
    collector->batch = memory_zeroed(1, sizeof(struct batch));
    collector->posted = memory_zeroed(1, sizeof(struct batch));
    pthread_mutex_init(&collector->lock, NULL);
    pthread_cond_init(&collector->end_requested, NULL);
    return collector;
}

void collector_free(struct collector *collector) {
    if (!collector) return;
    collector_stop(collector);
    batch_queue_free(collector->queue);
    run_queue_free(&collector->run_queue);
    batch_free(collector->batch);
    batch_free(collector->posted);
    free(collector);
}

static void post_locked(struct collector *collector, const struct event *event) {
    if (event->type == EVENT_SAMPLE && batch_queue_backlog(collector->queue).bytes > MAX_BACKLOG_BYTES)
        collector->dropped_samples++;
    else if (!collector->is_ending)
        batch_add_copy(collector->posted, event)->time_ns = clock_now_ns();
}

void collector_post(struct collector *collector, const struct event *event) {
    pthread_mutex_lock(&collector->lock);
    post_locked(collector, event);
    pthread_mutex_unlock(&collector->lock);
}

void collector_set_paused(struct collector *collector, bool is_paused) {
    pthread_mutex_lock(&collector->lock);
    collector->is_paused = is_paused;
    SOURCES_WITH (set_paused, source, collector->sources) source->type->set_paused(source, is_paused, true);
    post_locked(collector, &(struct event){.type = is_paused ? EVENT_PAUSE : EVENT_RESUME});
    pthread_mutex_unlock(&collector->lock);
}

// One process's pause holds for all.
static void spread_pause_locked(struct collector *collector) {
    SOURCES_WITH (read_pause, source, collector->sources)
        source->type->read_pause(source, &collector->is_paused);
    SOURCES_WITH (set_paused, source, collector->sources)
        source->type->set_paused(source, collector->is_paused, false);
}

enum collector_state collector_state(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    spread_pause_locked(collector);
    enum collector_state state = collector->is_detached ? COLLECTOR_DETACHED
                                 : collector->is_paused ? COLLECTOR_PAUSED
                                                        : COLLECTOR_RUNNING;
    pthread_mutex_unlock(&collector->lock);
    return state;
}

void collector_detach(struct collector *collector) {
    pthread_mutex_lock(&collector->lock);
    collector->is_detached = true;
    SOURCES_WITH (detach, source, collector->sources) source->type->detach(source);
    pthread_mutex_unlock(&collector->lock);
}

// The round goes on in the batch of the posted events, which saves copying them. The batch that it replaces
// has no events, but may have losses that are not reported yet.
static void take_posted_locked(struct collector *collector) {
    struct batch *empty = collector->batch;
    if (collector->posted->events.count) {
        collector->batch = collector->posted;
        collector->batch->losses = empty->losses;
        batch_clear(collector->posted = empty);
    }
    collector->batch->losses.dropped_samples += collector->dropped_samples;
    collector->dropped_samples = 0;
}

// Under the lock, so that each posted event is either in this round or later than `now_ns`.
static struct drain_limits begin_round_locked(struct collector *collector) {
    struct backlog backlog = batch_queue_backlog(collector->queue);
    struct drain_limits limits = {.now_ns = collector->is_ending ? DRAIN_ALL : clock_now_ns(),
                                  .drop_samples = backlog.bytes > MAX_BACKLOG_BYTES,
                                  .drop_events = backlog.bytes > 2 * (size_t)MAX_BACKLOG_BYTES,
                                  .is_behind = backlog.bytes > BEHIND_BACKLOG_BYTES,
                                  .max_pinned_files = MAX_PINNED_FILES - backlog.pinned_files};
    take_posted_locked(collector);
    spread_pause_locked(collector);
    collector->batch->is_paused = collector->is_paused;
    return limits;
}

static bool has_more_than_samples(const struct batch *batch) {
    VECTOR_EACH (event, &batch->events)
        if (event->type != EVENT_SAMPLE && event->type != EVENT_RUN_QUEUE) return true;
    return false;
}

static uint64_t choose_sleep_ns(struct collector *collector, double fullness) {
    uint64_t now_ns = collector->batch->complete_until_ns;
    if (fullness > BUSY_FULLNESS) collector->busy_until_ns = now_ns + STAY_BUSY_NS;
    if (fullness > QUIET_FULLNESS || collector->run_queue.polls_often || !collector->quiet_from_ns ||
        has_more_than_samples(collector->batch))
        collector->quiet_from_ns = now_ns + QUIET_AFTER_NS;
    if (now_ns < collector->busy_until_ns) return BUSY_ROUND_NS;
    return now_ns < collector->quiet_from_ns ? USUAL_ROUND_NS : QUIET_ROUND_NS;
}

// Returns how long to sleep until the next round.
static uint64_t fill_batch(struct collector *collector, const struct drain_limits *limits) {
    struct batch *batch = collector->batch;
    double fullness = 0;
    SOURCES_WITH (drain, source, collector->sources)
        fullness = fmax(fullness, source->type->drain(source, limits, batch));
    batch->complete_until_ns = limits->now_ns == DRAIN_ALL ? clock_now_ns() : limits->now_ns;
    batch_sort(batch);
    run_queue_poll(&collector->run_queue, batch);
    bool is_urgent = false;
    SOURCES_WITH (review, source, collector->sources) is_urgent |= source->type->review(source, batch);
    uint64_t sleep_ns = choose_sleep_ns(collector, fullness);
    return is_urgent ? BUSY_ROUND_NS : sleep_ns;
}

static void *run_rounds(void *argument) {
    struct collector *collector = argument;
    uint64_t last_queued_ns = 0;
    bool was_paused = false;
    for (uint64_t wake_ns = 0;;) {
        struct timespec wake = {(time_t)(wake_ns / NS_PER_SECOND), (long)(wake_ns % NS_PER_SECOND)};
        pthread_mutex_lock(&collector->lock);
        if (wake_ns && !collector->is_ending)
            pthread_cond_clockwait(&collector->end_requested, &collector->lock, CLOCK_MONOTONIC, &wake);
        bool is_last = collector->is_ending;
        struct drain_limits limits = begin_round_locked(collector);
        pthread_mutex_unlock(&collector->lock);

        uint64_t sleep_ns = fill_batch(collector, &limits);
        struct batch *batch = collector->batch;
        if (is_last || batch->events.count || batch->is_paused != was_paused ||
            batch->complete_until_ns - last_queued_ns >= MAX_SILENCE_NS) {
            was_paused = batch->is_paused;
            last_queued_ns = batch->complete_until_ns;
            collector->batch = batch_queue_push(collector->queue, batch);
        }
        if (is_last) break;
        wake_ns = clock_now_ns() + sleep_ns;
    }
    batch_queue_close(collector->queue);
    return NULL;
}

bool collector_start(struct collector *collector, bool polls_often, struct error *error) {
    collector->run_queue.polls_often = polls_often;
    errno = pthread_create(&collector->thread, NULL, run_rounds, collector);
    collector->is_started = errno == 0;
    return collector->is_started || error_set(error, "cannot start a thread: %m");
}

void collector_end(struct collector *collector) {
    collector_detach(collector);
    pthread_mutex_lock(&collector->lock);
    collector->is_ending = true;
    pthread_cond_signal(&collector->end_requested);
    pthread_mutex_unlock(&collector->lock);
}

void collector_stop(struct collector *collector) {
    collector_end(collector);
    if (collector->is_started) pthread_join(collector->thread, NULL);
    collector->is_started = false;
    batch_queue_close(collector->queue);
}

struct batch *collector_next(struct collector *collector, struct batch *finished) {
    if (finished) {
        SOURCES_WITH (take_answers, source, collector->sources) source->type->take_answers(source, finished);
        batch_queue_return(collector->queue, finished);
    }
    return batch_queue_pop(collector->queue);
}
