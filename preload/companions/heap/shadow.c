#include "companions/heap/shadow.h"

#include "companions/heap/tag_memory.h"

// A block is covered with the largest cells that fit, from granules to whole regions.
enum {
    GRANULE_BITS = 4,
    SMALL_CELL_BITS = 9,
    LARGE_CELL_BITS = 14,
    REGION_BITS = 20,
    ZONE_BITS = 30,
    DIRECTORY_BITS = 40,
    CODE_BITS = 12, // No page is smaller.
    GRANULE = 1 << GRANULE_BITS,
    REGION = 1 << REGION_BITS,
};

// A cell has a tag, and a block's first granule also its size, unless that is in the leaf's `sizes`.
enum { TAG_MASK = (1 << WIRE_TAG_BITS) - 1, SIZE_BITS = 12, SIZE_APART = 1 << SIZE_BITS };

typedef _Atomic uint32_t cell;

struct leaf {
    cell granules[REGION >> GRANULE_BITS];
    cell small_cells[REGION >> SMALL_CELL_BITS], large_cells[REGION >> LARGE_CELL_BITS];
    uint64_t sizes[REGION >> SIZE_BITS]; // No two blocks of that size start so near each other.
};

struct region {
    // The second is for blocks in a granule's upper half, which allocators use for those of 8 bytes.
    void *_Atomic leaves[2];
    cell whole;
    _Atomic uint64_t code[(REGION >> CODE_BITS) / 64];
};

struct zone {
    struct region regions[1 << (ZONE_BITS - REGION_BITS)];
};

struct directory {
    void *_Atomic zones[1 << (DIRECTORY_BITS - ZONE_BITS)];
};

static void *_Atomic directories[1 << (SHADOW_ADDRESS_BITS - DIRECTORY_BITS)];

static uint32_t load(const cell *from) { return atomic_load_explicit(from, memory_order_relaxed); }
static void store(cell *to, uint32_t value) { atomic_store_explicit(to, value, memory_order_relaxed); }

static inline struct region *region_at(uintptr_t address, bool may_create) {
    if (address >> SHADOW_ADDRESS_BITS) return NULL;
    struct directory *directory =
        tag_memory_follow(&directories[address >> DIRECTORY_BITS], sizeof *directory, may_create);
    if (!directory) return NULL;
    size_t index = address % (UINT64_C(1) << DIRECTORY_BITS) >> ZONE_BITS;
    struct zone *zone = tag_memory_follow(&directory->zones[index], sizeof *zone, may_create);
    return zone ? &zone->regions[address % (1U << ZONE_BITS) >> REGION_BITS] : NULL;
}

static inline struct leaf *leaf_at(uintptr_t address, bool is_upper_half, bool may_create) {
    struct region *region = region_at(address, may_create);
    return region ? tag_memory_follow(&region->leaves[is_upper_half], sizeof(struct leaf), may_create) : NULL;
}

static bool is_in_upper_half(uintptr_t address) { return address & GRANULE / 2; }
static size_t index_of(uintptr_t address, int cell_bits) { return address % REGION >> cell_bits; }

static bool cell_fits(uintptr_t address, uintptr_t end, int cell_bits) {
    return address % (1U << cell_bits) == 0 && end - address >= 1U << cell_bits;
}

// Returns the address after the part in this region.
static uintptr_t fill_leaf(struct leaf *leaf, uintptr_t address, uintptr_t end, uint32_t tag) {
    do {
        if (cell_fits(address, end, LARGE_CELL_BITS)) {
            store(&leaf->large_cells[index_of(address, LARGE_CELL_BITS)], tag);
            address += 1 << LARGE_CELL_BITS;
        } else if (cell_fits(address, end, SMALL_CELL_BITS)) {
            store(&leaf->small_cells[index_of(address, SMALL_CELL_BITS)], tag);
            address += 1 << SMALL_CELL_BITS;
        } else {
            store(&leaf->granules[index_of(address, GRANULE_BITS)], tag);
            address += GRANULE;
        }
    } while (address < end && address % REGION);
    return address;
}

// All of a block but its first granule. What there is no memory for stays without a tag.
static inline void fill_rest(struct leaf *first, uintptr_t start, uint64_t size, uint32_t tag) {
    uintptr_t address = (start | (GRANULE - 1)) + 1, end = start + size;
    if (address < end && address % REGION && !is_in_upper_half(start))
        address = fill_leaf(first, address, end, tag);
    while (address < end) {
        struct region *region = region_at(address, tag);
        if (region && cell_fits(address, end, REGION_BITS)) {
            store(&region->whole, tag);
        } else {
            struct leaf *leaf = leaf_at(address, false, tag);
            if (leaf) fill_leaf(leaf, address, end, tag);
        }
        address = (address | (REGION - 1)) + 1;
    }
}

