#include "resolver/site_sizes.h"

#include <sys/param.h>

#define MAX_BYTES (INT64_C(1) << 56) // More than any address space, and safe to add up.

enum { NOW, MOST };

void site_sizes_change(struct site_sizes *sizes, stack_handle stack, int64_t bytes) {
    int64_t now = (int64_t)map_get(&sizes->bytes, MAP_KEY(stack, NOW)) + MIN(bytes, MAX_BYTES);
    if (now <= 0) {
        map_remove(&sizes->bytes, MAP_KEY(stack, NOW));
        return;
    }
    uint64_t held = (uint64_t)MIN(now, MAX_BYTES);
    map_put(&sizes->bytes, MAP_KEY(stack, NOW), held);
    if (bytes > 0 && held > site_sizes_most(sizes, stack)) map_put(&sizes->bytes, MAP_KEY(stack, MOST), held);
}

uint64_t site_sizes_most(const struct site_sizes *sizes, stack_handle stack) {
    return map_get(&sizes->bytes, MAP_KEY(stack, MOST));
}

void site_sizes_free(struct site_sizes *sizes) { map_free(&sizes->bytes); }
