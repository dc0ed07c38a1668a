#include "companions/heap/tag_sizes.h"

#include "companions/heap/tag_memory.h"

enum { CHANGE_COUNT = 8, MAX_CHANGE = 2048 };

static struct tag_table live_bytes;
static _Thread_local struct change {
    uint32_t tag;
    int32_t bytes;
} changes[CHANGE_COUNT];

static _Atomic int64_t *counter_of(uint32_t tag, bool may_create) {
    return tag_table_entry(&live_bytes, tag, sizeof(int64_t), may_create);
}

static struct change *change_of(uint32_t tag) {
    return &changes[tag * 0x9e3779b1U / (UINT32_MAX / CHANGE_COUNT + 1)];
}

static void add(uint32_t tag, int64_t bytes) {
    _Atomic int64_t *counter = bytes ? counter_of(tag, true) : NULL;
    if (counter) atomic_fetch_add_explicit(counter, bytes, memory_order_relaxed);
}

static void flush(struct change *change) {
    int32_t bytes = change->bytes;
    change->bytes = 0;
    add(change->tag, bytes);
}

void tag_sizes_change(uint32_t tag, int64_t bytes) {
    struct change *change = change_of(tag);
    if (change->tag != tag) {
        flush(change);
        change->tag = tag;
    }
    bytes += change->bytes;
    bool is_small = bytes > -MAX_CHANGE && bytes < MAX_CHANGE;
    change->bytes = is_small ? (int32_t)bytes : 0;
    if (!is_small) add(tag, bytes);
}

void tag_sizes_flush(void) {
    for (size_t index = 0; index < CHANGE_COUNT; index++) flush(&changes[index]);
}

struct wire_tag_reading tag_sizes_read(uint32_t tag) {
    const struct change *change = change_of(tag);
    const _Atomic int64_t *counter = counter_of(tag, false);
    int64_t bytes = counter ? atomic_load_explicit(counter, memory_order_relaxed) : 0;
    if (change->tag == tag) bytes += change->bytes;
    return (struct wire_tag_reading){tag, bytes > 0 ? (uint64_t)bytes : 0};
}
