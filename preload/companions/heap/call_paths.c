// The paths are a tree. The first stack that reaches a node shows how far up the next address of code lies.
// Any other has the same functions so far, and so its next return address no nearer.
#include "companions/heap/call_paths.h"

#include "common/bare/range.h"
#include "companions/heap/shadow.h"
#include "companions/heap/tag_memory.h"

#include <stdatomic.h>

enum {
    MAX_SLOTS = 1024, // The words of the stack that are looked at.
    NO_SLOT = UINT16_MAX,
    MAX_REPEATS = 2, // Recursion would multiply the paths at each level.
    FREE_DEPTH = 2,  // Paths below that always branch.
    BRANCH_PRICE = 256,
    LOWEST_CODE = 64 * 1024,
    NEAR_STACK = 4096,
    PATHS_PER_BUCKET = 4,
};

struct path {
    uint64_t word; // Zero where the slot held no address of code.
    uint32_t parent, next_in_bucket;
    _Atomic uint32_t first_child, stopped_bytes;
    uint16_t slot;              // Of `word`.
    _Atomic uint16_t next_slot; // Of its children's.
    uint8_t depth, repeats;
};

static const struct host *host;
static struct path *paths;
static _Atomic uint32_t *buckets;
static uint32_t capacity;
static _Atomic uint32_t used = 1;
static _Atomic uint32_t roots; // That of small blocks; the next is that of large ones.

static uint32_t claim(uint32_t count) {
    if (atomic_load_explicit(&used, memory_order_relaxed) + count > capacity) return 0;
    uint32_t first = atomic_fetch_add(&used, count);
    return first + count <= capacity ? first : 0;
}

void call_paths_forget(void) {
    uint32_t first = claim(2);
    if (first) paths[first + 1].word = true;
    atomic_store_explicit(&roots, first, memory_order_release);
}

uint32_t call_paths_start(const struct host *given) {
    host = given;
    capacity = 1 << WIRE_TAG_BITS;
    while (capacity > PATHS_PER_BUCKET && capacity * sizeof *paths > tag_memory_room() / 8) capacity /= 2;
    paths = tag_memory_map(capacity * sizeof *paths + capacity / PATHS_PER_BUCKET * sizeof *buckets);
    if (!paths) return 0;
    buckets = (_Atomic uint32_t *)(paths + capacity);
    call_paths_forget();
    return capacity;
}

// The part of the caller's stack that can be read.
struct stack_top {
    const uint64_t *words;
    size_t count;
};

static struct stack_top stack_top_at(uintptr_t pointer) {
    size_t count = (host->stack_end(pointer) - pointer) / sizeof(uint64_t);
    return (struct stack_top){(const uint64_t *)pointer, count < MAX_SLOTS ? count : MAX_SLOTS};
}

static bool has_word(uint32_t path, uint64_t word) {
    for (; paths[path].parent; path = paths[path].parent)
        if (paths[path].word == word) return true;
    return false;
}

static uint16_t find_code(struct stack_top stack, size_t slot) {
    while (slot < stack.count && !shadow_is_code(stack.words[slot])) slot++;
    return slot < MAX_SLOTS ? (uint16_t)slot : NO_SLOT;
}

// Any other word may be in code that is generated, or in a module that has not been announced yet.
static bool is_surely_data(uint64_t word, struct stack_top stack) {
    return word < LOWEST_CODE || word >> SHADOW_ADDRESS_BITS || word - (uintptr_t)stack.words < NEAR_STACK ||
           shadow_find(word);
}

// A large program has far more paths than there is room for. So the fuller the tree, the more bytes must have
// ended at a node before it gets another branch.
static bool deserves_branch(struct path *path, size_t size) {
    uint64_t thousands = atomic_load_explicit(&used, memory_order_relaxed) / 1024;
    uint64_t bytes = atomic_load_explicit(&path->stopped_bytes, memory_order_relaxed) + size;
    bool is_due = path->depth < FREE_DEPTH || bytes >= thousands * thousands * BRANCH_PRICE;
    atomic_store_explicit(&path->stopped_bytes, is_due ? 0 : (uint32_t)bytes, memory_order_relaxed);
    return is_due;
}

