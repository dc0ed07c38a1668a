#include "metrics/wait/sums.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "metrics/wait/kinds.h"
#include "model/threads.h"

#include <math.h>
#include <sys/param.h>

enum { MAX_PENDING = 4096, FUTEX_CALLERS = 2 };

// What the program claims of its waits must not make the profile unreadable.
#define MAX_TOTAL (SINK_MAX_TOTAL / 2)

static const struct note_wording note_waits_mixed = {
    "waits_without_place", "wait is", "waits are",
    "under other_waits, with no stack or lock, because tickprof could not keep up."};

static const struct note_wording note_locks_mixed = {
    "locks_without_room", "wait is", "waits are",
    "under [other locks], since there were too many different locks."};

struct call_site {
    stack_handle stack;
    const struct scope *scope;
    enum wait_kind kind;
};

struct waiter *sums_waiter_of(const struct waits *waits, struct thread *thread) {
    if (!sums_find_waiter(waits, thread))
        thread->slots[waits->context->slot] = memory_zeroed(1, sizeof(struct waiter));
    return sums_find_waiter(waits, thread);
}

static void free_values(struct map *map) {
    MAP_EACH (entry, map) free(entry->pointer);
    map_free(map);
}

void sums_free_waiter(struct waits *waits, struct thread *thread) {
    struct waiter *waiter = sums_find_waiter(waits, thread);
    if (!waiter) return;
    if (waiter->state && waiter->state->head.owner)
        VECTOR_PUSH(&waits->ended_owners, waiter->state->head.owner);
    if (waiter->has_unfinished_sample) waits->context->sink->forget(waits->context->sink, waiter);
    free_values(&waiter->call_sites);
    free_values(&waiter->pending);
    free(waiter->state);
    free(waiter);
    thread->slots[waits->context->slot] = NULL;
}

void sums_put(const struct waits *waits, struct wait_sample *wait) {
    wait->sample.metric = waits->context->metric;
    wait->sample.wait = &wait->detail;
    waits->context->sink->put_sample(waits->context->sink, &wait->sample);
}

static stack_handle stack_of_call(struct catalog *catalog, stack_handle caller, enum wire_call call) {
    return stacks_extend(catalog_stacks(catalog), caller,
                         catalog_location_by_name(catalog, wait_kinds_name_of(call), FUNCTION_NAMED));
}

// For one whose stack never came.
static struct call_site unknown_call_site(struct catalog *catalog, enum wire_call call) {
    return (struct call_site){stack_of_call(catalog, catalog_label_stack(catalog, LABEL_INCOMPLETE), call),
                              NULL, wait_kinds_of(call)};
}

static bool is_hold(const struct wire_wait_sum *sum) {
    return wait_kinds_of(wire_call_of(sum->call_site)) == WAIT_HOLD;
}

static bool is_of_gil(const struct wire_wait_sum *sum) {
    enum wire_call call = wire_call_of(sum->call_site);
    return call == WIRE_CALL_gil_wait || call == WIRE_CALL_gil_hold || call == WIRE_CALL_gil_tick;
}

static struct known_lock *lock_of(const struct waits *waits, struct thread *thread,
                                  const struct wire_wait_sum *sum) {
    if (is_of_gil(sum)) locks_note_gil(waits->context, thread->program, sum->object);
    return locks_get(waits->context, thread->program, sum->object, is_hold(sum) ? 0 : sum->origin);
}

static int64_t part_of(uint64_t amount, double share) {
    return share < 1 ? llround((double)amount * share) : (int64_t)amount;
}

