#include "sources/pool/heap_table.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "sources/decoders.h"
#include "sources/heap_events.h"
#include "wire/disguise.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>

enum {
    AUTOMATIC_FREE_GROUPS = 4 * 1024, // The programs keep fewer and fewer blocks as these fill.
    CHOSEN_FREE_GROUPS = 256 * 1024,  // With --memory-interval.
    SHARE_OF_LIMIT = 16,

    // Samples may take this part of the CPU time, and so may those of large blocks. A long run needs fewer.
    BUDGET_PER_MILLE = 15,
    LATE_BUDGET_PER_MILLE = 8,
    IDLE_SHARE = 8,
};

#define LATE_AFTER_NS (30 * NS_PER_SECOND)
#define MAX_UNSPENT_CPU_NS (100 * NS_PER_MS)
#define MAX_DEBT_NS (21 * NS_PER_MS) // Beyond what makes a difference, and soon paid off.

struct seen_slot {
    uint64_t seal, unkept_bytes;
    struct wire_heap_counts counts;
    bool has_lost_frees;
};

struct heap_table {
    struct wire_heap_table *shared;
    struct wire_free_group *groups;
    size_t group_count, unfinished_groups; // The first so many have cells that waited in the last round.
    uint64_t created_ns, earlier_drained_ns, drained_ns;
    uint64_t unspent_cpu_ns;
    uint64_t *waiting_cells; // By group: those that were left for the next round.
    struct seen_slot seen[WIRE_HEAP_SLOTS];
};

uint64_t heap_table_suggested_frees_size(const struct wire_settings *settings) {
    if (!*settings->companions[WIRE_COMPANION_heap]) return 0;
    bool is_automatic = settings->memory_interval == WIRE_INTERVAL_AUTOMATIC;
    uint64_t size =
        (is_automatic ? AUTOMATIC_FREE_GROUPS : CHOSEN_FREE_GROUPS) * sizeof(struct wire_free_group);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0) size = MIN(size, limit.rlim_cur / SHARE_OF_LIMIT);
    // A file can be handed to more processes than a segment.
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur / 2 > wire_frees_offset(settings))
        size = MIN(size, limit.rlim_cur / 2 - WIRE_HEAP_ALIGNMENT);
    return wire_heap_aligned(size);
}

struct heap_table *heap_table_create(char *mapped_file, const struct wire_settings *settings) {
    if (!settings->frees_size) return NULL;
    struct heap_table *heap = memory_zeroed(1, sizeof *heap);
    heap->shared = (struct wire_heap_table *)(mapped_file + wire_heap_table_offset(settings));
    heap->groups = (struct wire_free_group *)(mapped_file + wire_frees_offset(settings));
    heap->group_count = settings->frees_size / sizeof *heap->groups;
    heap->waiting_cells = memory_zeroed(heap->group_count, sizeof *heap->waiting_cells);
    heap->created_ns = heap->drained_ns = clock_now_ns();
    return heap;
}

void heap_table_free(struct heap_table *heap) {
    if (heap) free(heap->waiting_cells);
    free(heap);
}

static void add_event(struct batch *batch, struct event event, const void *detail, size_t size) {
    event.detail = (struct event_detail){batch_copy(batch, detail, size), size};
    batch_add(batch, &event);
}

// A reading can be too low, and is then made up for by the next.
static uint64_t take_rise(uint64_t *seen, uint64_t found, struct losses *losses) {
    if (found <= *seen) return 0;
    uint64_t rise = found - *seen;
    *seen = found;
    losses->damaged += rise >= DECODE_MAX_AMOUNT;
    return rise < DECODE_MAX_AMOUNT ? rise : 0;
}

static void free_slot(struct heap_table *heap, struct wire_heap_slot *slot) {
    size_t index = (size_t)(slot - heap->shared->slots);
    slot->seal = 0; // Before `is_ended`: see heap_table_take_answers.
    atomic_thread_fence(memory_order_release);
    memset(slot, 0, sizeof *slot);
    heap->shared->claimed[index / 64] &= ~(UINT64_C(1) << index % 64);
}