static inline struct shadow_block take(struct leaf *leaf, uintptr_t start) {
    cell *first = &leaf->granules[index_of(start, GRANULE_BITS)];
    uint32_t value = load(first);
    struct shadow_block block = {value & TAG_MASK, value >> WIRE_TAG_BITS};
    if (!block.size) return (struct shadow_block){0};
    if (block.size == SIZE_APART) block.size = leaf->sizes[index_of(start, SIZE_BITS)];
    store(first, 0);
    return block;
}

struct shadow_block shadow_remove(uintptr_t start) {
    struct leaf *leaf = leaf_at(start, is_in_upper_half(start), false);
    struct shadow_block block = leaf ? take(leaf, start) : (struct shadow_block){0};
    if (block.tag) fill_rest(leaf, start, block.size, 0);
    return block;
}

bool shadow_add(uintptr_t start, struct shadow_block block, struct shadow_block *replaced) {
    struct leaf *leaf = leaf_at(start, is_in_upper_half(start), true);
    if (!leaf) return false;
    *replaced = take(leaf, start); // Its other cells may be other blocks' by now.
    if (block.size >= SIZE_APART) leaf->sizes[index_of(start, SIZE_BITS)] = block.size;
    uint32_t size = block.size < SIZE_APART ? (uint32_t)block.size : SIZE_APART;
    store(&leaf->granules[index_of(start, GRANULE_BITS)], block.tag | size << WIRE_TAG_BITS);
    fill_rest(leaf, start, block.size, block.tag);
    return true;
}

static uint32_t granule_at(uintptr_t address) {
    struct leaf *leaf = leaf_at(address, false, false);
    return leaf ? load(&leaf->granules[index_of(address, GRANULE_BITS)]) : 0;
}

uint32_t shadow_find(uintptr_t address) {
    struct region *region = region_at(address, false);
    if (!region) return 0;
    struct leaf *upper = is_in_upper_half(address) ? leaf_at(address, true, false) : NULL;
    struct leaf *leaf = leaf_at(address, false, false);
    uint32_t value = upper ? load(&upper->granules[index_of(address, GRANULE_BITS)]) : 0;
    if (leaf && !value) value = load(&leaf->granules[index_of(address, GRANULE_BITS)]);
    if (leaf && !value) value = load(&leaf->small_cells[index_of(address, SMALL_CELL_BITS)]);
    if (leaf && !value) value = load(&leaf->large_cells[index_of(address, LARGE_CELL_BITS)]);
    return (value ? value : load(&region->whole)) & TAG_MASK;
}

struct wire_extent shadow_find_extent(uintptr_t address) {
    struct leaf *upper = is_in_upper_half(address) ? leaf_at(address, true, false) : NULL;
    uint32_t value = upper ? load(&upper->granules[index_of(address, GRANULE_BITS)]) : 0;
    uintptr_t offset = address % (value ? GRANULE / 2 : GRANULE);
    if (!value) value = granule_at(address);
    while (value && value <= TAG_MASK && offset < SIZE_APART) {
        offset += GRANULE;
        value = granule_at(address - offset);
    }
    uint32_t size = value >> WIRE_TAG_BITS;
    return size && size < SIZE_APART ? (struct wire_extent){(uint16_t)offset, (uint16_t)size}
                                     : (struct wire_extent){0};
}

bool shadow_add_code(uintptr_t start, uintptr_t end) {
    bool was_code = false;
    for (uintptr_t address = start >> CODE_BITS << CODE_BITS; address < end; address += 1 << CODE_BITS) {
        struct region *region = region_at(address, true);
        size_t page = index_of(address, CODE_BITS);
        uint64_t bit = UINT64_C(1) << page % 64;
        if (region && atomic_fetch_or(&region->code[page / 64], bit) & bit) was_code = true;
    }
    return was_code;
}

// The heap may have taken the place of a module that is unloaded.
bool shadow_is_code(uintptr_t address) {
    struct region *region = region_at(address, false);
    size_t page = index_of(address, CODE_BITS);
    return region && atomic_load_explicit(&region->code[page / 64], memory_order_relaxed) >> page % 64 & 1 &&
           !shadow_find(address);
}
