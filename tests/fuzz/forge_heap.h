// A table of the heap in plain memory, and changes to it that are well-formed, or nearly.
#ifndef TICKPROF_TESTS_FORGE_HEAP_H
#define TICKPROF_TESTS_FORGE_HEAP_H

#include "forge.h"
#include "sources/pool/heap_table.h"

#include <sys/mman.h>

static const struct wire_settings forged_heap_settings = {.frees_size = WIRE_HEAP_ALIGNMENT};

struct forged_heap {
    struct wire_heap_table *table;
    struct wire_free_group *groups;
    struct heap_table *runner;
};

static inline struct forged_heap forge_heap_create(void) {
    char *file = mmap(NULL, wire_file_size(&forged_heap_settings), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(file != MAP_FAILED);
    return (struct forged_heap){(void *)file, (void *)(file + wire_frees_offset(&forged_heap_settings)),
                                heap_table_create(file, &forged_heap_settings)};
}

static inline void forge_heap_free(struct forged_heap *heap) {
    if (heap->table) munmap(heap->table, wire_file_size(&forged_heap_settings));
    heap_table_free(heap->runner);
}

static inline void forge_heap_send_free(struct forged_heap *heap, unsigned cell, struct wire_free freed) {
    freed.checksum = wire_free_checksum(&freed);
    heap->groups->cells[cell] = freed;
    heap->groups->bits.claimed |= UINT64_C(1) << cell;
    heap->groups->bits.ready |= UINT64_C(1) << cell;
    heap->table->used_groups = 1;
}

static inline void forge_heap_change(struct fuzz_input *input, struct forged_heap *heap, uint64_t time_ns) {
    struct wire_heap_slot *slot = &heap->table->slots[fuzz_below(input, FORGE_IDS)];
    switch (fuzz_below(input, 8)) {
    case 0: wire_claim_heap_slot(heap->table, forge_id(input), time_ns, forge_pid(input)); break;
    case 1: slot->packed += fuzz_number(input); break;
    case 2:
        slot->others.bytes += fuzz_number(input);
        slot->others.calls += fuzz_number(input);
        break;
    case 3: slot->unkept_bytes += fuzz_number(input); break;
    case 4: fuzz_take(input, (char *)slot + fuzz_below(input, sizeof *slot), 1); break;
    case 5: fuzz_take(input, (char *)heap->table + fuzz_below(input, 256), 1); break;
    default:
        forge_heap_send_free(heap, fuzz_below(input, WIRE_UNITS_PER_GROUP),
                             (struct wire_free){.process_id = forge_id(input),
                                                .time_ns = time_ns,
                                                .id = forge_id(input),
                                                .disguised_address = -fuzz_number(input),
                                                .size = fuzz_number(input),
                                                .most_bytes = (uint32_t)fuzz_number(input),
                                                .is_temporary = fuzz_below(input, 2)});
    }
}

#endif