struct wait_sample sums_sample_of(struct waits *waits, struct thread *thread,
                                  const struct wire_wait_sum *sum) {
    // A stray write to the pool can upset the sender's clock.
    struct model *model = waits->context->model;
    bool is_plausible = sum->last_ns >= model->run->start_ns && sum->last_ns <= model->now_ns + NS_PER_SECOND;
    uint64_t end_ns = is_plausible ? sum->last_ns : model->now_ns;
    uint64_t start_ns = excess(end_ns, excess(sum->last_ns, sum->first_ns));
    double share = 1 - pauses_share_between(&model->pauses, start_ns, end_ns);

    const struct call_site *seen =
        map_get_pointer(&sums_waiter_of(waits, thread)->call_sites, MAP_KEY(sum->call_site, 0));
    struct call_site site =
        seen ? *seen : unknown_call_site(waits->context->catalog, wire_call_of(sum->call_site));
    struct known_lock *lock = share > 0 ? lock_of(waits, thread, sum) : NULL;
    if (lock && seen && site.kind != WAIT_HOLD) locks_note_use(waits->context, lock, site.stack);
    if (lock && lock->is_signal && site.kind == WAIT_ITT_LOCK) site.kind = WAIT_ITT_SIGNAL;

    int64_t elapsed_ns = part_of(sum->elapsed_ns, share);
    return (struct wait_sample){.sample = {.value = part_of(sum->off_cpu_ns, share),
                                           .thread = threads_publish(model, thread),
                                           .stack = site.stack,
                                           .scope = site.scope,
                                           .kind = SAMPLE_MEASURED,
                                           .time_ns = end_ns,
                                           .start_ns = MAX(start_ns, model->run->start_ns)},
                                .detail = {.kind = site.kind,
                                           .lock = lock ? &lock->lock : NULL,
                                           .count = MAX(part_of(sum->count, share), 1),
                                           .elapsed_ns = elapsed_ns,
                                           .longest_ns = MIN((int64_t)sum->longest_ns, elapsed_ns)}};
}

struct known_lock *sums_note_turn(struct waits *waits, struct thread *thread,
                                  const struct wire_wait_sum *sum) {
    struct known_lock *lock = lock_of(waits, thread, sum);
    if (!lock || !sum->count || sum->last_ns < lock->turn_ns) return lock;
    lock->turn_ns = sum->last_ns;
    lock->turn_tid = is_hold(sum) ? 0 : thread->tid;
    return lock;
}

static void put_sum(struct waits *waits, struct thread *thread, const struct wire_wait_sum *sum) {
    struct wait_sample wait = sums_sample_of(waits, thread, sum);
    const struct wait_detail *detail = &wait.detail;
    if (!detail->elapsed_ns || detail->elapsed_ns + detail->count > MAX_TOTAL - waits->total) return;
    waits->total += detail->elapsed_ns + detail->count;
    sums_waiter_of(waits, thread)->waiting_ns += wait.sample.value;

    struct notes *notes = &waits->context->model->notes;
    if (detail->kind == WAIT_MIXED) notes_count(notes, &note_waits_mixed, (uint64_t)detail->count);
    const struct known_lock *lock = sums_note_turn(waits, thread, sum);
    if (lock && !lock->lock.address && detail->kind != WAIT_HOLD)
        notes_count(notes, &note_locks_mixed, (uint64_t)detail->count);
    sums_put(waits, &wait);
}

static enum wait_kind kind_of(struct catalog *catalog, enum wire_call call,
                              const struct merged_stack *stack) {
    enum wait_kind kind = wait_kinds_of(call);
    bool is_futex = kind == WAIT_FUTEX || kind == WAIT_FUTEX_LOCK;
    for (size_t index = 0; is_futex && index < MIN(stack->frames.count, FUTEX_CALLERS); index++) {
        const struct unwound_frame *frame = stack->frames.items[index].native;
        if (!frame || !frame->mapping || !frame->mapping->image) continue;
        const char *name =
            catalog_function_name(catalog, frame->mapping->image, frame->address - frame->mapping->bias);
        if (name && wait_kinds_judge_futex(name, &kind)) break;
    }
    return kind;
}

// A hold belongs to the call that took the lock, even where that frame has left the stack.
static stack_handle with_taker(const struct metric_context *context, struct program *program,
                               const struct wire_wait_sum *sum, stack_handle stack) {
    location_handle taker = is_hold(sum) && sum->taken_at
                                ? resolver_location_of_call(context->resolver, program, sum->taken_at)
                                : 0;
    return taker ? stacks_extend(catalog_stacks(context->catalog), stack, taker) : stack;
}

static void note_end_of_wait(const struct waits *waits, struct waiter *waiter,
                             const struct wire_wait_sum *sum) {
    waiter->last_wait_ns = MAX(waiter->last_wait_ns, MIN(sum->last_ns, waits->context->model->now_ns));
}

