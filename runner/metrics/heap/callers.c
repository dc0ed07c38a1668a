#include "metrics/heap/callers.h"

#include <fnmatch.h>

// For fnmatch, with its extensions. Rust's names may have a crate's hash.
#define ENTRY_POINTS                                                                                         \
    "@(operator new?(\\[\\])\\(*|?(__rustc*::)__@(rust|rdl|rg)_@(alloc|alloc_zeroed|realloc)|"               \
    "?(__|__libc_|__GI___libc_)@(@(m|c|re|v|pv)alloc|reallocarray|?(posix_)memalign|aligned_alloc|mmap?(64)" \
    "|mremap))"

enum verdict { UNKNOWN, ENTRY_POINT, CALLER };

static bool is_entry_point(struct heaps *heaps, location_handle location) {
    enum verdict verdict = (enum verdict)map_get(&heaps->verdicts, MAP_KEY(location, 0));
    if (verdict == UNKNOWN) {
        struct catalog *catalog = heaps->context->catalog;
        struct catalog_location code = catalog_describe(catalog, location);
        bool is_native = code.module && catalog_module(catalog, code.module).image;
        verdict = is_native && fnmatch(ENTRY_POINTS, code.frames->function, FNM_EXTMATCH) == 0 ? ENTRY_POINT
                                                                                               : CALLER;
        map_put(&heaps->verdicts, MAP_KEY(location, 0), verdict);
    }
    return verdict == ENTRY_POINT;
}

stack_handle callers_find(struct heaps *heaps, stack_handle stack) {
    for (;;) {
        struct stack_node node = *stacks_node(catalog_stacks(heaps->context->catalog), stack);
        if (!node.caller || !is_entry_point(heaps, node.location)) return stack;
        stack = node.caller;
    }
}
