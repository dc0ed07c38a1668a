#include "sources/run_queue.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/proc.h"

#include <sys/param.h>

#define USUAL_PERIOD_NS (100 * NS_PER_MS)
#define FREQUENT_PERIOD_NS (8 * NS_PER_MS)

// With many threads the period grows, so that polling uses at most this much of a core.
enum { USUAL_BUDGET_PER_MILLE = 1, FREQUENT_BUDGET_PER_MILLE = 5 };

struct watched {
    uint64_t process_id, delay_ns;
};

static void forget(struct run_queue *queue, pid_t tid) {
    free(map_get_pointer(&queue->threads, MAP_KEY(tid, 0)));
    map_remove(&queue->threads, MAP_KEY(tid, 0));
}

// A tid from another pid namespace names some other thread here. The recorder knows, and ignores those
// readings.
static void learn(struct run_queue *queue, const struct event *event) {
    if (event->type == EVENT_THREAD_END || event->type == EVENT_EXIT) forget(queue, event->tid);
    bool shows_thread = event->type == EVENT_SAMPLE || event->type == EVENT_THREAD_BEGIN ||
                        event->type == EVENT_BEGIN || event->type == EVENT_BEGIN_FORKED;
    if (!shows_thread || !event->tid) return;
    struct watched *thread = map_get_pointer(&queue->threads, MAP_KEY(event->tid, 0));
    if (!thread)
        map_put_pointer(&queue->threads, MAP_KEY(event->tid, 0), thread = memory_zeroed(1, sizeof *thread));
    if (thread->process_id != event->process_id) *thread = (struct watched){event->process_id, UINT64_MAX};
}

static bool poll_thread(pid_t tid, struct watched *thread, struct batch *batch) {
    struct proc_schedule schedule;
    if (!proc_read_schedule(tid, tid, &schedule)) return false;
    if (!schedule.turns || schedule.delay_ns == thread->delay_ns) return true;
    thread->delay_ns = schedule.delay_ns;
    batch_add(batch, &(struct event){.type = EVENT_RUN_QUEUE,
                                     .tid = tid,
                                     .time_ns = batch->complete_until_ns,
                                     .process_id = thread->process_id,
                                     .delay_ns = schedule.delay_ns});
    return true;
}

void run_queue_poll(struct run_queue *queue, struct batch *batch) {
    VECTOR_EACH (event, &batch->events) learn(queue, event);
    if (batch->complete_until_ns < queue->next_poll_ns) return;
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    pid_list gone = {0};
    MAP_EACH (entry, &queue->threads)
        if (!poll_thread((pid_t)entry->key.first, entry->pointer, batch))
            VECTOR_PUSH(&gone, (pid_t)entry->key.first);
    VECTOR_EACH (tid, &gone) forget(queue, *tid);
    VECTOR_FREE(&gone);
    cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
    uint64_t period_ns = queue->polls_often
                             ? MAX(FREQUENT_PERIOD_NS, cost_ns * 1000 / FREQUENT_BUDGET_PER_MILLE)
                             : MAX(USUAL_PERIOD_NS, cost_ns * 1000 / USUAL_BUDGET_PER_MILLE);
    queue->next_poll_ns = batch->complete_until_ns + period_ns;
}

void run_queue_free(struct run_queue *queue) {
    MAP_EACH (entry, &queue->threads) free(entry->pointer);
    map_free(&queue->threads);
}
