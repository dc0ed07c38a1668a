#include "companions/heap/ledger.h"

#include "companions/heap/own_memory.h"
#include "wire/disguise.h"

enum { WEIGHT_FRACTION_BITS = 16 };

static struct wire_heap_slot closed_slot;

_Thread_local struct ledger_shortcuts ledger_shortcuts = {.slot = &closed_slot};

static _Thread_local struct {
    struct tally *tally;
    uint64_t slow_calls;
    uint64_t newest_id;    // A kept block, if the thread has freed nothing since...
    uint64_t newest_calls; // ...and `ledger_thread_calls` just after it.
    unsigned ignoring;
    uintptr_t choosing_frame; // Of account_for while that runs, or after a signal handler has jumped out.
    bool has_ended;
} own;

static const struct ledger_observer *observer;
static void (*on_large_block)(uintptr_t address, size_t size);
static _Atomic uint64_t last_id; // It goes on in the child of a fork, where no older id may come again.
static _Atomic bool has_ended;

static struct wire_heap_table *table_in_use(void) {
    return atomic_load_explicit(&has_ended, memory_order_relaxed) || !kept_blocks_are_own()
               ? NULL
               : *ledger_host->heap_table;
}

uint64_t ledger_thread_calls(void) {
    const struct tally *tally = own.tally;
    const struct wire_heap_slot *slot = tally ? tally->slot : NULL;
    return own.slow_calls + (slot ? wire_unpack_counts(slot).calls : 0);
}

static void publish_live_blocks(struct wire_heap_table *table) {
    struct wire_heap_slot *slot = tally_program_slot(table);
    if (slot) atomic_store_explicit(&slot->live_blocks, kept_blocks_count(), memory_order_relaxed);
}

// Blocks like this one cannot have held much more at once than was allocated while it lived. It may lie
// anywhere among them, and on average in the middle. Once its thread has ended, the slot's counts are
// another's.
static uint32_t most_bytes_of(const struct kept_block *entry) {
    const struct wire_heap_slot *slot = entry->slot;
    if (!slot || (uint32_t)slot->seal != entry->seal) return UINT32_MAX;
    uint64_t since = wire_read_counts(slot).bytes - entry->thread_bytes;
    return since < UINT32_MAX / 4 && entry->size < UINT32_MAX / 4 ? (uint32_t)(2 * since + entry->size)
                                                                  : UINT32_MAX;
}

static void send_free(const struct kept_block *entry, uintptr_t address, size_t size) {
    struct wire_free freed = {.id = entry->id,
                              .disguised_address = wire_disguise(address),
                              .size = size,
                              .most_bytes = size == entry->size ? most_bytes_of(entry) : UINT32_MAX,
                              .is_temporary = entry->is_temporary};
    if (!freed.id) return; // A signal handler has forked, and this is the child.
    struct wire_heap_table *table = ledger_host->send_free(&freed) ? NULL : table_in_use();
    struct wire_heap_slot *slot = table ? tally_program_slot(table) : NULL;
    if (slot) slot->has_lost_frees = true;
}

static void forget(struct kept_block *entry) {
    strata_change_live(entry->stratum, -(int64_t)entry->value);
    kept_blocks_release(entry);
    struct wire_heap_table *table = table_in_use();
    if (table) publish_live_blocks(table);
}

static void free_entry(struct kept_block *entry) {
    send_free(entry, wire_disguise(entry->disguised_address), entry->size);
    forget(entry);
}

// Neither step rounds, so the program's floating-point flags stay as they are.
static double weight_of(uint64_t chosen_cost, uint64_t cost) {
    if (chosen_cost == cost) return 1;
    return (double)(int64_t)((chosen_cost << WEIGHT_FRACTION_BITS) / cost) *
           (1.0 / (1 << WEIGHT_FRACTION_BITS));
}

static uint64_t value_of(uint64_t chosen_cost, size_t size) {
    uint64_t cost = strata_cost(size);
    return chosen_cost - chosen_cost / cost * (cost - size) - chosen_cost % cost * (cost - size) / cost;
}

