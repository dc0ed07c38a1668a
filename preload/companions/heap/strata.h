// Which blocks are kept, and what each stands for.
//
// A cheap fingerprint of the call sorts a thread's allocations into strata. Each stratum's bytes are cut into
// windows, and the block at one random point of a window stands for all of it. That is without bias whatever
// the windows' sizes, as long as each is chosen before its point; and a stratum that leaks is wrong by at
// most its last window. So the sizes are free to follow the traffic: churn is sampled thinly, and the rest
// densely.
#ifndef TICKPROF_COMPANIONS_HEAP_STRATA_H
#define TICKPROF_COMPANIONS_HEAP_STRATA_H

#include "wire/heap_table.h"

enum {
    STRATA_HASH_BITS = 10,
    STRATA_OF_CALLS = (1 << STRATA_HASH_BITS) + 64,
    STRATA_PLACE_BITS = 9, // The rest are those of a script's places: see `strata_refine`.
    STRATA_COUNT = STRATA_OF_CALLS + (1 << STRATA_PLACE_BITS),
    STRATA_PROBES = 1024,
    STRATA_LARGE_BYTES = 256 * 1024, // Such a block is kept, unless those come faster than they can be sent.
};

// A thread's. Zeros are a valid start.
struct strata {
    // The cost that may pass before `strata_choose` has to see a block. Below STRATA_LARGE_BYTES.
    int64_t countdowns[STRATA_COUNT];

    struct window {
        uint64_t size, point, opened_ns;
        uint64_t stop; // Where the countdown ends, from the window's start.
    } windows[STRATA_COUNT];
    uint64_t random;
    bool is_split[STRATA_COUNT];
};

// All who call one wrapper, such as `new` or an xmalloc, would look alike. So a busy call gets a probe: the
// bits in which the address of the next return address differs from that of its own. Both are in one page, so
// it is safe for any other call with the same index.
extern __attribute__((visibility("hidden"))) uint16_t strata_probes[STRATA_PROBES];

// So that a block without bytes has a chance too.
static inline uint64_t strata_cost(size_t size) { return size + 8; }

// Hides how a value came about. gcc would else work it out anew for each use, at times by way of the stack.
static inline uintptr_t strata_opaque(uintptr_t value) {
    __asm__("" : "+r"(value));
    return value;
}

// Where the return address lies.
static inline uintptr_t strata_own_word(uintptr_t stack_pointer) {
    return strata_opaque(stack_pointer - sizeof(uintptr_t));
}

static inline size_t strata_probe_index(uintptr_t caller, uintptr_t stack_pointer) {
    return (caller + strata_own_word(stack_pointer)) % STRATA_PROBES;
}

static inline uintptr_t strata_read_stack(uintptr_t stack_pointer, uint16_t probe) {
    return *(const uintptr_t *)(strata_own_word(stack_pointer) ^ probe);
}

static inline size_t strata_find(uintptr_t caller, uintptr_t stack_pointer, uint64_t cost) {
    uintptr_t word =
        strata_read_stack(stack_pointer, strata_probes[strata_probe_index(caller, stack_pointer)]);
    uint32_t hash = (uint32_t)strata_opaque(caller + strata_own_word(stack_pointer) + word) * 0x9e3779b1U;
    return (hash >> (32 - STRATA_HASH_BITS)) + (uint32_t)(63 ^ __builtin_clzll(cost));
}

void strata_start(void);
void strata_on_fork_in_child(void);

// Before the first use of a thread's.
void strata_prepare(struct strata *strata);

// The cost that the block stands for: zero if it is not chosen, and its own if it was sure to be.
struct strata_choice {
    uint64_t cost;
    bool is_for_size; // It is chosen because it is large.
    bool ends_window; // Or needs none. Unlike `cost`, this does not depend on the window's point.
};
struct strata_choice strata_choose(struct strata *strata, size_t stratum, uint64_t cost,
                                   const struct wire_heap_table *table);

// For a chosen block, once its sample is sent.
void strata_charge(struct strata_choice choice, uint64_t taken_ns, struct wire_heap_table *table);

// Only for a block that ends a window. A probe moves its call to another stratum, and right after a chosen
// block that would count the rest of the window twice.
void strata_learn_probe(size_t stratum, uintptr_t caller, uintptr_t stack_pointer);

// An interpreter makes the same call for every line of a script, so a line that leaks would be lost in the
// churn of the others. A busy call of its is therefore split: its countdown stays at zero, and each block
// goes to the stratum that `strata_refine` gives. Small blocks are too frequent for that. Like a probe, a
// split is only for a block that ends a window.
void strata_split_if_busy(struct strata *strata, size_t stratum, uint64_t cost);
size_t strata_refine(const struct strata *strata, size_t stratum);

// What its kept blocks stand for has changed by that much.
void strata_change_live(size_t stratum, int64_t bytes);

#endif
