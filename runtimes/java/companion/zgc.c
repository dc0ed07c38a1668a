#include "runtimes/java/companion/zgc.h"

#include "runtimes/java/companion/layout.h"

enum {
    WORD = sizeof(uintptr_t),
    GRANULE_BITS = 21,
    MAX_PROBES = 64,
    FROM_INDEX_SHIFT = 46, // In a forwarding entry. Below it is the new offset, and then a bit for "in use".
    FROM_INDEX_SHIFT_11 = 42,
    PAGE_IS_RELOCATING_11 = 1,
    OFFSET_BITS_11 = 42,
    REMAPPED_SHIFT = 12, // With generations, one of four bits from here on is set. The address follows it.
    BOTH_REMEMBERED = 0x30,
};

// An open hash table from the index of an object in its page to its new offset in the heap.
struct forwarding {
    uintptr_t entries, entry_count, page_start;
    unsigned alignment_bits;
};

// The tables have pointers to ZGC's variables.
static uintptr_t variable(const struct visit *visit, const struct zgc_layout *zgc, uintptr_t field) {
    return VISIT_LOAD(uintptr_t, VISIT_LOAD(uintptr_t, zgc->globals) + field);
}

static uintptr_t global(const struct visit *visit, const struct zgc_layout *zgc, uintptr_t field) {
    return VISIT_LOAD(uintptr_t, variable(visit, zgc, field));
}

static uintptr_t heap_address(const struct visit *visit, const struct zgc_layout *zgc) {
    return VISIT_LOAD(uintptr_t, layout.collected_heap) + zgc->heap;
}

