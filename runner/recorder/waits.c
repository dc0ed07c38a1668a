#include "recorder/waits.h"

#include "base/clock.h"
#include "base/memory.h"
#include "recorder/locks.h"
#include "recorder/pauses.h"
#include "recorder/stacks.h"
#include "recorder/threads.h"
#include "recorder/wait_kinds.h"
#include "store/profile.h"

#include <math.h>
#include <sys/param.h>

enum { MAX_PENDING = 4096, FUTEX_CALLERS = 2 };

// What the program claims of its waits must not make the profile unreadable.
#define MAX_TOTAL (PROFILE_MAX_NS / 2)

struct place {
    uint32_t stack_id, scope_id;
    enum wait_kind kind;
};

void waits_put(struct recorder *recorder, struct wait *wait) {
    struct sample_row row = {
        .id = wait->id,
        .metric_id = recorder->metric_ids[WIRE_METRIC_wait],
        .thread_id = wait->thread_id,
        .stack_id = wait->stack_id,
        .scope_id = wait->scope_id,
        .kind = wait->kind == WAIT_READY || wait->kind == WAIT_UNOBSERVED ? SAMPLE_CLOCK : SAMPLE_MEASURED,
        .time_ns = wait->end_ns,
        .duration_ns = wait->end_ns - wait->start_ns,
        .value = wait->weight_ns,
        .wait =
            &(struct wait_row){wait->kind, wait->lock_id, wait->count, wait->elapsed_ns, wait->longest_ns}};
    writer_put_sample(recorder->writer, &row);
    wait->id = row.id;
}

struct waiter *waits_of(struct thread *thread) {
    if (!thread->waiter) thread->waiter = memory_zeroed(1, sizeof *thread->waiter);
    return thread->waiter;
}

static uint32_t stack_of_call(struct recorder *recorder, uint32_t caller_id, enum wire_call call) {
    return writer_intern_stack(
        recorder->writer, caller_id,
        stacks_location_by_name(recorder->stacks, wait_kinds_name_of(call), FUNCTION_NAMED));
}

static struct place place_of(struct recorder *recorder, struct waiter *waiter, uint32_t number) {
    const struct place *known = map_get_pointer(&waiter->places, MAP_KEY(number, 0));
    if (known) return *known;
    enum wire_call call = wire_call_of(number);
    return (struct place){
        stack_of_call(recorder, stacks_store_label(recorder->stacks, LABEL_INCOMPLETE), call), 0,
        wait_kinds_of(call)};
}

static struct lock *lock_of(struct recorder *recorder, struct program *program,
                            const struct wire_wait_sum *sum) {
    bool is_hold = wait_kinds_of(wire_call_of(sum->call_site)) == WAIT_HOLD;
    return locks_get(recorder, program, sum->object, is_hold ? 0 : sum->origin);
}

static int64_t part_of(uint64_t amount, double share) {
    return share < 1 ? llround((double)amount * share) : (int64_t)amount;
}

struct wait waits_row_of(struct recorder *recorder, struct program *program, struct thread *thread,
                         const struct wire_wait_sum *sum) {
    // A stray write to the pool can upset the sender's clock.
    bool is_plausible =
        sum->last_ns >= recorder->start_ns && sum->last_ns <= recorder->now_ns + NS_PER_SECOND;
    uint64_t end_ns = is_plausible ? sum->last_ns : recorder->now_ns;
    uint64_t start_ns = model_excess(end_ns, model_excess(sum->last_ns, sum->first_ns));
    double share = 1 - pauses_share_between(recorder, start_ns, end_ns);
    struct place place = place_of(recorder, waits_of(thread), sum->call_site);
    struct lock *lock = share > 0 ? lock_of(recorder, program, sum) : NULL;
    if (lock && place.kind != WAIT_HOLD && map_get_pointer(&thread->waiter->places, MAP_KEY(sum->call_site, 0)))
        locks_note_use(recorder, lock, place.stack_id);
    int64_t elapsed_ns = part_of(sum->elapsed_ns, share);
    return (struct wait){.thread_id = threads_row_id(recorder, program, thread),
                         .stack_id = place.stack_id,
                         .scope_id = place.scope_id,
                         .lock_id = lock ? lock->row.id : 0,
                         .kind = place.kind == WAIT_ITT_LOCK && lock && lock->is_signal ? WAIT_ITT_SIGNAL
                                                                                        : place.kind,
                         .start_ns = model_run_time(recorder, start_ns),
                         .end_ns = model_run_time(recorder, end_ns),
                         .count = MAX(part_of(sum->count, share), 1),
                         .weight_ns = part_of(sum->off_cpu_ns, share),
                         .elapsed_ns = elapsed_ns,
                         .longest_ns = MIN((int64_t)sum->longest_ns, elapsed_ns)};
}

struct lock *waits_note_turn(struct recorder *recorder, struct program *program, const struct thread *thread,
                             const struct wire_wait_sum *sum) {
    struct lock *lock = lock_of(recorder, program, sum);
    if (!lock || !sum->count || sum->last_ns < lock->turn_ns) return lock;
    lock->turn_ns = sum->last_ns;
    lock->turn_tid = wait_kinds_of(wire_call_of(sum->call_site)) == WAIT_HOLD ? 0 : (int)thread->row.tid;
    return lock;
}

