#include "sources/pool/fine_keeper.h"

#include "base/clock.h"
#include "base/memory.h"
#include "sources/pool/fine_clock.h"
#include "sources/pool/fine_tables.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SWEEP_EVERY_NS (100 * NS_PER_MS)
#define OTHER_POOLS_NS NS_PER_MS // Only the first pool's bell is heard, so the others are polled.

struct addressed_answer {
    uint64_t process_id;
    int tid;
    struct fine_answer answer;
};

typedef VECTOR(struct fine_order) order_list;

struct fine_keeper {
    struct pools *pools;
    const struct wire_settings *settings;
    bool has_drained; // The collector's own.

    pthread_mutex_t life; // Guards these three. The thread never takes it.
    pthread_t thread;
    bool is_started;
    _Atomic bool is_stopped;

    pthread_mutex_t lock; // Guards the rest.
    order_list orders;
    VECTOR(struct addressed_answer) answers;
};

struct fine_keeper *fine_keeper_create(struct pools *pools, const struct wire_settings *settings) {
    struct fine_keeper *keeper = memory_zeroed(1, sizeof *keeper);
    keeper->pools = pools;
    keeper->settings = settings;
    pthread_mutex_init(&keeper->life, NULL);
    pthread_mutex_init(&keeper->lock, NULL);
    return keeper;
}

void fine_keeper_free(struct fine_keeper *keeper) {
    fine_keeper_stop(keeper);
    VECTOR_FREE(&keeper->orders);
    VECTOR_FREE(&keeper->answers);
    free(keeper);
}

static _Atomic uint32_t *bell_of(const struct fine_keeper *keeper) {
    return &shared_pool_fine_table(pools_at(keeper->pools, 0))->bell;
}

static void ring(const struct fine_keeper *keeper) {
    ++*bell_of(keeper);
    syscall(SYS_futex, bell_of(keeper), FUTEX_WAKE, 1, 0, 0, 0);
}

static void keep_answer(void *context, uint64_t process_id, int tid, const struct fine_answer *answer) {
    struct fine_keeper *keeper = context;
    pthread_mutex_lock(&keeper->lock);
    VECTOR_PUSH(&keeper->answers, {process_id, tid, *answer});
    pthread_mutex_unlock(&keeper->lock);
}

static void obey_orders(struct fine_keeper *keeper, struct fine_tables *tables) {
    pthread_mutex_lock(&keeper->lock);
    order_list orders = keeper->orders;
    keeper->orders = (order_list){0};
    pthread_mutex_unlock(&keeper->lock);
    VECTOR_EACH (order, &orders) fine_tables_order(tables, order);
    VECTOR_FREE(&orders);
}

static void keep_clocks(struct fine_keeper *keeper) {
    struct fine_tables *tables =
        fine_tables_create(keeper->pools, keeper->settings->fine_label, keep_answer, keeper);
    uint64_t next_sweep_ns = 0;
    for (uint32_t bell = *bell_of(keeper); !keeper->is_stopped; bell = *bell_of(keeper)) {
        obey_orders(keeper, tables);
        fine_tables_serve(tables);
        if (clock_now_ns() >= next_sweep_ns) {
            fine_tables_sweep(tables);
            next_sweep_ns = clock_now_ns() + SWEEP_EVERY_NS;
        }
        bool polls = pools_count(keeper->pools) > 1 &&
                     (keeper->settings->fine_period_ns || keeper->settings->wants_escorts ||
                      fine_tables_have_clocks(tables));
        struct timespec patience = {.tv_nsec = polls ? OTHER_POOLS_NS : SWEEP_EVERY_NS};
        syscall(SYS_futex, bell_of(keeper), FUTEX_WAIT, bell, &patience, 0, 0);
    }
    fine_tables_free(tables);
}

struct launch {
    struct fine_keeper *keeper;
    pthread_barrier_t has_tried;
    int failure; // An errno.
};

// The thread has a table of descriptors of its own. So no forked helper keeps a clock going, the label is
// always free, and thousands of clocks leave the other threads their files.
static void *run(void *argument) {
    struct launch *launch = argument;
    struct fine_keeper *keeper = launch->keeper;
    int failure = launch->failure = close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE) == 0 ? 0 : errno;
    pthread_barrier_wait(&launch->has_tried);
    if (failure) return NULL;
    close_range(STDIN_FILENO, STDOUT_FILENO, 0);
    keep_clocks(keeper);
    return NULL;
}

static bool start_locked(struct fine_keeper *keeper, struct error *cause) {
    if (keeper->is_started) return true;
    if (keeper->is_stopped) return error_set(cause, "the collection has ended");
    if (!fine_clock_is_allowed(cause)) return false;
    struct launch launch = {.keeper = keeper};
    pthread_barrier_init(&launch.has_tried, NULL, 2);
    int failure = pthread_create(&keeper->thread, NULL, run, &launch);
    if (!failure) pthread_barrier_wait(&launch.has_tried);
    if (!failure && (failure = launch.failure)) pthread_join(keeper->thread, NULL);
    pthread_barrier_destroy(&launch.has_tried);
    errno = failure;
    keeper->is_started = !failure;
    return keeper->is_started || error_set(cause, "tickprof cannot start a thread to hold it: %m");
}

static bool start(struct fine_keeper *keeper, struct error *cause) {
    pthread_mutex_lock(&keeper->life);
    bool is_started = start_locked(keeper, cause);
    pthread_mutex_unlock(&keeper->life);
    return is_started;
}

void fine_keeper_stop(struct fine_keeper *keeper) {
    pthread_mutex_lock(&keeper->life);
    keeper->is_stopped = true;
    if (keeper->is_started) {
        ring(keeper);
        pthread_join(keeper->thread, NULL);
    }
    keeper->is_started = false;
    pthread_mutex_unlock(&keeper->life);
}

void fine_keeper_take_orders(struct fine_keeper *keeper, const struct batch *batch) {
    if (!batch->fine_orders.count) return;
    struct fine_answer refusal = {.was_ordered = true};
    if (!start(keeper, &refusal.cause)) {
        VECTOR_EACH (order, &batch->fine_orders) keep_answer(keeper, order->process_id, order->tid, &refusal);
        return;
    }
    pthread_mutex_lock(&keeper->lock);
    VECTOR_EACH (order, &batch->fine_orders) VECTOR_PUSH(&keeper->orders, *order);
    pthread_mutex_unlock(&keeper->lock);
    ring(keeper);
}

void fine_keeper_drain(struct fine_keeper *keeper, const struct drain_limits *limits, struct batch *batch) {
    if (keeper->settings->fine_period_ns && !keeper->has_drained && !keeper->is_stopped) {
        struct fine_answer refusal = {0};
        if (!start(keeper, &refusal.cause)) keep_answer(keeper, EVENT_FROM_RUNNER, 0, &refusal);
    }
    if (keeper->settings->wants_escorts && !keeper->has_drained) start(keeper, &(struct error){""});
    keeper->has_drained = true;
    pthread_mutex_lock(&keeper->lock);
    VECTOR_EACH (each, &keeper->answers)
        batch_add_copy(
            batch, &(struct event){.type = EVENT_FINE_CLOCK,
                                   .tid = each->tid,
                                   .time_ns = limits->now_ns == DRAIN_ALL ? clock_now_ns() : limits->now_ns,
                                   .process_id = each->process_id,
                                   .detail = {&each->answer, sizeof each->answer}});
    keeper->answers.count = 0;
    pthread_mutex_unlock(&keeper->lock);
}
