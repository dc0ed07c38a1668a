#include "companions/heap/kept_blocks.h"

#include "companions/heap/own_memory.h"
#include "wire/disguise.h"

#include <stdatomic.h>

// A key has one bucket in each level, and goes into the first that has room. So none ever has to move, and a
// removal leaves nothing behind. Each level is twice as large as the one before.
enum { BUCKET_KEYS = 8, FIRST_LEVEL_BITS = 4, MAX_LEVELS = 22 };
enum { KEY_FREE, KEY_HIDDEN };

// A mark tells of the blocks at its addresses: none, one and a few bits of its hash, or how many.
enum { MARK_COUNTED = 128, MARK_FOREVER = UINT8_MAX };

// A block has a mark in the whole filter, and one in its first part. That is enough for few blocks, and stays
// in the cache.
enum { WIDE_MASK = KEPT_FILTER_SIZE - 1, NARROW_MASK = 32 * 1024 - 1, FEW_BLOCKS = 3000 };

struct bucket {
    _Alignas(64) _Atomic uintptr_t keys[BUCKET_KEYS]; // Disguised, which leaves KEY_FREE as it is.
    struct kept_block entries[BUCKET_KEYS];
};

_Alignas(ARCH_PAGE_BYTES) _Atomic uint8_t kept_blocks_filter[KEPT_FILTER_SIZE];

static struct bucket *_Atomic levels[MAX_LEVELS];

// Too low by one, and so at times negative, where a signal handler has forked while an entry was hidden.
static _Atomic int64_t entry_count;

static uint64_t hash_of(uintptr_t key) { return (key ^ key >> 23) * 0x9e3779b97f4a7c15U; }

static size_t bucket_count(size_t level) { return (size_t)1 << (FIRST_LEVEL_BITS + level); }

static size_t level_size(size_t level) { return bucket_count(level) * sizeof(struct bucket); }

static size_t bucket_index(uintptr_t key, size_t level) {
    return hash_of(key) >> (64 - FIRST_LEVEL_BITS - level);
}

static bool is_address(uintptr_t key) { return (intptr_t)key > KEY_HIDDEN; }

static _Atomic uint8_t *mark_of(uintptr_t key, uint32_t mask) { return &kept_blocks_filter[key >> 4 & mask]; }

static uint8_t lone_mark(uintptr_t key) { return (uint8_t)(1 + (hash_of(key) >> 32) % (MARK_COUNTED - 1)); }

static uint8_t with_one_more(uint8_t mark, uintptr_t key) {
    if (!mark) return lone_mark(key);
    return mark < MARK_COUNTED ? MARK_COUNTED + 2 : mark + (mark != MARK_FOREVER);
}

static uint8_t with_one_less(uint8_t mark) {
    return mark <= MARK_COUNTED + 1 ? 0 : mark - (mark != MARK_FOREVER);
}

static void change_mark(_Atomic uint8_t *mark, uintptr_t key, bool adds) {
    uint8_t old = *mark;
    while (!atomic_compare_exchange_weak(mark, &old, adds ? with_one_more(old, key) : with_one_less(old))) {
    }
}

static void change_marks(uintptr_t key, bool adds) {
    if (!is_address(key)) return;
    _Atomic uint8_t *wide = mark_of(key, WIDE_MASK), *narrow = mark_of(key, NARROW_MASK);
    change_mark(wide, key, adds);
    if (narrow != wide) change_mark(narrow, key, adds);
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
        if (found == wire_disguise(key) &&
            atomic_compare_exchange_strong(&bucket->keys[way], &found, wire_disguise(KEY_HIDDEN)))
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

static bool may_be_marked(uintptr_t key, uint32_t mask) {
    uint8_t mark = atomic_load_explicit(mark_of(key, mask), memory_order_relaxed);
    return mark >= MARK_COUNTED || mark == lone_mark(key);
}

struct kept_block *kept_blocks_take(uintptr_t key) {
    if (key <= KEY_HIDDEN ||
        (is_address(key) && !(may_be_marked(key, NARROW_MASK) && may_be_marked(key, WIDE_MASK))))
        return NULL;
    for (size_t level = 0; level < MAX_LEVELS && levels[level]; level++) {
        struct kept_block *entry = claim_in(&levels[level][bucket_index(key, level)], key);
        if (!entry) continue;
        change_marks(key, false);
        return entry;
    }
    return NULL;
}

void kept_blocks_show(struct kept_block *entry, uintptr_t key) {
    change_marks(key, true);
    atomic_store_explicit(key_of(entry), wire_disguise(key), memory_order_release);
}

void kept_blocks_release(struct kept_block *entry) {
    atomic_store_explicit(key_of(entry), KEY_FREE, memory_order_release);
    entry_count--;
}

uint64_t kept_blocks_count(void) {
    int64_t count = entry_count;
    return count > 0 ? (uint64_t)count : 0;
}

uint32_t kept_blocks_filter_mask(void) {
    return atomic_load_explicit(&entry_count, memory_order_relaxed) < FEW_BLOCKS ? NARROW_MASK : WIDE_MASK;
}

void kept_blocks_each(uint8_t allocator, void (*visit)(const void *block, void *argument), void *argument) {
    for (size_t level = 0; level < MAX_LEVELS && levels[level]; level++) {
        for (size_t index = 0; index < bucket_count(level) * BUCKET_KEYS; index++) {
            const struct bucket *bucket = &levels[level][index / BUCKET_KEYS];
            uintptr_t key = wire_disguise(bucket->keys[index % BUCKET_KEYS]);
            if (is_address(key) && bucket->entries[index % BUCKET_KEYS].allocator == allocator &&
                key ==
                    wire_disguise(bucket->keys[index % BUCKET_KEYS])) // So the entry was still that block's.
                visit((const void *)key, argument);
        }
    }
}