static uint32_t hash_of(uint32_t key) {
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

// An object without an entry has not been moved yet. UINTPTR_MAX on failure.
static uintptr_t forward(struct visit *visit, struct forwarding table, uintptr_t offset) {
    bool is_11 = layout.release == 11;
    unsigned shift = is_11 ? FROM_INDEX_SHIFT_11 : FROM_INDEX_SHIFT;
    uintptr_t index = (offset - table.page_start) >> (table.alignment_bits % 64), entry;
    for (uintptr_t probe = 0; probe < MAX_PROBES; probe++) {
        uintptr_t slot = (hash_of((uint32_t)index) + probe) & (table.entry_count - 1);
        if (!visit_read(visit, &entry, table.entries + slot * WORD, WORD)) break;
        if (entry == (is_11 ? UINTPTR_MAX : 0)) return offset;
        if (entry >> shift == index) return (entry & ((UINT64_C(1) << shift) - 1)) >> !is_11;
    }
    return UINTPTR_MAX;
}

static uintptr_t in_granule_map(struct visit *visit, uintptr_t map, uintptr_t offset) {
    return visit_pointer(visit, map + (offset >> GRANULE_BITS) * WORD);
}

// JDK 11 keeps the table in the page. Names and threads are small objects.
static uintptr_t forward_11(struct visit *visit, const struct zgc_layout *zgc, uintptr_t offset) {
    uintptr_t page =
        in_granule_map(visit, visit_pointer(visit, heap_address(visit, zgc) + zgc->pages), offset);
    if (!(page & PAGE_IS_RELOCATING_11)) return offset;
    uintptr_t table = page - PAGE_IS_RELOCATING_11 + zgc->page_forwarding;
    struct forwarding forwarding = {visit_pointer(visit, table), visit_pointer(visit, table + WORD),
                                    offset >> GRANULE_BITS << GRANULE_BITS,
                                    VISIT_LOAD(uint32_t, variable(visit, zgc, zgc->small_alignment))};
    return forward(visit, forwarding, offset);
}

// `table` is a ZForwardingTable. Zero where the object's page is not being emptied.
static uintptr_t find_forwarding(struct visit *visit, const struct zgc_layout *zgc, uintptr_t table,
                                 uintptr_t offset) {
    return in_granule_map(visit, visit_pointer(visit, table + zgc->map), offset);
}

static uintptr_t forward_by(struct visit *visit, const struct zgc_layout *zgc, uintptr_t table,
                            uintptr_t offset) {
    uintptr_t found = find_forwarding(visit, zgc, table, offset);
    if (!found) return offset;
    struct forwarding forwarding = {found + zgc->forwarding_size,
                                    visit_pointer(visit, found + zgc->forwarding_count),
                                    visit_pointer(visit, found + zgc->forwarding_start),
                                    (unsigned)visit_pointer(visit, found + zgc->forwarding_alignment)};
    return forward(visit, forwarding, offset);
}

// The colour is above the offset: one of two bits for "marked", and then one for "remapped".
static uintptr_t address_without_generations(struct visit *visit, uintptr_t reference) {
    const struct zgc_layout *zgc = &layout.plain_zgc;
    uintptr_t good = global(visit, zgc, zgc->good_mask);
    if (reference & good) return reference;
    bool is_11 = layout.release == 11;
    uintptr_t limit = is_11 ? UINT64_C(1) << OFFSET_BITS_11 : global(visit, zgc, zgc->offset_mask) + 1;
    uintptr_t offset = reference % limit;
    if (!(reference & limit << 2))
        offset = is_11 ? forward_11(visit, zgc, offset)
                       : forward_by(visit, zgc, heap_address(visit, zgc) + zgc->forwarding_table, offset);
    return offset < limit ? offset | good : 0;
}

// The tables do not say where in the heap's structure its generations are. Each starts with its number, the
// addresses of the page allocator and the page table, and its forwarding table.
static bool find_generations(struct visit *visit) {
    enum { YOUNG, OLD };
    const struct zgc_layout *zgc = &layout.generational_zgc;
    struct remembered *known = visit->remembered;
    uintptr_t heap = heap_address(visit, zgc);
    for (uintptr_t at = heap + WORD; at + 2 * WORD < heap + zgc->heap_size; at += WORD) {
        if (known->young_forwarding && known->old_forwarding) return true;
        if (VISIT_LOAD(uintptr_t, at) != heap + zgc->allocator ||
            VISIT_LOAD(uintptr_t, at + WORD) != heap + zgc->pages)
            continue;
        uint8_t number = VISIT_LOAD(uint8_t, at - WORD);
        if (number == YOUNG) known->young_forwarding = at + 2 * WORD;
        if (number == OLD) known->old_forwarding = at + 2 * WORD;
    }
    return false;
}

// Which of the four bits is set tells which generations have relocated since the reference was stored.
static uintptr_t address_with_generations(struct visit *visit, uintptr_t reference) {
    enum { YOUNG_FLIP = 1, OLD_FLIP = 2 };
    const struct zgc_layout *zgc = &layout.generational_zgc;
    unsigned colour = (unsigned)__builtin_ctzl(reference >> REMAPPED_SHIFT | 16);
    unsigned flips =
        colour ^ (unsigned)__builtin_ctzl(global(visit, zgc, zgc->good_mask) >> REMAPPED_SHIFT | 16);
    uintptr_t address = reference >> (REMAPPED_SHIFT + 1 + colour);
    if (!flips || !address) return address;
    if (flips > (YOUNG_FLIP | OLD_FLIP) || !find_generations(visit)) return 0;

    uintptr_t mask = global(visit, zgc, zgc->offset_mask), offset = address & mask;
    uintptr_t young = visit->remembered->young_forwarding, old = visit->remembered->old_forwarding;
    bool is_young =
        flips == YOUNG_FLIP || (flips != OLD_FLIP && (reference & BOTH_REMEMBERED) != BOTH_REMEMBERED &&
                                find_forwarding(visit, zgc, young, offset));
    offset = forward_by(visit, zgc, is_young ? young : old, offset);
    return offset <= mask ? (address & ~mask) | offset : 0;
}

uintptr_t zgc_address(struct visit *visit, uintptr_t reference) {
    bool has_generations = layout.zgc_has_generations ? VISIT_LOAD(bool, layout.zgc_has_generations)
                                                      : layout.generational_zgc.is_known;
    const struct zgc_layout *zgc = has_generations ? &layout.generational_zgc : &layout.plain_zgc;
    // The heap's constructor starts threads, which may be sampled before it has been published.
    bool is_set_up =
        zgc->is_known && VISIT_LOAD(uintptr_t, layout.collected_heap) && VISIT_LOAD(uintptr_t, zgc->globals);
    if (!reference || !is_set_up) return 0;
    return has_generations ? address_with_generations(visit, reference)
                           : address_without_generations(visit, reference);
}
