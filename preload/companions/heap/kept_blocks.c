#include "companions/heap/kept_blocks.h"

#include "companions/heap/own_memory.h"

#include <stdatomic.h>

// A key has one bucket in each level, and goes into the first that has room. So none ever has to move, and a
// removal leaves nothing behind. Each level is twice as large as the one before.
enum { BUCKET_KEYS = 8, FIRST_LEVEL_BITS = 4, MAX_LEVELS = 22 };
enum { KEY_FREE, KEY_HIDDEN };

// A mark tells of the blocks at its addresses: none, one and a few bits of its hash, or how many.
enum { MARK_COUNTED = 128, MARK_FOREVER = UINT8_MAX };

struct bucket {
    _Alignas(64) _Atomic uintptr_t keys[BUCKET_KEYS];
    struct kept_block entries[BUCKET_KEYS];
};

_Alignas(ARCH_PAGE_BYTES) _Atomic uint8_t kept_blocks_filter[KEPT_FILTER_SIZE];

static struct bucket *_Atomic levels[MAX_LEVELS];
static _Atomic uint64_t entry_count;

static uint64_t hash_of(uintptr_t key) { return (key ^ key >> 23) * 0x9e3779b97f4a7c15U; }

static size_t bucket_count(size_t level) { return (size_t)1 << (FIRST_LEVEL_BITS + level); }

static size_t level_size(size_t level) { return bucket_count(level) * sizeof(struct bucket); }

static size_t bucket_index(uintptr_t key, size_t level) {
    return hash_of(key) >> (64 - FIRST_LEVEL_BITS - level);
}

static bool is_address(uintptr_t key) { return (intptr_t)key > KEY_HIDDEN; }

static _Atomic uint8_t *mark_of(uintptr_t key) { return &kept_blocks_filter[key >> 4 & KEPT_FILTER_MASK]; }

static uint8_t lone_mark(uintptr_t key) { return (uint8_t)(1 + (hash_of(key) >> 32) % (MARK_COUNTED - 1)); }

static uint8_t with_one_more(uint8_t mark, uintptr_t key) {
    if (!mark) return lone_mark(key);
    return mark < MARK_COUNTED ? MARK_COUNTED + 2 : mark + (mark != MARK_FOREVER);
}

static uint8_t with_one_less(uint8_t mark) {
    return mark <= MARK_COUNTED + 1 ? 0 : mark - (mark != MARK_FOREVER);
}

static void change_mark(uintptr_t key, bool adds) {
    if (!is_address(key)) return;
    uint8_t mark = *mark_of(key);
    while (!atomic_compare_exchange_weak(mark_of(key), &mark,
                                         adds ? with_one_more(mark, key) : with_one_less(mark))) {
    }
}

void kept_blocks_start(void) {
    own_memory_adopt((void *)kept_blocks_filter, sizeof kept_blocks_filter);
    kept_blocks_filter[0] = MARK_FOREVER;
}

void kept_blocks_on_fork_in_child(void) {
    own_memory_clear((void *)kept_blocks_filter, sizeof kept_blocks_filter);
    kept_blocks_filter[0] = MARK_FOREVER;
    for (size_t level = 0; level < MAX_LEVELS && levels[level]; level++)
        own_memory_clear(levels[level], level_size(level));
    entry_count = 0;
}

bool kept_blocks_are_own(void) { return atomic_load_explicit(&kept_blocks_filter[0], memory_order_relaxed); }

static struct bucket *make_level(size_t level) {
    struct bucket *made = own_memory_map(level_size(level)), *none = NULL;
    if (made && !atomic_compare_exchange_strong(&levels[level], &none, made))
        own_memory_unmap(made, level_size(level));
    return levels[level];
}

// Hides the entry with that key.
static struct kept_block *claim_in(struct bucket *bucket, uintptr_t key) {
    for (size_t way = 0; way < BUCKET_KEYS; way++) {
        uintptr_t found = atomic_load_explicit(&bucket->keys[way], memory_order_relaxed);
        if (found == key && atomic_compare_exchange_strong(&bucket->keys[way], &found, KEY_HIDDEN))
            return &bucket->entries[way];
    }
    return NULL;
}

static _Atomic uintptr_t *key_of(const struct kept_block *entry) {
    _Static_assert((sizeof(struct bucket) & (sizeof(struct bucket) - 1)) == 0,
                   "buckets are aligned to their size");
    struct bucket *bucket = (struct bucket *)((uintptr_t)entry & -sizeof *bucket);
    return &bucket->keys[entry - bucket->entries];
}

struct kept_block *kept_blocks_reserve(uintptr_t key) {
    for (size_t level = 0; level < MAX_LEVELS && (levels[level] || make_level(level)); level++) {
        struct kept_block *entry = claim_in(&levels[level][bucket_index(key, level)], KEY_FREE);
        if (!entry) continue;
        entry_count++;
        return entry;
    }
    return NULL;
}

struct kept_block *kept_blocks_take(uintptr_t key) {
    uint8_t mark = is_address(key) ? atomic_load_explicit(mark_of(key), memory_order_relaxed) : MARK_FOREVER;
    if (key <= KEY_HIDDEN || !mark || (mark < MARK_COUNTED && mark != lone_mark(key))) return NULL;
    for (size_t level = 0; level < MAX_LEVELS && levels[level]; level++) {
        struct kept_block *entry = claim_in(&levels[level][bucket_index(key, level)], key);
        if (!entry) continue;
        change_mark(key, false);
        return entry;
    }
    return NULL;
}

void kept_blocks_show(struct kept_block *entry, uintptr_t key) {
    change_mark(key, true);
    atomic_store_explicit(key_of(entry), key, memory_order_release);
}

void kept_blocks_release(struct kept_block *entry) {
    atomic_store_explicit(key_of(entry), KEY_FREE, memory_order_release);
    entry_count--;
}

uint64_t kept_blocks_count(void) { return entry_count; }

void kept_blocks_each(void (*visit)(const void *block, void *argument), void *argument) {
    for (size_t level = 0; level < MAX_LEVELS && levels[level]; level++) {
        for (size_t index = 0; index < bucket_count(level) * BUCKET_KEYS; index++) {
            uintptr_t key = levels[level][index / BUCKET_KEYS].keys[index % BUCKET_KEYS];
            if (is_address(key)) visit((const void *)key, argument);
        }
    }
}
