#include "resolver/tagged_blocks.h"

// A runtime's frame ends them, since the same native calls serve any line of a script.
size_t tagged_blocks_count_sure_frames(const struct wire_tag *tag, const struct merged_stack *stack) {
    size_t count = 0, next = 0;
    VECTOR_EACH (frame, &stack->frames) {
        if (!frame->native) break;
        if (frame->location) {
            if (count) break;
        } else { // Not the allocator's function, in place of its hook.
            while (next < WIRE_MAX_PATH_WORDS && tag->words[next] != frame->native->address + 1) next++;
            if (next++ >= WIRE_MAX_PATH_WORDS) break;
        }
        count++;
    }
    return count == 1 && stack->frames.items[0].location ? 0 : count;
}

void tagged_blocks_add(struct tagged_blocks *blocks, uint32_t tag, struct tag_site site) {
    if (map_get(&blocks->indexes, MAP_KEY(tag, 0))) return; // Two threads can meet a tag at once.
    VECTOR_PUSH(&blocks->sites, site);
    map_put(&blocks->indexes, MAP_KEY(tag, 0), blocks->sites.count);
}

const struct tag_site *tagged_blocks_find(const struct tagged_blocks *blocks, uint32_t tag) {
    uint64_t index = map_get(&blocks->indexes, MAP_KEY(tag, 0));
    return index ? &blocks->sites.items[index - 1] : NULL;
}

void tagged_blocks_take_reading(struct tagged_blocks *blocks, struct wire_tag_reading reading,
                                stack_handle stack) {
    struct map_key key = MAP_KEY(reading.tag, 0);
    int64_t change = (int64_t)reading.live_bytes - (int64_t)map_get(&blocks->last_bytes, key);
    if (!change) return;
    site_sizes_change(&blocks->sizes, stack, change);
    if (reading.live_bytes)
        map_put(&blocks->last_bytes, key, reading.live_bytes);
    else
        map_remove(&blocks->last_bytes, key);
}

void tagged_blocks_free(struct tagged_blocks *blocks) {
    map_free(&blocks->indexes);
    VECTOR_FREE(&blocks->sites);
    map_free(&blocks->last_bytes);
    site_sizes_free(&blocks->sizes);
}
