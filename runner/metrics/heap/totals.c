#include "metrics/heap/totals.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "metrics/heap/block.h"
#include "metrics/heap/overflow.h"
#include "metrics/heap/rows.h"
#include "metrics/heap/scaling.h"
#include "model/threads.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define KEEP_ENDED_NS (2 * NS_PER_SECOND) // For its last totals.

enum {
    LEAST_OPEN = 128,     // Of a thread's estimates. With twice as many, the surer ones are closed.
    MOST_OPEN = 65536,    // While no totals come.
    SCALED_AT_ONCE = 512, // Estimates, of all threads, at a flush.
    CHANCE_DEVIATIONS = 4,
    SLIGHT_PART = 32, // Of a thread's total: scaling by so little biases no site.
};

static struct map_key key_of(const struct thread *thread) {
    return MAP_KEY(thread->program->process->id, thread->tid);
}

// Calls start from the scaled bytes, so that a site's blocks keep their size.
static struct scaled describe(const struct block *block, enum unit unit) {
    double size = (double)block->size, variance = block_variance(block, unit);
    if (unit == BYTES) return (struct scaled){(int64_t)block->size, size * block->weight, variance, 0};
    return (struct scaled){1, block->size ? (double)block->amounts[BYTES] / size : block->weight, variance,
                           0};
}

// How far a sum of estimates can be off by chance.
static double chance_of(double variance) { return CHANCE_DEVIATIONS * sqrt(variance); }

static int64_t rest_of(const struct account *account, enum unit unit) {
    return account->exact[unit] - (account->sampled[unit] - account->late[unit]);
}

// A sample of a thread with few stands for other threads' blocks too. Its thread's totals have no room for
// those, but the level keeps them, as far as threads of any process have bytes that no sample explains.
static void set_surplus(struct heaps *heaps, struct block *block, int64_t wanted) {
    int64_t *spare = &heaps->spare_bytes;
    *spare += block->surplus_bytes;
    block_set_surplus(heaps, block, MAX(MIN(wanted, *spare), 0));
    *spare -= block->surplus_bytes;
}

static void scale_unit(struct heaps *heaps, struct account *account, enum unit unit) {
    VECTOR(struct scaled) items = {0};
    int64_t total = rest_of(account, unit) - account->unkept[unit];
    double estimated = 0, variance = 0;
    struct block **first = account->open.items, **end = first + account->open_before_totals;
    for (struct block **block = first; block < end; block++) {
        if (!(*block)->estimate) continue;
        struct scaled item = describe(*block, unit);
        VECTOR_PUSH(&items, item);
        total += (*block)->amounts[unit];
        estimated += item.estimate;
        variance += item.variance;
    }
    double difference = (double)total - estimated;
    bool is_slight = fabs(difference) <= (double)account->exact[unit] / SLIGHT_PART;
    account->is_far_off = !is_slight || (unit != BYTES && account->is_far_off);
    // Much more than the samples show is from sites that have none. And a large block's sample may be ahead
    // of the totals, which must not crush the others.
    if (difference > (is_slight ? chance_of(variance) : 0))
        total = llround(estimated);
    else if (!account->ended_ns)
        total = MAX(total, llround(estimated - chance_of(variance)));
    scaling_apply(items.items, items.count, total);

    const struct scaled *item = items.items;
    for (struct block **block = first; item && block < end; block++) {
        if (!(*block)->estimate) continue;
        block_set_amount(heaps, *block, unit, item->result);
        if (unit == BYTES) set_surplus(heaps, *block, is_slight ? 0 : llround(item->estimate) - item->result);
        item++;
    }
    VECTOR_FREE(&items);
}

static void label_rest(struct heaps *heaps, struct account *account, enum unit unit) {
    struct thread *thread = account->thread;
    int64_t rest = MAX(rest_of(account, unit), 0);
    if (rest && !account->unsampled)
        account->unsampled = rows_create(ROW_UNSAMPLED, thread,
                                         catalog_label_stack(heaps->context->catalog, LABEL_UNSAMPLED), NULL);
    struct row *row = account->unsampled;
    if (!row || row->cells[unit].value == rest) return;
    row->time_ns = thread->end_ns ? MIN(account->totals_ns, thread->end_ns) : account->totals_ns;
    row->start_ns = MIN(MAX(thread->start_ns, heaps->context->model->run->start_ns), row->time_ns);
    if (unit == BYTES) heaps->spare_bytes += rest - row->cells[unit].value;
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
    return (double)(account->sampled[BYTES] - account->exact[BYTES]) <= 2 * chance_of(variance);
}

static void scale(struct heaps *heaps, struct account *account) {
    if (!account->totals_ns) return;
    if (account->ended_ns && do_totals_hold_all(account)) count_all_as_in_totals(account);
    EACH_UNIT (unit) {
        if (account->open_before_totals) scale_unit(heaps, account, unit);
        label_rest(heaps, account, unit);
    }
}

static int compare_least_sure_first(const void *left, const void *right, void *unit) {
    return COMPARE(block_variance(*(struct block *const *)right, *(enum unit *)unit),
                   block_variance(*(struct block *const *)left, *(enum unit *)unit));
}

static void close_from(struct heaps *heaps, struct account *account, size_t first) {
    while (account->open.count > first) {
        struct block *block = account->open.items[--account->open.count];
        block_close_estimate(heaps, block);
        block_release(heaps, block);
    }
    account->open_before_totals = MIN(account->open_before_totals, first);
}

// The difference from the totals comes from the least sure estimates, so those stay open to take it.
static void close_surest(struct heaps *heaps, struct account *account) {
    size_t kept = 0;
    EACH_UNIT (unit) {
        qsort_r((void *)(account->open.items + kept), account->open.count - kept, sizeof(struct block *),
                compare_least_sure_first, &unit);
        kept += LEAST_OPEN / UNIT_COUNT;
    }
    close_from(heaps, account, kept);
}

static void close_estimates(struct heaps *heaps, struct account *account) {
    scale(heaps, account);
    overflow_give(heaps, account);
    close_from(heaps, account, 0);
    VECTOR_FREE(&account->open);
}

// After close_estimates.
static void close_account(struct heaps *heaps, struct account *account) {
    overflow_take(heaps, account);
    rows_release(heaps, account->unsampled);
    account->unsampled = NULL;
    account->totals_ns = 0;
    if (!--account->siblings->count) {
        map_remove(&heaps->siblings, account->siblings->key);
        EACH_UNIT (unit) VECTOR_FREE(&account->siblings->overflow[unit]);
        free(account->siblings);
    }
    account->siblings = NULL;
    map_remove(&heaps->accounts, key_of(account->thread));
    block_release_account(heaps, account);
}

static struct account *open_account(struct heaps *heaps, struct thread *thread) {
    struct account *account = map_get_pointer(&heaps->accounts, key_of(thread));
    if (account) {
        close_estimates(heaps, account);
        close_account(heaps, account);
    }
    struct map_key key = map_key_of_string(0, thread->program->command);
    struct siblings *siblings = map_get_pointer(&heaps->siblings, key);
    if (!siblings)
        map_put_pointer(&heaps->siblings, key,
                        siblings = memory_copy(&(struct siblings){.key = key}, sizeof *siblings));
    siblings->count++;
    account = memory_copy(&(struct account){.thread = thread, .siblings = siblings, .references = 1},
                          sizeof *account);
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
    if (account->open.count > MOST_OPEN) close_from(heaps, account, MOST_OPEN);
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
    close_surest(heaps, account);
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
    VECTOR_EACH (account, &ended) close_estimates(heaps, *account);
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
    map_free(&heaps->siblings);
}