static void write_sum(struct recorder *recorder, struct program *program, struct thread *thread,
                      const struct wire_wait_sum *sum) {
    struct wait row = waits_row_of(recorder, program, thread, sum);
    if (!row.elapsed_ns || row.elapsed_ns + row.count > MAX_TOTAL - recorder->total_waits) return;
    recorder->total_waits += row.elapsed_ns + row.count;
    thread->waiter->waiting_ns += row.weight_ns;
    if (row.kind == WAIT_MIXED) recorder->notes.counts[NOTE_WAITS_MIXED] += (uint64_t)row.count;
    struct lock *lock = waits_note_turn(recorder, program, thread, sum);
    if (lock && !lock->row.address && row.kind != WAIT_HOLD)
        recorder->notes.counts[NOTE_LOCKS_MIXED] += (uint64_t)row.count;
    waits_put(recorder, &row);
}

static enum wait_kind kind_of(struct recorder *recorder, enum wire_call call,
                              const struct woven_stack *stack) {
    enum wait_kind kind = wait_kinds_of(call);
    bool is_futex = kind == WAIT_FUTEX || kind == WAIT_FUTEX_LOCK;
    for (size_t index = 0; is_futex && index < MIN(stack->frames.count, FUTEX_CALLERS); index++) {
        const struct unwound_frame *frame = stack->frames.items[index].native;
        const char *name = frame && frame->mapping && frame->mapping->image
                               ? stacks_function_name(recorder->stacks, frame)
                               : NULL;
        if (name && wait_kinds_judge_futex(name, &kind)) break;
    }
    return kind;
}

static uint32_t with_taker(struct recorder *recorder, struct program *program,
                           const struct wire_wait_sum *sum, uint32_t stack_id) {
    bool has_taker = wait_kinds_of(wire_call_of(sum->call_site)) == WAIT_HOLD && sum->taken_at;
    uint32_t location_id =
        has_taker ? stacks_location_of_call(recorder->stacks, program->space, sum->taken_at) : 0;
    return location_id ? writer_intern_stack(recorder->writer, stack_id, location_id) : stack_id;
}

void waits_on_sample(struct recorder *recorder, struct program *program, struct thread *thread,
                     const struct wire_wait_sum *sum, const struct woven_stack *stack,
                     const struct sample_row *row) {
    struct waiter *waiter = waits_of(thread);
    enum wire_call call = wire_call_of(sum->call_site);
    struct place *place = map_get_pointer(&waiter->places, MAP_KEY(sum->call_site, 0));
    if (!place)
        map_put_pointer(&waiter->places, MAP_KEY(sum->call_site, 0), place = memory_zeroed(1, sizeof *place));
    *place = (struct place){stack_of_call(recorder, with_taker(recorder, program, sum, row->stack_id), call),
                            row->scope_id, kind_of(recorder, call, stack)};
    if (!sum->count) return;
    thread->active_ns = MAX(thread->active_ns, MIN(sum->last_ns, recorder->now_ns));
    write_sum(recorder, program, thread, sum);
}

void waits_on_sum(struct recorder *recorder, struct program *program, struct thread *thread,
                  const struct wire_wait_sum *sum) {
    struct waiter *waiter = waits_of(thread);
    thread->active_ns = MAX(thread->active_ns, MIN(sum->last_ns, recorder->now_ns));
    if (waiter->pending.count == MAX_PENDING) waits_flush(recorder, program, thread);
    struct map_key key = MAP_KEY(sum->call_site ^ sum->origin << 16, sum->object);
    struct wire_wait_sum *pending = map_get_pointer(&waiter->pending, key);
    if (!pending) {
        map_put_pointer(&waiter->pending, key, pending = memory_copy(sum, sizeof *sum));
    } else {
        pending->count += sum->count;
        pending->last_ns = sum->last_ns;
        pending->elapsed_ns += sum->elapsed_ns;
        pending->off_cpu_ns += sum->off_cpu_ns;
        pending->longest_ns = MAX(pending->longest_ns, sum->longest_ns);
    }
    if (pending->elapsed_ns < (uint64_t)recorder->run.interval_ns) return;
    write_sum(recorder, program, thread, pending);
    map_remove(&waiter->pending, key);
    free(pending);
}

static void free_values(struct map *map) {
    MAP_EACH (entry, map) free(entry->pointer);
    map_free(map);
}

void waits_flush(struct recorder *recorder, struct program *program, struct thread *thread) {
    MAP_EACH (entry, &waits_of(thread)->pending) write_sum(recorder, program, thread, entry->pointer);
    free_values(&thread->waiter->pending);
}

void waits_free(struct recorder *recorder, struct thread *thread) {
    struct waiter *waiter = thread->waiter;
    if (!waiter) return;
    if (waiter->slot.head.owner) VECTOR_PUSH(&recorder->ended_waiters, waiter->slot.head.owner);
    free_values(&waiter->places);
    free_values(&waiter->pending);
    free(waiter);
}
