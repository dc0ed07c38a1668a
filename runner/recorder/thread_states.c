#include "recorder/thread_states.h"

#include "base/clock.h"
#include "recorder/locks.h"
#include "recorder/pauses.h"
#include "recorder/stacks.h"
#include "recorder/threads.h"
#include "recorder/tree.h"
#include "recorder/waits.h"

#include <string.h>
#include <sys/param.h>

#define LONG_WAIT_NS (200 * NS_PER_MS)

static void drop_unfinished(struct recorder *recorder, struct waiter *waiter) {
    if (waiter->unfinished_id) writer_drop_sample(recorder->writer, waiter->unfinished_id);
    waiter->unfinished_id = 0;
}

void thread_states_on_slot(struct recorder *recorder, struct process *process,
                           const struct wire_wait_state *state) {
    if (!process) {
        VECTOR_PUSH(&recorder->ended_waiters, state->slot.head.owner);
        return;
    }
    tree_confirm(recorder, process);
    struct thread *thread = threads_get(recorder, &process->program, state->record.tid);
    if (thread->row.has_states) return;
    struct waiter *waiter = waits_of(thread);
    drop_unfinished(recorder, waiter);
    waiter->sum_count = event_count_sums(state);
    memcpy(&waiter->slot, &state->slot, state->record.size - sizeof state->record);
}

// A thread that has been seen to run since has worked inside the call, or has left it by a longjmp.
static bool read_unfinished(const struct recorder *recorder, const struct thread *thread, uint64_t end_ns,
                            struct wire_wait_sum *sum) {
    const struct wire_wait_head *head = thread->waiter ? &thread->waiter->slot.head : NULL;
    if (!head || !head->call_site || head->since_ns < recorder->start_ns) return false;
    uint64_t since_ns = MAX(head->since_ns, thread->active_ns), elapsed_ns = model_excess(end_ns, since_ns);
    *sum = (struct wire_wait_sum){head->call_site, 1,          head->object, {head->origin}, since_ns,
                                  end_ns,      elapsed_ns, elapsed_ns,   elapsed_ns};
    return elapsed_ns > 0;
}

static void save_unfinished(struct recorder *recorder, struct program *program, struct thread *thread) {
    struct wire_wait_sum sum;
    if (thread->row.has_states || !thread->waiter) return;
    if (!read_unfinished(recorder, thread, recorder->now_ns, &sum) || sum.elapsed_ns < LONG_WAIT_NS) {
        drop_unfinished(recorder, thread->waiter);
        return;
    }
    struct wait row = waits_row_of(recorder, program, thread, &sum);
    row.id = thread->waiter->unfinished_id;
    waits_put(recorder, &row);
    thread->waiter->unfinished_id = row.id;
}

void thread_states_save_unfinished(struct recorder *recorder) {
    if (!(recorder->run.analyses & ANALYSIS_THREADING) || recorder->limit_reached) return;
    MAP_EACH (entry, &recorder->processes) {
        struct process *process = entry->pointer;
        if (process->has_exited || process->gone_ns) continue;
        MAP_EACH (each, &process->program.threads)
            save_unfinished(recorder, &process->program, each->pointer);
    }
}

static void add_label(struct recorder *recorder, const struct thread *thread, uint64_t end_ns,
                      enum wait_kind kind, int64_t ns) {
    if (!ns) return;
    const char *label = kind == WAIT_READY ? LABEL_READY : LABEL_UNOBSERVED;
    waits_put(recorder, &(struct wait){.thread_id = thread->row.id,
                                       .stack_id = stacks_store_label(recorder->stacks, label),
                                       .kind = kind,
                                       .start_ns = thread->row.start_ns,
                                       .end_ns = model_end_time(recorder, thread->row.start_ns, end_ns),
                                       .weight_ns = ns,
                                       .elapsed_ns = ns});
}

