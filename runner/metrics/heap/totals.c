#include "metrics/heap/totals.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "metrics/heap/block.h"
#include "metrics/heap/rows.h"
#include "metrics/heap/scaling.h"
#include "model/threads.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define KEEP_ENDED_NS (2 * NS_PER_SECOND) // For its last totals.

enum {
    LEAST_OPEN = 128,     // Of a thread's estimates. With twice as many, the older ones are closed.
    MOST_OPEN = 65536,    // While no totals come.
    SCALED_AT_ONCE = 512, // Estimates, of all threads, at a flush.
    TINY_BLOCK_BYTES = 16,
};

static struct map_key key_of(const struct thread *thread) {
    return MAP_KEY(thread->program->process->id, thread->tid);
}

// The mean distance between samples at which a block gets this weight.
static double interval_of(const struct block *block) {
    return (double)block->size / -log1p(-1 / block->weight);
}

// Calls start from the scaled bytes, so that a site's blocks keep their size.
static struct scaled describe(const struct block *block, enum unit unit) {
    double size = (double)block->size, variance = block_variance(block, unit);
    if (unit == BYTES) return (struct scaled){(int64_t)block->size, size * block->weight, variance, 0};
    return (struct scaled){1, block->size ? (double)block->amounts[BYTES] / size : block->weight, variance,
                           0};
}

static void scale_unit(struct heaps *heaps, struct account *account, enum unit unit) {
    VECTOR(struct scaled) items = {0};
    int64_t total =
        account->exact[unit] - account->unkept[unit] - (account->sampled[unit] - account->late[unit]);
    double interval = 0, estimated = 0, variance = 0;
    struct block **first = account->open.items, **end = first + account->open_before_totals;
    for (struct block **block = first; block < end; block++) {
        if (!(*block)->estimate) continue;
        struct scaled item = describe(*block, unit);
        VECTOR_PUSH(&items, item);
        total += (*block)->amounts[unit];
        estimated += item.estimate;
        variance += item.variance;
        interval = fmax(interval, interval_of(*block));
    }
    // A large block's sample may be ahead of the totals, which must not crush the others.
    if (!account->ended_ns) total = MAX(total, llround(estimated - scaling_chance(variance)));
    double unseen = unit == BYTES ? interval : interval / TINY_BLOCK_BYTES;
    scaling_apply(items.items, items.count, total, unseen * unseen);
    const struct scaled *item = items.items;
    for (struct block **block = first; item && block < end; block++)
        if ((*block)->estimate) block_set_amount(heaps, *block, unit, item++->result);
    VECTOR_FREE(&items);
}

static void label_rest(struct heaps *heaps, struct account *account, enum unit unit) {
    struct thread *thread = account->thread;
    int64_t rest = MAX(account->exact[unit] - (account->sampled[unit] - account->late[unit]), 0);
    if (rest && !account->unsampled)
        account->unsampled = rows_create(ROW_UNSAMPLED, thread,
                                         catalog_label_stack(heaps->context->catalog, LABEL_UNSAMPLED), NULL);
    struct row *row = account->unsampled;
    if (!row || row->cells[unit].value == rest) return;
    row->time_ns = thread->end_ns ? MIN(account->totals_ns, thread->end_ns) : account->totals_ns;
    row->start_ns = MIN(MAX(thread->start_ns, heaps->context->model->run->start_ns), row->time_ns);
    rows_add(heaps, row, unit, rest - row->cells[unit].value, 0);
}

static void count_all_as_in_totals(struct account *account) {
    memset(account->late, 0, sizeof account->late);
    account->open_before_totals = account->open.count;
}

// The last totals hold all blocks, unless the collection was cut off between those and a large one.
static bool do_totals_hold_all(const struct account *account) {
    double variance = 0;
    VECTOR_EACH (block, &account->open) variance += block_variance(*block, BYTES);
    return (double)(account->sampled[BYTES] - account->exact[BYTES]) <= 2 * scaling_chance(variance);
}

static void scale(struct heaps *heaps, struct account *account) {
    if (!account->totals_ns) return;
    if (account->ended_ns && do_totals_hold_all(account)) count_all_as_in_totals(account);
    EACH_UNIT (unit) {
        if (account->open_before_totals) scale_unit(heaps, account, unit);
        label_rest(heaps, account, unit);
    }
}

static void close_oldest(struct heaps *heaps, struct account *account, size_t count) {
    if (!count) return;
    struct block **open = account->open.items;
    for (size_t index = 0; index < count; index++) {
        block_close_estimate(heaps, open[index]);
        block_release(heaps, open[index]);
    }
    account->open.count -= count;
    account->open_before_totals -= MIN(count, account->open_before_totals);
    memmove((void *)open, (void *)(open + count), account->open.count * sizeof(struct block *));
}