static void drain_slot(struct heap_table *heap, struct wire_heap_slot *slot,
                       const struct drain_limits *limits, struct batch *batch) {
    uint64_t seal = slot->seal;
    if (!seal) return;
    struct event event = {.type = EVENT_HEAP_TOTALS,
                          .tid = __atomic_load_n(&slot->tid, __ATOMIC_RELAXED),
                          .time_ns = heap->drained_ns,
                          .process_id = __atomic_load_n(&slot->process_id, __ATOMIC_RELAXED)};
    struct heap_totals_event totals = {.begun_ns = __atomic_load_n(&slot->begun_ns, __ATOMIC_RELAXED)};
    if (seal != wire_heap_seal(event.process_id, totals.begun_ns, event.tid) ||
        event.process_id == EVENT_FROM_RUNNER || event.tid <= 0) {
        batch->losses.damaged++;
        free_slot(heap, slot);
        return;
    }
    struct seen_slot *seen = &heap->seen[slot - heap->shared->slots];
    if (seen->seal != seal) {
        *seen = (struct seen_slot){.seal = seal};
        if (totals.begun_ns > limits->now_ns) return; // As in drain_group.
    }

    bool is_ended = slot->is_ended; // Before the counts, which are then the last.
    uint64_t unkept_bytes = slot->unkept_bytes;
    struct wire_heap_counts counts = wire_read_counts(slot);
    totals.bytes = take_rise(&seen->counts.bytes, counts.bytes, &batch->losses);
    totals.calls = take_rise(&seen->counts.calls, counts.calls, &batch->losses);
    totals.unkept_bytes = take_rise(&seen->unkept_bytes, unkept_bytes, &batch->losses);
    if (totals.bytes || totals.calls || totals.unkept_bytes) add_event(batch, event, &totals, sizeof totals);
    if (slot->has_lost_frees && !seen->has_lost_frees) {
        seen->has_lost_frees = true;
        event.time_ns = MAX(totals.begun_ns, heap->earlier_drained_ns); // The process may have ended since.
        add_event(batch, event,
                  &(struct heap_totals_event){.begun_ns = totals.begun_ns, .has_lost_frees = true},
                  sizeof totals);
    }
    if (is_ended) free_slot(heap, slot);
}

static void take_free(const struct wire_free *cell, struct batch *batch) {
    uint64_t address = wire_disguise(cell->disguised_address);
    if (cell->checksum != wire_free_checksum(cell) || cell->process_id == EVENT_FROM_RUNNER || !cell->id ||
        cell->size >= DECODE_MAX_AMOUNT || address > UINT64_MAX - cell->size) {
        batch->losses.damaged++;
        return;
    }
    struct block_freed_event freed = {.id = cell->id,
                                      .address = address,
                                      .size = cell->size,
                                      .most_bytes =
                                          cell->most_bytes == UINT32_MAX ? UINT64_MAX : cell->most_bytes,
                                      .is_temporary = cell->is_temporary};
    add_event(
        batch,
        (struct event){.type = EVENT_BLOCK_FREED, .time_ns = cell->time_ns, .process_id = cell->process_id},
        &freed, sizeof freed);
}

// What is later than the round may have causes that the round misses, by any margin if the runner was stopped
// in it. So it waits for one round, as a zone's records do. Returns the cells that wait.
static uint64_t drain_group(struct wire_free_group *group, uint64_t waited, const struct drain_limits *limits,
                            struct batch *batch) {
    uint64_t ready = group->bits.ready, taken = 0;
    for (uint64_t rest = ready; rest; rest &= rest - 1) {
        struct wire_free *shared = &group->cells[__builtin_ctzll(rest)], cell = *shared;
        if (cell.time_ns > limits->now_ns && !(waited & rest & -rest)) continue;
        shared->checksum = 0; // So that a stray ready bit cannot bring it back.
        take_free(&cell, batch);
        taken |= rest & -rest;
    }
    if (taken) {
        group->bits.ready &= ~taken;
        group->bits.claimed &= ~taken;
    }
    return ready & ~taken;
}

static void drain_frees(struct heap_table *heap, const struct drain_limits *limits, struct batch *batch) {
    uint64_t used = heap->shared->used_groups ? atomic_exchange(&heap->shared->used_groups, 0) : 0;
    if (used > heap->group_count) {
        batch->losses.damaged++;
        used = MIN(heap->group_count, AUTOMATIC_FREE_GROUPS);
    }
    size_t count = MAX(used, heap->unfinished_groups);
    heap->unfinished_groups = 0;
    for (size_t index = 0; index < count; index++) {
        heap->waiting_cells[index] =
            drain_group(&heap->groups[index], heap->waiting_cells[index], limits, batch);
        if (heap->waiting_cells[index]) heap->unfinished_groups = index + 1;
    }
    if (count) heap->shared->first_with_room = 0;
}

static void pay_off(_Atomic uint64_t *debt_ns, uint64_t paid_ns) {
    uint64_t found_ns = *debt_ns, left_ns = MIN(found_ns, MAX_DEBT_NS);
    if (found_ns) *debt_ns -= found_ns - left_ns + MIN(left_ns, paid_ns);
}

