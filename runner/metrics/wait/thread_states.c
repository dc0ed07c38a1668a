#include "metrics/wait/thread_states.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "model/threads.h"
#include "model/tree.h"

#include <sys/param.h>

#define LONG_WAIT_NS (200 * NS_PER_MS)

// NULL for a thread that has none, or is closed.
static struct waiter *open_waiter(const struct waits *waits, const struct thread *thread) {
    struct waiter *waiter = sums_find_waiter(waits, thread);
    return waiter && !waiter->is_closed ? waiter : NULL;
}

static void drop_unfinished(const struct waits *waits, struct waiter *waiter) {
    if (waiter->has_unfinished_sample) waits->context->sink->drop_sample(waits->context->sink, waiter);
    waiter->has_unfinished_sample = false;
}

void thread_states_update(struct waits *waits, struct thread *thread, const struct wait_state_event *state) {
    struct waiter *waiter = sums_waiter_of(waits, thread);
    if (waiter->is_closed) return;
    drop_unfinished(waits, waiter);
    free(waiter->state);
    waiter->state = memory_copy(state, sizeof *state + state->sum_count * sizeof *state->sums);
}

// A thread that has been seen to run since has worked inside the call, or has left it by a longjmp.
static bool read_unfinished(const struct waits *waits, const struct thread *thread, uint64_t end_ns,
                            struct wire_wait_sum *sum) {
    const struct waiter *waiter = sums_find_waiter(waits, thread);
    const struct wire_wait_head *head = waiter && waiter->state ? &waiter->state->head : NULL;
    if (!head || !head->call_site || head->since_ns < waits->context->model->run->start_ns) return false;
    uint64_t since_ns = MAX(head->since_ns, MAX(thread->last_sample_ns, waiter->last_wait_ns));
    uint64_t elapsed_ns = excess(end_ns, since_ns);
    *sum = (struct wire_wait_sum){.call_site = head->call_site,
                                  .count = 1,
                                  .object = head->object,
                                  .origin = head->origin,
                                  .first_ns = since_ns,
                                  .last_ns = end_ns,
                                  .elapsed_ns = elapsed_ns,
                                  .off_cpu_ns = elapsed_ns,
                                  .longest_ns = elapsed_ns};
    return elapsed_ns > 0;
}

static void put_unfinished(struct waits *waits, struct thread *thread) {
    struct waiter *waiter = open_waiter(waits, thread);
    struct wire_wait_sum sum;
    if (!waiter) return;
    if (!read_unfinished(waits, thread, waits->context->model->now_ns, &sum) ||
        sum.elapsed_ns < LONG_WAIT_NS) {
        drop_unfinished(waits, waiter);
        return;
    }
    struct wait_sample wait = sums_sample_of(waits, thread, &sum);
    wait.sample.provisional_key = waiter;
    sums_put(waits, &wait);
    waiter->has_unfinished_sample = true;
}

void thread_states_put_unfinished(struct waits *waits) {
    const struct model *model = waits->context->model;
    if (model->takes_no_samples) return;
    MAP_EACH (entry, &model->processes) {
        const struct process *process = entry->pointer;
        if (process->exit.has_come || process->gone_ns) continue;
        MAP_EACH (each, &process->program->threads) put_unfinished(waits, each->pointer);
    }
}

static void put_label(const struct waits *waits, const struct thread *thread, uint64_t end_ns,
                      enum wait_kind kind, int64_t ns) {
    if (!ns) return;
    const char *label = kind == WAIT_READY ? LABEL_READY : LABEL_UNOBSERVED;
    sums_put(waits,
             &(struct wait_sample){.sample = {.value = ns,
                                              .thread = thread,
                                              .stack = catalog_label_stack(waits->context->catalog, label),
                                              .kind = SAMPLE_CLOCK,
                                              .time_ns = MAX(end_ns, thread->start_ns),
                                              .start_ns = thread->start_ns},
                                   .detail = {.kind = kind, .elapsed_ns = ns}});
}

