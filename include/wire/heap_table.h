// What programs and the runner share about the heap, beside the samples of blocks. It follows the table of
// waits in the pool's file, and has two parts: each thread's counts, and the frees that the runner has not
// yet taken. Nothing has to be flushed at an exit, an exec or a kill.
//
// A block is kept only while there is a cell for the free of every kept block. So a free finds room however
// long the runner is stopped.
#ifndef TICKPROF_WIRE_HEAP_TABLE_H
#define TICKPROF_WIRE_HEAP_TABLE_H

#include "wire/pool.h"

#include <stdatomic.h>

enum {
    WIRE_HEAP_SLOTS = 8192,
    WIRE_HEAP_ALIGNMENT = 64 * 1024, // Of both parts: whole pages on any kernel.
};

// Saves a thread the look at the pool's `pause`. Whoever changes that then sets every gate to unknown.
enum wire_gate { WIRE_GATE_UNKNOWN, WIRE_GATE_OPEN, WIRE_GATE_PAUSED };

struct wire_heap_counts {
    uint64_t bytes, calls;
};

// A thread's counts. The first thread's slot is also the program's: it lasts as long as that, and has what
// belongs to no thread with a slot.
struct wire_heap_slot {
    // So that counting takes one store, it goes into the sum of all (bytes << 32) + 1, modulo 2^64. `marks`
    // are earlier values of the two whole sums, each less than 2^32 behind.
    _Alignas(64) _Atomic uint64_t packed;
    _Atomic uint8_t gate;
    _Atomic uint8_t is_ended;       // The runner frees the slot once it has read it again.
    _Atomic uint8_t has_lost_frees; // Of the program.
    int32_t tid;
    struct wire_heap_counts marks;
    struct wire_heap_counts others; // In addition. Any thread may add to these, atomically.
    _Atomic uint64_t unkept_bytes;  // Of all those: what no sample could be sent for.
    _Atomic uint64_t live_blocks;   // In the program's slot: those that are kept.

    uint64_t process_id, begun_ns;
    _Atomic uint64_t seal; // wire_heap_seal, written last. Zero in a free slot.
};

struct wire_heap_table {
    // Written by the runner, in each round.
    _Atomic uint64_t live_blocks; // The sum over the slots.
    _Atomic uint64_t progress;    // Changes whenever it has recorded a batch.
    _Atomic uint64_t is_behind;   // Much is waiting to be recorded.

    // The time that samples have taken beyond their budget. Programs add, and the runner takes off.
    _Alignas(64) _Atomic uint64_t debt_ns;
    _Atomic uint64_t large_debt_ns;   // The same for blocks that are kept because they are large.
    _Atomic uint64_t uncounted_bytes; // Of programs that found no slot.

    // Advice on the groups of frees, which the runner sets back to zero.
    _Alignas(64) _Atomic uint64_t first_with_room;
    _Atomic uint64_t used_groups;

    _Alignas(64) _Atomic uint64_t claimed[WIRE_HEAP_SLOTS / 64];
    struct wire_heap_slot slots[WIRE_HEAP_SLOTS];
};

// As a block_freed_event.
struct wire_free {
    uint64_t process_id, time_ns, id, disguised_address, size;
    uint32_t most_bytes; // UINT32_MAX for no bound.
    uint32_t is_temporary : 1;
    uint32_t checksum : 31;
};

// Its cells are claimed, filled and freed like a zone's units.
struct wire_free_group {
    struct wire_group bits;
    struct wire_free cells[WIRE_UNITS_PER_GROUP];
};

_Static_assert(sizeof(struct wire_heap_slot) == 128 && sizeof(struct wire_free) == 48, "wire layout");

static inline size_t wire_heap_aligned(size_t size) {
    return (size + WIRE_HEAP_ALIGNMENT - 1) & -(size_t)WIRE_HEAP_ALIGNMENT;
}

static inline size_t wire_heap_table_offset(const struct wire_settings *settings) {
    return wire_heap_aligned(settings->pool_size + wire_wait_table_size(settings));
}