static void close_account(struct heaps *heaps, struct account *account) {
    scale(heaps, account);
    close_oldest(heaps, account, account->open.count);
    VECTOR_FREE(&account->open);
    rows_release(heaps, account->unsampled);
    account->unsampled = NULL;
    account->totals_ns = 0;
    map_remove(&heaps->accounts, key_of(account->thread));
    block_release_account(heaps, account);
}

static struct account *open_account(struct heaps *heaps, struct thread *thread) {
    struct account *account = map_get_pointer(&heaps->accounts, key_of(thread));
    if (account) close_account(heaps, account);
    account = memory_copy(&(struct account){.thread = thread, .references = 1}, sizeof *account);
    thread->references++;
    map_put_pointer(&heaps->accounts, key_of(thread), account);
    return account;
}

// A thread allocates on after it has told of its end, in destructors. Only one that has begun is a new one.
static bool is_account_of(const struct account *account, const struct program *program,
                          const struct thread *thread) {
    return account && account->thread->program == program &&
           (!thread || account->thread == thread || !thread->is_followed);
}

struct account *totals_account_of(struct heaps *heaps, struct program *sender, const struct event *event) {
    struct account *account = map_get_pointer(&heaps->accounts, MAP_KEY(event->process_id, event->tid));
    if (!sender || (account && !account->ended_ns)) return account;
    if (is_account_of(account, sender, threads_find(sender, event->tid))) return account;
    return open_account(heaps, threads_get(heaps->context->model, sender, event->tid));
}

static void enqueue(struct heaps *heaps, struct account *account) {
    if (account->is_queued) return;
    account->is_queued = true;
    account->references++;
    VECTOR_PUSH(&heaps->queue, account);
}

void totals_on_block(struct heaps *heaps, struct account *account) {
    if (account->open.count > MOST_OPEN) close_oldest(heaps, account, MOST_OPEN / 2);
    if (account->ended_ns) enqueue(heaps, account);
}

void totals_add(struct heaps *heaps, struct account *account, const struct heap_totals_event *totals) {
    account->exact[BYTES] += (int64_t)totals->bytes;
    account->exact[CALLS] += (int64_t)totals->calls;
    uint64_t unkept = MIN(totals->unkept_bytes, totals->bytes);
    account->unkept[BYTES] += (int64_t)unkept;
    if (unkept)
        account->unkept[CALLS] += (int64_t)((double)totals->calls * ((double)unkept / (double)totals->bytes));
    account->totals_ns = heaps->context->model->now_ns;
    count_all_as_in_totals(account);
    enqueue(heaps, account);
    if (account->open.count < (size_t)2 * LEAST_OPEN) return;
    scale(heaps, account);
    close_oldest(heaps, account, account->open.count - LEAST_OPEN);
}

void totals_on_thread_end(struct heaps *heaps, struct thread *thread) {
    struct account *account = map_get_pointer(&heaps->accounts, key_of(thread));
    if (!is_account_of(account, thread->program, thread)) account = open_account(heaps, thread);
    account->ended_ns = heaps->context->model->now_ns;
    if (account->totals_ns) enqueue(heaps, account);
}

static void scale_queued(struct heaps *heaps, size_t budget) {
    size_t done = 0, kept = 0;
    VECTOR_EACH (each, &heaps->queue) {
        struct account *account = *each;
        if (done >= budget && account->open.count && !account->ended_ns) {
            heaps->queue.items[kept++] = account;
            continue;
        }
        done += account->open.count;
        scale(heaps, account);
        account->is_queued = false;
        block_release_account(heaps, account);
    }
    heaps->queue.count = kept;
}

void totals_scale_some(struct heaps *heaps) { scale_queued(heaps, SCALED_AT_ONCE); }

static void close_ended(struct heaps *heaps, uint64_t before_ns) {
    VECTOR(struct account *) ended = {0};
    MAP_EACH (entry, &heaps->accounts) {
        struct account *account = entry->pointer;
        if (account->ended_ns <= before_ns && (account->ended_ns || before_ns == UINT64_MAX))
            VECTOR_PUSH(&ended, account);
    }
    VECTOR_EACH (account, &ended) close_account(heaps, *account);
    VECTOR_FREE(&ended);
}

void totals_close_old(struct heaps *heaps) {
    close_ended(heaps, excess(heaps->context->model->now_ns, KEEP_ENDED_NS));
}

void totals_close_all(struct heaps *heaps) {
    close_ended(heaps, UINT64_MAX);
    scale_queued(heaps, SIZE_MAX);
    VECTOR_FREE(&heaps->queue);
    map_free(&heaps->accounts);
}
