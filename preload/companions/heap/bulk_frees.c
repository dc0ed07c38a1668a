#include "companions/heap/bulk_frees.h"

#include "common/bare/bytes.h"
#include "companions/heap/allocator_kind.h"
#include "companions/heap/ledger.h"

#include <errno.h>
#include <stdatomic.h>

typedef bool block_visitor(const void *heap, const void *area, void *block, size_t size, void *argument);
static bool (*mi_heap_visit_blocks)(const void *heap, bool visits_blocks, block_visitor *visit,
                                    void *argument);
static atomic_bool has_offsets;

void bulk_frees_start_mimalloc(const struct host *host, const struct dl_phdr_info *module) {
    mi_heap_visit_blocks = host->find_export(module, "mi_heap_visit_blocks");
}

void bulk_frees_note_offset(void) {
    if (!has_offsets) has_offsets = true;
}

// The program's pointer is the block's address, or that rounded up to an alignment.
static bool free_block(const void *heap, const void *area, void *block, size_t size, void *unused) {
    (void)heap, (void)area, (void)unused;
    uintptr_t start = (uintptr_t)block;
    for (uintptr_t address = start; start && address - start < size;
         address += has_offsets ? 1 : address & -address)
        if (ledger_may_be_kept((void *)address)) ledger_freeing((void *)address);
    return true;
}

void bulk_frees_before_heap_destroy(const void *heap) {
    int saved_errno = errno;
    if (heap && mi_heap_visit_blocks) mi_heap_visit_blocks(heap, true, free_block, NULL);
    errno = saved_errno;
}

enum {
    PATH_LENGTH = 3, // "arena", its number, and what to do.
    MAX_PATH_LENGTH = 8,
};

static int (*mallctl)(const char *name, void *old, size_t *old_size, void *new, size_t new_size);
static int (*mallctlnametomib)(const char *name, size_t *path, size_t *length);

void bulk_frees_start_jemalloc(const struct host *host, const struct dl_phdr_info *module) {
    mallctl = host->find_export(module, "mallctl");
    mallctlnametomib = host->find_export(module, "mallctlnametomib");
}

// Only for jemalloc's own blocks: it may crash if it is asked about another allocator's.
static void free_if_in_arena(const void *block, void *arena) {
    unsigned found;
    size_t size = sizeof found;
    if (mallctl("arenas.lookup", &found, &size, &block, sizeof block) == 0 && found == *(size_t *)arena)
        ledger_freeing(block);
}

// jemalloc refuses to reset those that it makes itself.
static bool is_automatic(size_t arena) {
    unsigned count;
    size_t size = sizeof count;
    return mallctl("opt.narenas", &count, &size, NULL, 0) == 0 && arena < count;
}

static bool is_path_of(const char *name, const size_t *path) {
    size_t known[PATH_LENGTH], length = PATH_LENGTH;
    return mallctlnametomib(name, known, &length) == 0 && known[0] == path[0] && known[2] == path[2];
}

void bulk_frees_before_mallctlbymib(const size_t *path, size_t length) {
    int saved_errno = errno;
    if (length == PATH_LENGTH && (is_path_of("arena.0.reset", path) || is_path_of("arena.0.destroy", path)) &&
        !is_automatic(path[1]))
        ledger_each_kept(ALLOCATOR_JEMALLOC, free_if_in_arena, &(size_t){path[1]});
    errno = saved_errno;
}

void bulk_frees_before_mallctl(const char *name) {
    size_t path[MAX_PATH_LENGTH], length = MAX_PATH_LENGTH;
    if (name && text_after(name, "arena.") && mallctlnametomib(name, path, &length) == 0)
        bulk_frees_before_mallctlbymib(path, length);
}