// A program that sleeps, or waits for a CPU, earns little. Many busy threads earn no more than one.
static void pay_debts(struct heap_table *heap, uint64_t now_ns, bool is_behind) {
    uint64_t elapsed_ns = now_ns > heap->drained_ns ? now_ns - heap->drained_ns : 0;
    uint64_t worked_ns = MIN(heap->unspent_cpu_ns, elapsed_ns);
    heap->unspent_cpu_ns -= worked_ns;
    uint64_t per_mille = now_ns - heap->created_ns < LATE_AFTER_NS ? BUDGET_PER_MILLE : LATE_BUDGET_PER_MILLE;
    uint64_t paid_ns = is_behind ? 0 : MAX(worked_ns, elapsed_ns / IDLE_SHARE) / 1000 * per_mille;
    pay_off(&heap->shared->debt_ns, paid_ns);
    pay_off(&heap->shared->large_debt_ns, paid_ns);
}

void heap_table_count_cpu(struct heap_table *heap, const struct batch *batch, size_t first_event) {
    for (size_t index = first_event; heap && index < batch->events.count; index++) {
        const struct event *event = &batch->events.items[index];
        if (event->type == EVENT_SAMPLE && event->sample.metric == WIRE_METRIC_cpu && event->sample.value > 0)
            heap->unspent_cpu_ns =
                MIN(heap->unspent_cpu_ns + (uint64_t)event->sample.value, MAX_UNSPENT_CPU_NS);
    }
}

void heap_table_drain(struct heap_table *heap, const struct drain_limits *limits, struct batch *batch) {
    if (!heap) return;
    struct wire_heap_table *shared = heap->shared;
    uint64_t now_ns = limits->now_ns == DRAIN_ALL ? clock_now_ns() : limits->now_ns;
    pay_debts(heap, now_ns, limits->is_behind);
    shared->is_behind = limits->is_behind;
    heap->earlier_drained_ns = heap->drained_ns;
    heap->drained_ns = now_ns;

    uint64_t live_blocks = 0;
    struct wire_heap_slot *slot;
    WIRE_EACH_HEAP_SLOT (slot, shared) {
        drain_slot(heap, slot, limits, batch);
        live_blocks += slot->live_blocks;
    }
    drain_frees(heap, limits, batch);
    shared->live_blocks = live_blocks;

    uint64_t seen = 0, uncounted = shared->uncounted_bytes ? atomic_exchange(&shared->uncounted_bytes, 0) : 0;
    batch->losses.uncounted_bytes += take_rise(&seen, uncounted, &batch->losses);
}

void heap_table_order_totals(struct batch *batch) {
    struct map counts = {0}; // By process id, and by that and a number the time of each of its execs.
    VECTOR_EACH (event, &batch->events) {
        if (event->type != EVENT_EXEC && event->type != EVENT_BEGIN) continue;
        uint64_t count = map_get(&counts, MAP_KEY(event->process_id, 0)) + 1;
        map_put(&counts, MAP_KEY(event->process_id, 0), count);
        map_put(&counts, MAP_KEY(event->process_id, count), event->time_ns | 1);
    }
    VECTOR_EACH (event, &batch->events) {
        if (event->type != EVENT_HEAP_TOTALS) continue;
        uint64_t begun_ns = ((const struct heap_totals_event *)event->detail.bytes)->begun_ns;
        for (uint64_t number = map_get(&counts, MAP_KEY(event->process_id, 0)); number; number--) {
            uint64_t before_ns = map_get(&counts, MAP_KEY(event->process_id, number)) - 2;
            if (before_ns >= begun_ns) event->time_ns = MIN(event->time_ns, before_ns);
        }
    }
    map_free(&counts);
}

void heap_table_reset_gates(struct heap_table *heap) {
    if (heap) wire_reset_gates(heap->shared);
}

void heap_table_take_answers(struct heap_table *heap, const struct batch *batch) {
    if (!heap) return;
    heap->shared->progress++;
    if (!batch->ended_heaps.count) return;
    struct map ends = {0};
    VECTOR_EACH (ended, &batch->ended_heaps) map_put(&ends, MAP_KEY(ended->process_id, 0), ended->time_ns);
    struct wire_heap_slot *slot;
    // One that has ended may be freed by the draining thread, and go to a live program, at any moment.
    WIRE_EACH_HEAP_SLOT (slot, heap->shared)
        if (!slot->is_ended && slot->seal && slot->begun_ns < map_get(&ends, MAP_KEY(slot->process_id, 0)))
            wire_end_heap_slot(slot);
    map_free(&ends);
}