// Without the native frames that the innermost frame of a runtime has called.
static stack_handle runtimes_part(const struct waits *waits, const struct arriving_sample *arriving) {
    const struct stacks *stacks = catalog_stacks(waits->context->catalog);
    stack_handle stack = arriving->sample.stack;
    VECTOR_EACH (frame, &arriving->merged->frames) {
        if (!stack) break;
        if (!frame->native) return stack;
        stack = stacks_node(stacks, stack)->caller;
    }
    return arriving->sample.stack;
}

static struct call_site *call_site_of(struct waiter *waiter, uint32_t call_site) {
    struct call_site *site = map_get_pointer(&waiter->call_sites, MAP_KEY(call_site, 0));
    if (!site)
        map_put_pointer(&waiter->call_sites, MAP_KEY(call_site, 0), site = memory_zeroed(1, sizeof *site));
    return site;
}

void sums_note_stack(struct waits *waits, const struct arriving_sample *arriving) {
    struct waiter *waiter = sums_waiter_of(waits, arriving->thread);
    waiter->last_stack = arriving->sample.stack;
    if (arriving->event->metric != WIRE_METRIC_cpu) return;
    waiter->tick_stack = runtimes_part(waits, arriving);
    waiter->tick_scope = arriving->sample.scope;
}

void sums_on_sample(struct waits *waits, const struct arriving_sample *arriving) {
    const struct wire_wait_sum *sum = arriving->event->detail;
    struct thread *thread = arriving->thread;
    struct waiter *waiter = sums_waiter_of(waits, thread);
    struct call_site *site = call_site_of(waiter, sum->call_site);
    struct catalog *catalog = waits->context->catalog;
    enum wire_call call = wire_call_of(sum->call_site);
    stack_handle caller = is_of_gil(sum)
                              ? runtimes_part(waits, arriving)
                              : with_taker(waits->context, thread->program, sum, arriving->sample.stack);
    *site = (struct call_site){stack_of_call(catalog, caller, call), arriving->sample.scope,
                               kind_of(catalog, call, arriving->merged)};
    if (!sum->count) return;
    note_end_of_wait(waits, waiter, sum);
    put_sum(waits, thread, sum);
}

void sums_flush(struct waits *waits, struct thread *thread) {
    struct waiter *waiter = sums_waiter_of(waits, thread);
    MAP_EACH (entry, &waiter->pending) put_sum(waits, thread, entry->pointer);
    free_values(&waiter->pending);
}

static void put_tick(struct waits *waits, struct thread *thread, const struct wire_wait_sum *sum) {
    struct waiter *waiter = sums_waiter_of(waits, thread);
    if (waiter->tick_stack)
        *call_site_of(waiter, sum->call_site) =
            (struct call_site){stack_of_call(waits->context->catalog, waiter->tick_stack, WIRE_CALL_gil_tick),
                               waiter->tick_scope, WAIT_HOLD};
    put_sum(waits, thread, sum);
}

void sums_add(struct waits *waits, struct thread *thread, const struct wire_wait_sum *sum) {
    if (wire_call_of(sum->call_site) == WIRE_CALL_gil_tick) {
        put_tick(waits, thread, sum);
        return;
    }
    struct waiter *waiter = sums_waiter_of(waits, thread);
    note_end_of_wait(waits, waiter, sum);
    if (waiter->pending.count == MAX_PENDING) sums_flush(waits, thread);
    struct map_key key = MAP_KEY(sum->call_site ^ sum->origin << 16, sum->object);
    struct wire_wait_sum *pending = map_get_pointer(&waiter->pending, key);
    if (!pending) {
        map_put_pointer(&waiter->pending, key, pending = memory_copy(sum, sizeof *sum));
    } else {
        pending->count += sum->count;
        pending->last_ns = sum->last_ns;
        pending->elapsed_ns += sum->elapsed_ns;
        pending->off_cpu_ns += sum->off_cpu_ns;
        pending->longest_ns = wire_longest_of_both(pending, sum);
    }
    if (pending->elapsed_ns < (uint64_t)waits->context->model->run->interval_ns) return;
    put_sum(waits, thread, pending);
    map_remove(&waiter->pending, key);
    free(pending);
}