// Returns the block's id, or zero if it cannot be kept after all.
static uint64_t keep(struct wire_block *block, uint8_t allocator, size_t stratum, struct strata_choice choice,
                     const struct wire_heap_slot *slot, struct wire_heap_table *table) {
    block->id = ++last_id;
    block->stratum = (uint32_t)stratum;
    block->weight = weight_of(choice.cost, strata_cost(block->size));
    uint64_t value = value_of(choice.cost, block->size);
    uintptr_t key = block->kind == WIRE_BLOCK_HEAP ? block->address : kept_blocks_key_of_mapping(block->id);

    struct kept_block *entry = block->kind == WIRE_BLOCK_HEAP ? kept_blocks_take(key) : NULL;
    if (entry) free_entry(entry); // It was freed where no hook saw it.
    entry = ledger_host->make_room_for_block(kept_blocks_count()) ? kept_blocks_reserve(key) : NULL;
    uint64_t start_ns = ledger_host->now_ns();
    bool is_sent =
        entry && ledger_host->send_sample(WIRE_METRIC_allocated, (int64_t)value, block, sizeof *block);
    strata_charge(choice, ledger_host->now_ns() - start_ns, table);
    if (!is_sent) {
        if (entry) kept_blocks_release(entry);
        return 0;
    }
    *entry = (struct kept_block){block->id,
                                 wire_disguise(block->address),
                                 block->size,
                                 value,
                                 slot,
                                 wire_read_counts(slot).bytes,
                                 (uint32_t)slot->seal,
                                 (uint16_t)stratum,
                                 allocator,
                                 false};
    strata_change_live(stratum, (int64_t)value);
    kept_blocks_show(entry, key);
    publish_live_blocks(table);
    return block->id;
}

static void stop_for_good(void) {
    has_ended = true;
    ledger_shortcuts.slot = &closed_slot;
}

// NULL for a thread that cannot send samples.
static struct tally *own_tally(void) {
    if (!own.tally && !own.has_ended && ledger_host->tid() > 0) own.tally = tally_take();
    return own.tally;
}

static void count_without_sample(size_t size, struct wire_heap_table *table) {
    struct wire_heap_slot *slot = tally_program_slot(table);
    enum wire_gate gate = tally_look_at_gate(slot);
    if (gate == WIRE_GATE_UNKNOWN) stop_for_good();
    if (gate != WIRE_GATE_OPEN) return;
    if (slot) {
        slot->unkept_bytes += size;
        tally_count(slot, size);
    } else if (ledger_host->is_sampled()) {
        table->uncounted_bytes += size;
    }
}

static uint64_t count_and_choose(struct wire_block *block, struct ledger_site site, uint8_t allocator,
                                 struct wire_heap_table *table) {
    struct tally *tally = own_tally();
    struct wire_heap_slot *slot = tally ? tally_slot(tally, table) : NULL;
    if (slot) ledger_shortcuts.countdowns = tally->strata.countdowns;
    atomic_signal_fence(memory_order_seq_cst);
    ledger_shortcuts.slot = slot && !observer ? slot : &closed_slot;
    if (!slot) {
        count_without_sample(block->size, table);
        return 0;
    }
    enum wire_gate gate = tally_look_at_gate(slot);
    if (gate == WIRE_GATE_UNKNOWN) stop_for_good();
    if (gate != WIRE_GATE_OPEN) return 0;
    if (block->size < STRATA_LARGE_BYTES)
        tally_count_small(slot, block->size);
    else
        tally_count(slot, block->size);
    tally_mark(slot);

    uint64_t cost = strata_cost(block->size);
    size_t stratum = strata_refine(&tally->strata, strata_find(site.caller, site.stack_pointer, cost));
    struct strata_choice choice = strata_choose(&tally->strata, stratum, cost, table);
    if (choice.ends_window) {
        strata_learn_probe(stratum, site.caller, site.stack_pointer);
        strata_split_if_busy(&tally->strata, stratum, cost);
    }
    if (!choice.cost) return 0;
    uint64_t id = keep(block, allocator, stratum, choice, slot, table);
    if (id) return id;
    // The child of a vfork can send nothing. What little it allocates is in its parent's heap, and totals.
    if (!ledger_host->is_borrowed()) slot->unkept_bytes += value_of(choice.cost, block->size);
    if (ledger_host->has_ended()) stop_for_good();
    return 0;
}

static uint64_t account_for(struct wire_block *block, struct ledger_site site, uint8_t allocator) {
    own.slow_calls++;
    struct wire_heap_table *table = table_in_use();
    if (!table) {
        ledger_shortcuts.slot = &closed_slot;
        return 0;
    }
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    if (frame < own.choosing_frame) { // In a handler that has interrupted it.
        count_without_sample(block->size, table);
        return 0;
    }
    own.choosing_frame = frame;
    atomic_signal_fence(memory_order_seq_cst);
    uint64_t id = count_and_choose(block, site, allocator, table);
    atomic_signal_fence(memory_order_seq_cst);
    own.choosing_frame = 0;
    if (id) {
        own.newest_id = id;
        own.newest_calls = ledger_thread_calls();
        ledger_shortcuts.filter_mask = 0; // To see the thread's next free, whichever block's it is.
    }
    return id;
}

