// The metrics of --collect memory. All come from the events of `allocated`.
#include "base/memory.h"
#include "metrics/heap/block.h"
#include "metrics/heap/callers.h"
#include "metrics/heap/rows.h"
#include "metrics/heap/runs.h"
#include "metrics/heap/slices.h"
#include "metrics/heap/totals.h"
#include "sources/heap_events.h"

#include <sys/param.h>

extern const struct metric_ops allocated_ops, allocations_ops, temporary_ops, leaked_ops, leaked_blocks_ops;

static const struct metric *const row_metrics[][UNIT_COUNT] = {
    [ROW_ALLOCATED] = {&allocated_ops.metric, &allocations_ops.metric},
    [ROW_TEMPORARY] = {NULL, &temporary_ops.metric},
    [ROW_LEVEL] = {&leaked_ops.metric, &leaked_blocks_ops.metric},
    [ROW_UNSAMPLED] = {&allocated_ops.metric, &allocations_ops.metric},
};

static void *create(const struct metric_context *context) {
    return memory_copy(&(struct heaps){.context = context, .metrics = row_metrics}, sizeof(struct heaps));
}

static void destroy(void *state) {
    struct heaps *heaps = state;
    slices_free(heaps);
    totals_close_all(heaps);
    rows_drop_changed(heaps);
    map_free(&heaps->verdicts);
    free(heaps);
}

// A program's.
struct heap {
    struct map blocks; // By id: those that are live, or have no stack yet.
    bool has_lost_frees;
};

static struct heap *heap_of(const struct heaps *heaps, struct program *program) {
    void **slot = &program->slots[heaps->context->slot];
    if (!*slot) *slot = memory_zeroed(1, sizeof(struct heap));
    return *slot;
}

static void forget_if_done(struct heaps *heaps, struct map *blocks, uint64_t id, struct block *block) {
    if (!block->is_freed || !block->stack) return;
    map_remove(blocks, MAP_KEY(id, 0));
    block_release(heaps, block);
}

// The block is live from here on, so that its free finds it while the resolver holds the sample back.
static bool admits(void *state, struct program *sender, const struct event *event) {
    struct heaps *heaps = state;
    const struct wire_block *sent = event->sample.detail;
    struct map *blocks = &heap_of(heaps, sender)->blocks;
    if (heap_of(heaps, sender)->has_lost_frees) return false;
    if (!sent || !(sent->weight >= 1) || map_get(blocks, MAP_KEY(sent->id, 0))) {
        notes_count(&heaps->context->model->notes, &note_damaged, 1);
        return false;
    }
    if (!heaps_admit(heaps, (double)sent->size * sent->weight, sent->weight)) return false;
    struct account *account = totals_account_of(heaps, sender, event);
    struct block *block = block_create(account, sent->size, sent->weight);
    block->stratum = (uint16_t)sent->stratum;
    runs_on_newest(heaps, block);
    map_put_pointer(blocks, MAP_KEY(sent->id, 0), block);
    slices_log(heaps, (struct change){.block = block, .time_ns = event->time_ns, .kind = CHANGE_ALLOCATED});
    totals_on_block(heaps, account);
    return true;
}

static void on_sample(void *state, struct arriving_sample *arriving) {
    const struct wire_block *sent = arriving->event->detail;
    struct map *blocks = &heap_of(state, arriving->thread->program)->blocks;
    struct block *block = map_get_pointer(blocks, MAP_KEY(sent->id, 0));
    block->stack = block->account->last_stack = callers_find(state, arriving->sample.stack);
    block->scope = arriving->sample.scope;
    forget_if_done(state, blocks, sent->id, block);
}

static void shrink(struct heaps *heaps, struct block *block, uint64_t by, uint64_t time_ns) {
    block_close_estimate(heaps, block);
    int64_t before = block_live_bytes(block);
    block->live_size -= by;
    slices_log(heaps, (struct change){.block = block,
                                      .time_ns = time_ns,
                                      .bytes = block_live_bytes(block) - before,
                                      .kind = CHANGE_SHRUNK});
}

// A block is unknown if its sample was dropped, or came after the profile had reached its limit.
static void on_free(struct heaps *heaps, struct program *sender, const struct event *event) {
    const struct block_freed_event *freed = event->detail.bytes;
    struct map *blocks = &heap_of(heaps, sender)->blocks;
    struct block *block = map_get_pointer(blocks, MAP_KEY(freed->id, 0));
    if (!block || block->is_freed) return;
    if (freed->size < block->live_size) {
        shrink(heaps, block, freed->size, event->time_ns);
        return;
    }
    block->is_freed = true;
    block->is_temporary = freed->is_temporary;
    block_limit_level(heaps, block, freed->most_bytes);
    slices_log(heaps, (struct change){.block = block, .time_ns = event->time_ns, .kind = CHANGE_FREED});
    forget_if_done(heaps, blocks, freed->id, block);
}