// A wait includes the delay until its thread runs again, which the kernel counts as ready too. So each part
// gets at most what the ones before have left.
static void divide(struct recorder *recorder, struct thread *thread, uint64_t end_ns) {
    struct thread_row *row = &thread->row;
    uint64_t start_ns = recorder->start_ns + (uint64_t)row->start_ns;
    int64_t left_ns = (int64_t)((double)model_excess(end_ns, start_ns) *
                                (1 - pauses_share_between(recorder, start_ns, end_ns)));
    uint64_t cpu_ns =
        thread->has_own_clock ? model_excess((uint64_t)row->cpu_ns, thread->skipped_ns) : thread->sampled_ns;
    left_ns -= row->waiting_ns = MIN(thread->waiter->waiting_ns, left_ns);
    left_ns -= row->running_ns = MIN((int64_t)cpu_ns, left_ns);
    left_ns -= row->ready_ns = (int64_t)MIN(thread->ready_ns, (uint64_t)left_ns);
    row->unobserved_ns = left_ns;
    row->has_states = true;
    add_label(recorder, thread, end_ns, WAIT_READY, row->ready_ns);
    add_label(recorder, thread, end_ns, WAIT_UNOBSERVED, row->unobserved_ns);
}

void thread_states_close(struct recorder *recorder, struct program *program, struct thread *thread,
                         uint64_t end_ns) {
    bool is_between_fork_and_exec = program->is_placeholder && !program->has_thread_rows && !thread->waiter;
    if (!(recorder->run.analyses & ANALYSIS_THREADING) || thread->row.has_states || !thread->is_followed ||
        recorder->limit_reached || is_between_fork_and_exec)
        return;
    threads_row_id(recorder, program, thread);
    struct waiter *waiter = waits_of(thread);
    drop_unfinished(recorder, waiter);
    struct wire_wait_sum unfinished;
    if (read_unfinished(recorder, thread, end_ns, &unfinished))
        waits_on_sum(recorder, program, thread, &unfinished);
    for (const struct wire_wait_sum *sum = waiter->slot.sums; sum < waiter->slot.sums + waiter->sum_count;
         sum++)
        if (sum->count) waits_on_sum(recorder, program, thread, sum);
    waits_flush(recorder, program, thread);
    divide(recorder, thread, end_ns);
    threads_write(recorder, program, thread);
}

static void note_last_turns(struct recorder *recorder, struct program *program, struct thread *thread) {
    if (!thread->waiter || thread->row.has_states) return;
    waits_flush(recorder, program, thread);
    for (size_t index = 0; index < thread->waiter->sum_count; index++)
        if (thread->waiter->slot.sums[index].count)
            waits_note_turn(recorder, program, thread, &thread->waiter->slot.sums[index]);
}

// A lock that is never released, as in a deadlock, is blamed on where its owner was last.
static void blame_owner(struct recorder *recorder, struct program *program, struct thread *thread,
                        uint64_t end_ns) {
    struct wire_wait_sum sum, of_owner;
    if (thread->row.has_states || !read_unfinished(recorder, thread, end_ns, &sum) ||
        !thread->waiter->slot.head.holder_tid)
        return;
    const struct lock *lock = locks_get(recorder, program, sum.object, sum.origin);
    int owner_tid = thread->waiter->slot.head.holder_tid;
    if (lock && lock->turn_ns > sum.first_ns) {
        owner_tid = lock->turn_tid;
        sum.first_ns = MIN(lock->turn_ns, end_ns);
        sum.elapsed_ns = sum.longest_ns = end_ns - sum.first_ns;
    }
    struct thread *owner = owner_tid ? map_get_pointer(&program->threads, MAP_KEY(owner_tid, 0)) : NULL;
    if (!owner) return;
    struct wait row = waits_row_of(recorder, program, thread, &sum);
    row.stack_id = read_unfinished(recorder, owner, end_ns, &of_owner)
                       ? waits_row_of(recorder, program, owner, &of_owner).stack_id
                       : owner->last_stack_id;
    row.thread_id = threads_row_id(recorder, program, owner);
    row.kind = WAIT_HOLD;
    row.scope_id = 0;
    row.weight_ns = 0;
    if (row.stack_id && row.elapsed_ns) waits_put(recorder, &row);
}

void thread_states_close_all(struct recorder *recorder, struct program *program, uint64_t end_ns) {
    if (recorder->limit_reached) return;
    MAP_EACH (entry, &program->threads) note_last_turns(recorder, program, entry->pointer);
    MAP_EACH (entry, &program->threads) blame_owner(recorder, program, entry->pointer, end_ns);
    MAP_EACH (entry, &program->threads) thread_states_close(recorder, program, entry->pointer, end_ns);
}