// A wait includes the delay until its thread runs again, which the kernel counts as ready too. So each part
// gets at most what the ones before have left.
static void divide(const struct waits *waits, const struct thread *thread, uint64_t end_ns) {
    double paused_share = pauses_share_between(&waits->context->model->pauses, thread->start_ns, end_ns);
    int64_t left_ns = (int64_t)((double)excess(end_ns, thread->start_ns) * (1 - paused_share));
    uint64_t cpu_ns = thread->has_own_clock ? excess(thread->cpu_ns, thread->skipped_ns) : thread->sampled_ns;
    struct thread_states states;
    left_ns -= states.waiting_ns = MIN(sums_find_waiter(waits, thread)->waiting_ns, left_ns);
    left_ns -= states.running_ns = MIN((int64_t)cpu_ns, left_ns);
    left_ns -= states.ready_ns = (int64_t)MIN(thread->ready_ns, (uint64_t)left_ns);
    states.unobserved_ns = left_ns;
    put_label(waits, thread, end_ns, WAIT_READY, states.ready_ns);
    put_label(waits, thread, end_ns, WAIT_UNOBSERVED, states.unobserved_ns);
    waits->context->sink->put_thread_states(waits->context->sink, thread, &states);
}

void thread_states_close(struct waits *waits, struct thread *thread, uint64_t end_ns) {
    struct model *model = waits->context->model;
    bool is_between_fork_and_exec = tree_can_take_over(thread->program) && !sums_find_waiter(waits, thread);
    if (!thread->is_followed || model->takes_no_samples || is_between_fork_and_exec) return;
    struct waiter *waiter = sums_waiter_of(waits, thread);
    if (waiter->is_closed) return;
    threads_publish(model, thread);
    drop_unfinished(waits, waiter);
    struct wire_wait_sum unfinished;
    if (read_unfinished(waits, thread, end_ns, &unfinished)) sums_add(waits, thread, &unfinished);
    for (size_t index = 0; waiter->state && index < waiter->state->sum_count; index++)
        if (waiter->state->sums[index].count) sums_add(waits, thread, &waiter->state->sums[index]);
    sums_flush(waits, thread);
    divide(waits, thread, end_ns);
    waiter->is_closed = true;
}

static void note_last_turns(struct waits *waits, struct thread *thread) {
    const struct waiter *waiter = open_waiter(waits, thread);
    if (!waiter) return;
    sums_flush(waits, thread);
    for (size_t index = 0; waiter->state && index < waiter->state->sum_count; index++)
        if (waiter->state->sums[index].count) sums_note_turn(waits, thread, &waiter->state->sums[index]);
}

static stack_handle last_stack_of(struct waits *waits, struct thread *thread, uint64_t end_ns) {
    struct wire_wait_sum sum;
    if (read_unfinished(waits, thread, end_ns, &sum)) return sums_sample_of(waits, thread, &sum).sample.stack;
    return sums_find_waiter(waits, thread) ? sums_find_waiter(waits, thread)->last_stack : 0;
}

// A lock that is never released, as in a deadlock, is blamed on where its owner was last.
static void blame_owner(struct waits *waits, struct thread *thread, uint64_t end_ns) {
    const struct waiter *waiter = open_waiter(waits, thread);
    struct wire_wait_sum sum;
    if (!waiter || !read_unfinished(waits, thread, end_ns, &sum) || !waiter->state->head.holder_tid) return;
    const struct known_lock *lock = locks_get(waits->context, thread->program, sum.object, sum.origin);
    int owner_tid = waiter->state->head.holder_tid;
    if (lock && lock->turn_ns > sum.first_ns) {
        owner_tid = lock->turn_tid;
        sum.first_ns = MIN(lock->turn_ns, end_ns);
        sum.elapsed_ns = sum.longest_ns = end_ns - sum.first_ns;
    }
    struct thread *owner = owner_tid ? threads_find(thread->program, owner_tid) : NULL;
    if (!owner) return;
    struct wait_sample hold = sums_sample_of(waits, thread, &sum);
    hold.sample.stack = last_stack_of(waits, owner, end_ns);
    hold.sample.thread = threads_publish(waits->context->model, owner);
    hold.sample.scope = NULL;
    hold.sample.value = 0;
    hold.detail.kind = WAIT_HOLD;
    if (hold.sample.stack && hold.detail.elapsed_ns) sums_put(waits, &hold);
}

void thread_states_close_all(struct waits *waits, struct program *program, uint64_t end_ns) {
    if (waits->context->model->takes_no_samples) return;
    MAP_EACH (entry, &program->threads) note_last_turns(waits, entry->pointer);
    MAP_EACH (entry, &program->threads) blame_owner(waits, entry->pointer, end_ns);
    MAP_EACH (entry, &program->threads) thread_states_close(waits, entry->pointer, end_ns);
}
