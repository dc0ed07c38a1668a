#include "runtimes/java/companion/heap.h"

#include "runtimes/java/companion/layout.h"
#include "runtimes/java/companion/zgc.h"

enum { FORWARDED = 3, FIRST_WITH_UNALIGNED_ELEMENTS = 23 };

uint64_t heap_state(const struct visit *visit) {
    uintptr_t heap = VISIT_LOAD(uintptr_t, layout.collected_heap);
    if (!heap) return 0;
    uint64_t collections = VISIT_LOAD(uint32_t, heap + layout.heap_collections);
    return VISIT_LOAD(bool, heap + layout.heap_is_collecting) ? 0 : collections + 1;
}

// Shenandoah leaves the new address in the old copy's mark, and keeps that until nothing refers to it.
static uintptr_t address_of(struct visit *visit, uintptr_t reference) {
    if (heap_flag_is_on(visit, layout.uses_zgc)) return zgc_address(visit, reference);
    uintptr_t mark =
        reference && heap_flag_is_on(visit, layout.uses_shenandoah) ? visit_pointer(visit, reference) : 0;
    return (mark & FORWARDED) == FORWARDED && mark != FORWARDED ? mark - FORWARDED : reference;
}

uintptr_t heap_root(struct visit *visit, uintptr_t root) {
    return root ? address_of(visit, visit_pointer(visit, root)) : 0;
}

uintptr_t heap_field(struct visit *visit, uintptr_t object, uint32_t offset) {
    if (!object) return 0;
    if (!heap_flag_is_on(visit, layout.has_narrow_oops)) return heap_root(visit, object + offset);
    uint32_t narrow = 0;
    if (!visit_read(visit, &narrow, object + offset, sizeof narrow) || !narrow) return 0;
    return address_of(visit, VISIT_LOAD(uintptr_t, layout.narrow_base) +
                                 ((uintptr_t)narrow << VISIT_LOAD(int32_t, layout.narrow_shift)));
}

bool heap_int(struct visit *visit, uintptr_t object, uint32_t offset, int32_t *value) {
    return object && visit_read(visit, value, object + offset, sizeof *value);
}

uintptr_t heap_array(struct visit *visit, uintptr_t array, int32_t *length) {
    uint32_t class_size = heap_flag_is_on(visit, layout.has_compact_headers)  ? 0
                          : heap_flag_is_on(visit, layout.has_narrow_classes) ? sizeof(uint32_t)
                                                                              : sizeof(uintptr_t);
    if (!heap_int(visit, array, HEAP_MARK_SIZE + class_size, length) || *length < 0) return 0;
    uintptr_t elements = array + HEAP_MARK_SIZE + class_size + sizeof *length;
    return layout.release < FIRST_WITH_UNALIGNED_ELEMENTS ? (elements + 7) & -(uintptr_t)8 : elements;
}