static inline size_t wire_frees_offset(const struct wire_settings *settings) {
    return wire_heap_table_offset(settings) + wire_heap_aligned(sizeof(struct wire_heap_table));
}

// The pool, with all that follows it.
static inline size_t wire_file_size(const struct wire_settings *settings) {
    return settings->frees_size ? wire_frees_offset(settings) + settings->frees_size
                                : settings->pool_size + wire_wait_table_size(settings);
}

#define WIRE_EACH_HEAP_SLOT(slot, table)                                                                     \
    for (size_t word_ = 0; word_ < WIRE_HEAP_SLOTS / 64; word_++)                                            \
        for (uint64_t bits_ = (table)->claimed[word_];                                                       \
             bits_ && ((slot) = &(table)->slots[word_ * 64 + (size_t)__builtin_ctzll(bits_)]);               \
             bits_ &= bits_ - 1)

static inline uint64_t wire_heap_seal(uint64_t process_id, uint64_t begun_ns, int tid) {
    uint64_t words[] = {process_id, begun_ns, (uint64_t)tid};
    return wire_hash(0, words, sizeof words) | 1;
}

// NULL where all are taken.
static inline struct wire_heap_slot *wire_claim_heap_slot(struct wire_heap_table *table, uint64_t process_id,
                                                          uint64_t now_ns, int tid) {
    for (size_t word = 0; word < WIRE_HEAP_SLOTS / 64; word++) {
        for (uint64_t claimed = table->claimed[word]; ~claimed;) {
            uint64_t bit = ~claimed & (claimed + 1);
            claimed = atomic_fetch_or(&table->claimed[word], bit);
            if (claimed & bit) continue;
            struct wire_heap_slot *slot = &table->slots[word * 64 + (size_t)__builtin_ctzll(bit)];
            for (size_t index = 0; index < sizeof *slot / sizeof(uint64_t); index++) // Of any stray write.
                __atomic_store_n((uint64_t *)slot + index, 0, __ATOMIC_RELAXED);
            slot->process_id = process_id;
            slot->begun_ns = now_ns;
            slot->tid = tid;
            slot->seal = wire_heap_seal(process_id, now_ns, tid);
            return slot;
        }
    }
    return NULL;
}

static inline void wire_end_heap_slot(struct wire_heap_slot *slot) {
    slot->gate = WIRE_GATE_UNKNOWN;
    slot->is_ended = true;
}

static inline void wire_reset_gates(struct wire_heap_table *table) {
    struct wire_heap_slot *slot;
    WIRE_EACH_HEAP_SLOT (slot, table) slot->gate = WIRE_GATE_UNKNOWN;
}

// The whole sums behind `packed`. Too low, never too high, if the reader is held up in the middle.
static inline struct wire_heap_counts wire_unpack_counts(const struct wire_heap_slot *slot) {
    struct wire_heap_counts counts = {__atomic_load_n(&slot->marks.bytes, __ATOMIC_ACQUIRE),
                                      __atomic_load_n(&slot->marks.calls, __ATOMIC_ACQUIRE)};
    uint64_t packed = slot->packed;
    counts.calls += (uint32_t)(packed - counts.calls);
    counts.bytes += (uint32_t)(((packed - counts.calls) >> 32) - counts.bytes);
    return counts;
}

static inline struct wire_heap_counts wire_read_counts(const struct wire_heap_slot *slot) {
    struct wire_heap_counts counts = wire_unpack_counts(slot);
    counts.bytes += __atomic_load_n(&slot->others.bytes, __ATOMIC_RELAXED);
    counts.calls += __atomic_load_n(&slot->others.calls, __ATOMIC_RELAXED);
    return counts;
}

static inline uint32_t wire_free_checksum(const struct wire_free *cell) {
    return (uint32_t)(wire_hash(cell->most_bytes, cell, offsetof(struct wire_free, most_bytes)) >> 33) | 1;
}

#endif