static _Atomic uint32_t *bucket_of(uint32_t parent, uint64_t word) {
    uint64_t hash = (word + ((uint64_t)parent << 20)) * 0x9e3779b97f4a7c15U;
    return &buckets[hash >> 40 & (capacity / PATHS_PER_BUCKET - 1)];
}

static uint32_t find_child(uint32_t parent, uint16_t slot, uint64_t word) {
    uint32_t child = atomic_load_explicit(bucket_of(parent, word), memory_order_acquire);
    while (child && (paths[child].word != word || paths[child].parent != parent || paths[child].slot != slot))
        child = paths[child].next_in_bucket;
    return child;
}

// Two threads may add the same path, which costs only room.
static uint32_t add_child(uint32_t parent, uint16_t slot, uint64_t word, struct stack_top stack) {
    uint32_t number = claim(1), none = 0;
    if (!number) return 0;
    struct path *path = &paths[number], *above = &paths[parent];
    path->word = word;
    path->parent = parent;
    path->slot = slot;
    path->depth = above->depth + (word != 0);
    path->repeats = above->repeats + (word && has_word(parent, word));
    bool is_last = path->depth == WIRE_MAX_PATH_WORDS || path->repeats == MAX_REPEATS;
    path->next_slot = is_last ? NO_SLOT : find_code(stack, above->parent ? slot + 1U : 0);

    _Atomic uint32_t *bucket = bucket_of(parent, word);
    path->next_in_bucket = atomic_load(bucket);
    while (!atomic_compare_exchange_weak(bucket, &path->next_in_bucket, number)) continue;
    atomic_compare_exchange_strong(&above->first_child, &none, number);
    return number;
}

struct search {
    struct stack_top stack;
    size_t size;
    bool is_branching;
};

// Returns the node to go on from, or zero.
__attribute__((noinline)) static uint32_t step_aside(uint32_t path, uint16_t slot, struct search *search) {
    uint64_t word = search->stack.words[slot];
    uint32_t child = find_child(path, slot, word);
    if (child) return child;
    if (!shadow_is_code(word)) {
        if (is_surely_data(word, search->stack)) { // So the slot holds no return address.
            paths[path].next_slot = find_code(search->stack, slot + 1U);
            paths[path].first_child = 0;
            return path;
        }
        word = 0;
        if ((child = find_child(path, slot, word))) return child;
    }
    search->is_branching = search->is_branching || deserves_branch(&paths[path], search->size);
    return search->is_branching ? add_child(path, slot, word, search->stack) : 0;
}

uint32_t call_paths_find(struct ledger_site site, size_t size) {
    uint32_t root = atomic_load_explicit(&roots, memory_order_acquire);
    if (!root) return 0;
    root += size >= WIRE_LARGE_BLOCK;
    struct search search = {stack_top_at(site.stack_pointer), size, false};
    uint32_t path = find_child(root, 0, site.caller);
    if (!path) path = add_child(root, 0, site.caller, search.stack);
    while (path) {
        uint16_t slot = atomic_load_explicit(&paths[path].next_slot, memory_order_relaxed);
        if (slot >= search.stack.count) break;
        uint32_t next = atomic_load_explicit(&paths[path].first_child, memory_order_acquire);
        if (!next || paths[next].word != search.stack.words[slot] || paths[next].slot != slot)
            next = step_aside(path, slot, &search);
        if (!next) break;
        path = next;
    }
    return path;
}

void call_paths_describe(uint32_t path, struct wire_tag *tag) {
    tag->tag = path;
    for (size_t index = paths[path].depth; index < WIRE_MAX_PATH_WORDS; index++) tag->words[index] = 0;
    for (; paths[path].parent; path = paths[path].parent)
        if (paths[path].word) tag->words[paths[path].depth - 1] = paths[path].word;
    tag->is_large = (uint32_t)paths[path].word;
}
