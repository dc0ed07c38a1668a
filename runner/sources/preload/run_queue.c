#include "sources/preload/run_queue.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/proc.h"

#include <string.h>
#include <sys/param.h>

#define CALM_PERIOD_NS (100 * NS_PER_MS)
#define KEEN_PERIOD_NS (8 * NS_PER_MS)

enum { CALM_THRIFT = 1000, KEEN_THRIFT = 200 }; // Looks take at most one such part of a core.

struct watched {
    uint64_t process_id, delay_ns;
};

static void forget(struct run_queue *queue, pid_t tid) {
    free(map_get_pointer(&queue->threads, MAP_KEY(tid, 0)));
    map_remove(&queue->threads, MAP_KEY(tid, 0));
}

// A tid from another pid namespace is a stranger's here. The recorder knows, and ignores those readings.
static void learn(struct run_queue *queue, const struct wire_record *record) {
    if (record->type == WIRE_THREAD_END || record->type == WIRE_EXIT) forget(queue, record->tid);
    bool shows_thread = record->type == WIRE_SAMPLE || record->type == WIRE_THREAD_BEGIN ||
                        record->type == WIRE_BEGIN || record->type == WIRE_BEGIN_FORKED;
    if (!shows_thread || !record->tid) return;
    struct watched *thread = map_get_pointer(&queue->threads, MAP_KEY(record->tid, 0));
    if (!thread)
        map_put_pointer(&queue->threads, MAP_KEY(record->tid, 0), thread = memory_zeroed(1, sizeof *thread));
    if (thread->process_id != record->process_id) *thread = (struct watched){record->process_id, UINT64_MAX};
}

static bool look_at(pid_t tid, struct watched *thread, struct batch *batch) {
    struct proc_schedule schedule;
    if (!proc_read_schedule(tid, tid, &schedule)) return false;
    if (!schedule.turns || schedule.delay_ns == thread->delay_ns) return true;
    struct event_run_queue event = {{.size = sizeof event,
                                     .type = EVENT_RUN_QUEUE,
                                     .tid = tid,
                                     .time_ns = batch->complete_until_ns,
                                     .process_id = thread->process_id},
                                    thread->delay_ns = schedule.delay_ns};
    memcpy(batch_reserve(batch, sizeof event), &event, sizeof event);
    batch_keep(batch);
    return true;
}

void run_queue_tend(struct run_queue *queue, struct batch *batch) {
    VECTOR_EACH (entry, &batch->entries) learn(queue, batch_record(batch, entry));
    if (batch->complete_until_ns < queue->next_look_ns) return;
    uint64_t cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    pid_list gone = {0};
    MAP_EACH (entry, &queue->threads)
        if (!look_at((pid_t)entry->key.first, entry->pointer, batch))
            VECTOR_PUSH(&gone, (pid_t)entry->key.first);
    VECTOR_EACH (tid, &gone) forget(queue, *tid);
    VECTOR_FREE(&gone);
    cost_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - cost_ns;
    queue->next_look_ns =
        batch->complete_until_ns + (queue->is_keen ? MAX(KEEN_PERIOD_NS, cost_ns * KEEN_THRIFT)
                                                   : MAX(CALM_PERIOD_NS, cost_ns * CALM_THRIFT));
}

void run_queue_free(struct run_queue *queue) {
    MAP_EACH (entry, &queue->threads) free(entry->pointer);
    map_free(&queue->threads);
}