static void free_all(struct heaps *heaps, struct heap *heap, uint64_t time_ns) {
    MAP_EACH (entry, &heap->blocks) {
        struct block *block = entry->pointer;
        if (!block->is_freed)
            slices_log(heaps, (struct change){.block = block, .time_ns = time_ns, .kind = CHANGE_FREED});
        block->is_freed = true;
    }
}

// Nothing can be called a leak from here on.
static void on_lost_frees(struct heaps *heaps, struct heap *heap, uint64_t time_ns) {
    if (!heap->has_lost_frees) free_all(heaps, heap, time_ns);
    heap->has_lost_frees = true;
}

static bool on_totals(struct heaps *heaps, struct program *sender, const struct event *event) {
    const struct heap_totals_event *totals = event->detail.bytes;
    if (totals->has_lost_frees && sender) on_lost_frees(heaps, heap_of(heaps, sender), event->time_ns);
    struct account *account = totals_account_of(heaps, sender, event);
    if (account && heaps_admit(heaps, (double)totals->bytes, (double)totals->calls))
        totals_add(heaps, account, totals);
    return account;
}

static bool on_event(void *state, struct program *sender, const struct event *event) {
    if (event->type == EVENT_HEAP_TOTALS) return on_totals(state, sender, event);
    if (event->type == EVENT_BLOCK_FREED && sender) on_free(state, sender, event);
    return event->type == EVENT_BLOCK_FREED;
}

static void on_thread_end(void *state, struct thread *thread, uint64_t end_ns) {
    (void)end_ns;
    totals_on_thread_end(state, thread);
}

// An exec frees all. What is live at the end of a process is its leak.
static void on_program_end(void *state, struct program *program) {
    struct heaps *heaps = state;
    struct model *model = heaps->context->model;
    const struct process *process = program->process;
    bool is_exec = model_find(model, process->id);
    uint64_t exec_ns = process->exec.name ? process->exec.time_ns : model->now_ns;
    struct heap *heap = heap_of(heaps, program);
    if (is_exec)
        free_all(heaps, heap, exec_ns);
    else if (heap->blocks.count)
        slices_end_here(heaps);
    MAP_EACH (entry, &heap->blocks) block_release(heaps, entry->pointer);
    map_free(&heap->blocks);
    free(heap);
    program->slots[heaps->context->slot] = NULL;
}

static void answer(void *state, struct batch *batch) {
    (void)batch;
    slices_cut_due(state);
}

static void sweep(void *state) { totals_close_old(state); }

static void flush(void *state) {
    totals_scale_some(state);
    slices_cut_all(state);
    rows_put_changed(state);
}

static void on_run_end(void *state) { totals_close_all(state); }

const struct metric_ops allocated_ops = {
    .metric = {METRIC_NAME_ALLOCATED, "Allocated", METRIC_BYTES, METRIC_SUM},
    .analyses = ANALYSES_OF_HEAP,
    .is_sent_by_hooks = true,
    .create = create,
    .free = destroy,
    .admits = admits,
    .on_sample = on_sample,
    .on_event = on_event,
    .on_thread_end = on_thread_end,
    .on_program_end = on_program_end,
    .answer = answer,
    .sweep = sweep,
    .flush = flush,
    .on_run_end = on_run_end,
};

const struct metric_ops allocations_ops = {
    .metric = {METRIC_NAME_ALLOCATIONS, "Allocations", METRIC_EVENTS, METRIC_SUM},
    .analyses = ANALYSES_OF_HEAP,
};

const struct metric_ops temporary_ops = {
    .metric = {METRIC_NAME_TEMPORARY, "Temporary", METRIC_EVENTS, METRIC_SUM},
    .analyses = ANALYSES_OF_HEAP,
};

const struct metric_ops leaked_ops = {
    .metric = {METRIC_NAME_LEAKED, "Leaked", METRIC_BYTES, METRIC_LEVEL},
    .analyses = ANALYSES_OF_HEAP,
};

const struct metric_ops leaked_blocks_ops = {
    .metric = {METRIC_NAME_LEAKED_BLOCKS, "Leaked blocks", METRIC_EVENTS, METRIC_LEVEL},
    .analyses = ANALYSES_OF_HEAP,
};
