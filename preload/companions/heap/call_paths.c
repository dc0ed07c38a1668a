// The paths are a tree. The first stack that reaches a node shows how far up the next address of code lies.
// Any other has the same functions so far, and so its next return address no nearer.
#include "companions/heap/call_paths.h"

#include "common/bare/range.h"
#include "companions/heap/shadow.h"
#include "companions/heap/tag_memory.h"

enum {
    MAX_SLOTS = 1024, // The words of the stack that are looked at.
    NO_SLOT = UINT16_MAX,
    MAX_REPEATS = 2, // Recursion would multiply the paths at each level.
    FREE_DEPTH = 2,  // Shorter paths always branch.
    BRANCH_PRICE = 256,
    LOWEST_CODE = 64 * 1024,
    NEAR_STACK = 4096,
    BUCKET_BITS = 14,
};

struct path {
    uint64_t word; // Zero where the slot held no address of code. In a root, whether blocks are large.
    struct path *parent, *next_in_bucket;
    struct path *_Atomic first_child;
    uint32_t number;
    _Atomic uint32_t stopped_bytes;
    uint16_t slot;              // Of `word`.
    _Atomic uint16_t next_slot; // Of its children's.
    uint8_t depth, repeats;
};

typedef struct path *_Atomic path_link;

static const struct host *host;
static struct tag_table paths;
static _Atomic uint32_t last_number;
static path_link *buckets; // By parent and word.
static path_link roots[2];

static struct path *new_path(uint64_t word) {
    uint32_t most = (1 << WIRE_TAG_BITS) - 1, number = last_number < most ? ++last_number : 0;
    struct path *path = number && number <= most ? tag_table_entry(&paths, number, sizeof *path, true) : NULL;
    if (!path) return NULL;
    path->word = word;
    path->number = number;
    return path;
}

void call_paths_forget(void) {
    for (size_t is_large = 0; buckets && is_large < 2; is_large++) roots[is_large] = new_path(is_large);
}

void call_paths_start(const struct host *given) {
    host = given;
    void *_Atomic memory = NULL;
    buckets = tag_memory_create(&memory, sizeof *buckets << BUCKET_BITS);
    call_paths_forget();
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

static bool has_word(const struct path *path, uint64_t word) {
    for (; path->parent; path = path->parent)
        if (path->word == word) return true;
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
    uint64_t thousands = atomic_load_explicit(&last_number, memory_order_relaxed) / 1024;
    uint64_t bytes = atomic_load_explicit(&path->stopped_bytes, memory_order_relaxed) + size;
    bool is_due = path->depth < FREE_DEPTH || bytes >= thousands * thousands * BRANCH_PRICE;
    atomic_store_explicit(&path->stopped_bytes, is_due ? 0 : (uint32_t)bytes, memory_order_relaxed);
    return is_due;
}

static path_link *bucket_of(const struct path *parent, uint64_t word) {
    return &buckets[(word + ((uint64_t)parent->number << 20)) * 0x9e3779b97f4a7c15U >> (64 - BUCKET_BITS)];
}

static struct path *find_child(const struct path *parent, uint16_t slot, uint64_t word) {
    struct path *child = atomic_load_explicit(bucket_of(parent, word), memory_order_acquire);
    while (child && (child->word != word || child->parent != parent || child->slot != slot))
        child = child->next_in_bucket;
    return child;
}

// Two threads may add the same path, which costs only room.
static struct path *add_child(struct path *parent, uint16_t slot, uint64_t word, struct stack_top stack) {
    struct path *path = new_path(word), *none = NULL;
    if (!path) return NULL;
    path->parent = parent;
    path->slot = slot;
    path->depth = parent->depth + (word != 0);
    path->repeats = parent->repeats + (word && has_word(parent, word));
    bool is_last = path->depth == WIRE_MAX_PATH_WORDS || path->repeats == MAX_REPEATS;
    path->next_slot = is_last ? NO_SLOT : find_code(stack, parent->parent ? slot + 1U : 0);

    path_link *bucket = bucket_of(parent, word);
    path->next_in_bucket = atomic_load(bucket);
    while (!atomic_compare_exchange_weak(bucket, &path->next_in_bucket, path)) continue;
    atomic_compare_exchange_strong(&parent->first_child, &none, path);
    return path;
}

struct search {
    struct stack_top stack;
    size_t size;
    bool is_branching;
};

// Returns the node to go on from, or NULL.
__attribute__((noinline)) static struct path *step_aside(struct path *path, uint16_t slot,
                                                         struct search *search) {
    uint64_t word = search->stack.words[slot];
    struct path *child = word ? find_child(path, slot, word) : NULL;
    if (child) return child;
    if (!shadow_is_code(word)) {
        if (is_surely_data(word, search->stack)) { // So the slot holds no return address.
            path->next_slot = find_code(search->stack, slot + 1U);
            path->first_child = NULL;
            return path;
        }
        word = 0;
        child = find_child(path, slot, word);
        if (child) return child;
    }
    search->is_branching = search->is_branching || deserves_branch(path, search->size);
    return search->is_branching ? add_child(path, slot, word, search->stack) : NULL;
}

uint32_t call_paths_find(struct ledger_site site, size_t size) {
    struct path *root = atomic_load_explicit(&roots[size >= WIRE_LARGE_BLOCK], memory_order_acquire);
    if (!root) return 0;
    struct search search = {stack_top_at(site.stack_pointer), size, false};
    struct path *path = find_child(root, 0, site.caller);
    if (!path) path = add_child(root, 0, site.caller, search.stack);
    if (!path) return 0;
    for (;;) {
        uint16_t slot = atomic_load_explicit(&path->next_slot, memory_order_relaxed);
        if (slot >= search.stack.count) break;
        struct path *next = atomic_load_explicit(&path->first_child, memory_order_acquire);
        if (!next || next->word != search.stack.words[slot] || next->slot != slot)
            next = step_aside(path, slot, &search);
        if (!next) break;
        path = next;
    }
    return path->number;
}

void call_paths_describe(uint32_t number, struct wire_tag *tag) {
    const struct path *path = tag_table_entry(&paths, number, sizeof *path, false);
    tag->tag = number;
    for (size_t index = path->depth; index < WIRE_MAX_PATH_WORDS; index++) tag->words[index] = 0;
    for (; path->parent; path = path->parent)
        if (path->word) tag->words[path->depth - 1] = path->word;
    tag->is_large = (uint32_t)path->word;
}