static __attribute__((noinline)) void *take_in(const void *block, size_t size, struct ledger_site site,
                                               uint8_t allocator) {
    struct wire_block sent = {.address = (uintptr_t)block, .size = size, .kind = WIRE_BLOCK_HEAP};
    if (account_for(&sent, site, allocator) && size >= LEDGER_MAPPED_BYTES && on_large_block)
        on_large_block((uintptr_t)block, size);
    if (observer) observer->allocated(block, size, site);
    return (void *)block;
}

// Once collection is over, and in a pause, every block comes here. So that needs no frame.
void *ledger_allocated_slowly(const void *block, size_t size, struct ledger_site site, uint8_t allocator) {
    if (atomic_load_explicit(&has_ended, memory_order_relaxed) || own.ignoring ||
        atomic_load_explicit(&ledger_shortcuts.slot->gate, memory_order_relaxed) == WIRE_GATE_PAUSED)
        return (void *)block;
    return take_in(block, size, site, allocator);
}

void *ledger_overdrawn(const void *block, size_t size, struct ledger_site site, uint8_t allocator,
                       size_t stratum) {
    int64_t cost = (int64_t)strata_cost(size), *countdowns = ledger_shortcuts.countdowns;
    countdowns[stratum] += cost;
    struct wire_heap_slot *slot = ledger_shortcuts.slot;
    size_t refined = own.tally ? strata_refine(&own.tally->strata, stratum) : stratum;
    if (countdowns[refined] < cost || !tally_is_open(slot))
        return ledger_allocated_slowly(block, size, site, allocator);
    countdowns[refined] -= cost;
    tally_count_small(slot, size);
    return (void *)block;
}

uint64_t ledger_mapped(uintptr_t address, size_t size, struct ledger_site site) {
    if (own.ignoring) return 0;
    return account_for(&(struct wire_block){.address = address, .size = size, .kind = WIRE_BLOCK_MAPPING},
                       site, 0);
}

// A block is temporary if its free is the next thing that its thread does with the heap.
static struct kept_block *take(uintptr_t key) {
    struct kept_block *entry = kept_blocks_take(key);
    if (entry) entry->is_temporary = entry->id == own.newest_id && ledger_thread_calls() == own.newest_calls;
    own.newest_id = 0;
    return entry;
}

struct ledger_block ledger_take(const void *block) {
    if (!block) return (struct ledger_block){0};
    if (!observer) ledger_shortcuts.filter_mask = kept_blocks_filter_mask();
    return (struct ledger_block){.shadow = observer ? observer->freeing(block) : (struct shadow_block){0},
                                 .entry = take((uintptr_t)block)};
}

void ledger_put_back(const void *block, struct ledger_block taken) {
    if (taken.entry) kept_blocks_show(taken.entry, (uintptr_t)block);
    if (taken.shadow.tag) observer->put_back(block, taken.shadow);
}

void ledger_freed(struct ledger_block taken) {
    if (taken.entry) free_entry(taken.entry);
}

void ledger_freeing(const void *block) { ledger_freed(ledger_take(block)); }

void ledger_unmapped(uint64_t id, uintptr_t address, size_t size, bool is_last) {
    struct kept_block *entry = take(kept_blocks_key_of_mapping(id));
    if (!entry) return;
    entry->is_temporary &= size == entry->size;
    send_free(entry, address, size);
    if (is_last)
        forget(entry);
    else
        kept_blocks_show(entry, kept_blocks_key_of_mapping(id));
}

void ledger_ignore(bool begins) {
    own.ignoring += begins ? 1 : -1;
    ledger_shortcuts.slot = &closed_slot;
}

void ledger_each_kept(uint8_t allocator, void (*visit)(const void *block, void *argument), void *argument) {
    kept_blocks_each(allocator, visit, argument);
}

void ledger_watch_large_blocks(void (*hear)(uintptr_t address, size_t size)) { on_large_block = hear; }

void ledger_observe(const struct ledger_observer *given) { observer = given; }

// Destructors may still allocate.
static void on_thread_end(void) {
    struct tally *tally = own.tally;
    ledger_shortcuts.slot = &closed_slot;
    own.tally = NULL;
    own.has_ended = true;
    if (tally) tally_give_back(tally);
}

static void on_fork_in_child(void) {
    ledger_shortcuts.slot = &closed_slot;
    own.tally = NULL;
    own.choosing_frame = 0; // A signal handler that has forked may never return.
    tally_on_fork_in_child();
    strata_on_fork_in_child();
    kept_blocks_on_fork_in_child();
    if (!ledger_host->settings->follow_children) stop_for_good();
}

void ledger_start(const struct host *host) {
    static const struct host_subscriber subscriber = {.on_fork_in_child = on_fork_in_child,
                                                      .on_thread_end = on_thread_end};
    ledger_host = host;
    kept_blocks_start();
    strata_start();
    host->subscribe(&subscriber);
}
