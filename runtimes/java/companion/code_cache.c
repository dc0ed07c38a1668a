#include "runtimes/java/companion/code_cache.h"

#include "runtimes/java/companion/layout.h"

enum { FREE_SEGMENT = 0xff, MAX_HOPS = 4096 };

static struct code_bounds committed(const struct target_memory *memory, uintptr_t space) {
    uintptr_t start = TARGET_LOAD(memory, uintptr_t, space + layout.space_start);
    return (struct code_bounds){start, TARGET_LOAD(memory, uintptr_t, space + layout.space_end) - start};
}

static struct code_bounds reserved(const struct target_memory *memory) {
    uintptr_t start_field = layout.cache_start, end_field = layout.cache_end;
    if (layout.family == LIKE_8) {
        uintptr_t heap = TARGET_LOAD(memory, uintptr_t, layout.only_heap);
        if (!heap) return (struct code_bounds){0};
        start_field = heap + layout.heap_memory + layout.space_start;
        end_field = heap + layout.heap_memory + layout.space_reserved_end;
    }
    uintptr_t start = TARGET_LOAD(memory, uintptr_t, start_field),
              end = TARGET_LOAD(memory, uintptr_t, end_field);
    return (struct code_bounds){start, start && end > start ? end - start : 0};
}

struct code_bounds code_cache_bounds(const struct target_memory *memory, uintptr_t pc) {
    struct code_bounds bounds = reserved(memory);
    bool is_set_up = TARGET_LOAD(memory, uintptr_t, layout.call_stub_return) || code_bounds_hold(bounds, pc);
    return is_set_up ? bounds : (struct code_bounds){0};
}

// The list of heaps is constant from before the first stub is generated.
static uintptr_t heap_of(const struct target_memory *memory, uintptr_t address, size_t size) {
    uintptr_t items = layout.only_heap;
    int32_t count = 1;
    if (layout.family != LIKE_8) {
        uintptr_t array = TARGET_LOAD(memory, uintptr_t, layout.heaps);
        items = TARGET_LOAD(memory, uintptr_t, array + layout.array_items);
        count = TARGET_LOAD(memory, int32_t, array + layout.array_length);
    }
    for (int32_t index = 0; index < count; index++) {
        uintptr_t heap = TARGET_LOAD(memory, uintptr_t, items + index * sizeof heap);
        struct code_bounds space = committed(memory, heap + layout.heap_memory);
        if (code_bounds_hold(space, address) && size <= space.start + space.size - address) return heap;
    }
    return 0;
}

bool code_cache_holds(const struct target_memory *memory, uintptr_t address, size_t size) {
    return heap_of(memory, address, size);
}

// A heap has a byte for each segment, which says how far to go back towards the start of its block.
uintptr_t code_cache_find_blob(const struct target_memory *memory, uintptr_t address) {
    uintptr_t heap = heap_of(memory, address, 1);
    if (!heap) return 0;
    uintptr_t start = committed(memory, heap + layout.heap_memory).start;
    struct code_bounds segments = committed(memory, heap + layout.heap_segments);
    int32_t bits = TARGET_LOAD(memory, int32_t, heap + layout.heap_segment_bits);
    uintptr_t index = (address - start) >> bits;
    for (int hop = 0; hop < MAX_HOPS && index < segments.size; hop++) {
        uint8_t distance = TARGET_LOAD(memory, uint8_t, segments.start + index);
        if (distance == FREE_SEGMENT) break;
        index -= distance;
        if (distance) continue;
        uintptr_t block = start + (index << bits);
        bool is_used = code_cache_holds(memory, block, layout.block_size + layout.nmethod_size) &&
                       TARGET_LOAD(memory, uint8_t, block + layout.block_used);
        return is_used ? block + layout.block_size : 0;
    }
    return 0;
}
