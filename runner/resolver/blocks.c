#include "resolver/blocks.h"

#include "resolver/kept_blocks.h"
#include "resolver/recent_stacks.h"
#include "resolver/state.h"
#include "resolver/tagged_blocks.h"

#include <sys/param.h>

enum { MAX_GENERATIONS = 16 }; // Of forks whose sizes and tags are handed down.

static const struct note_wording note_untagged = {"blocks_untagged", "program had", "programs had",
                                                  "no room to name every heap block, as under `ulimit -v`; "
                                                  "`report data` has the rest as [block not kept]."};

// It outlives its program while a forked child needs its sizes and tags.
struct program_blocks {
    struct program_blocks *parent;
    unsigned references, generation;
    bool has_untagged;
    struct kept_blocks kept;
    struct tagged_blocks tagged;
};

static struct program_blocks *blocks_of(struct program_code *code) {
    if (!code->blocks) {
        code->blocks = memory_zeroed(1, sizeof *code->blocks);
        code->blocks->references = 1;
    }
    return code->blocks;
}

// After a fork, parent and child give the same numbers to different tags.
static const struct tag_site *find_tag(const struct program_blocks *blocks, uint32_t tag) {
    for (uint64_t until_ns = UINT64_MAX; blocks && tag; blocks = blocks->parent) {
        const struct tag_site *site = tagged_blocks_find(&blocks->tagged, tag);
        if (site) return site->sent_ns <= until_ns ? site : NULL;
        until_ns = blocks->kept.forked_ns;
    }
    return NULL;
}

static void take_reading(struct program_blocks *blocks, struct wire_tag_reading reading) {
    const struct tag_site *site = find_tag(blocks, reading.tag);
    if (site) tagged_blocks_take_reading(&blocks->tagged, reading, site->stack);
}

static size_t count_pointers(const struct wire_tag_readings *tags) {
    size_t count = 0;
    while (count < WIRE_MAX_POINTERS && tags->pointers[count].reading.tag) count++;
    return count;
}

static const struct wire_block *block_of(const struct event *event) {
    bool has_one = event->type == EVENT_SAMPLE && event->sample.metric == WIRE_METRIC_allocated;
    return has_one ? event->sample.detail : NULL;
}

static struct block_times times_of(const struct program_code *code, const struct event *event) {
    size_t held = code->reading.samples.count;
    return (struct block_times){event->time_ns,
                                held ? code->reading.samples.items[held - 1].event->time_ns : 0};
}

static void take_tags(struct resolver *resolver, struct program_blocks *blocks,
                      const struct wire_tag_readings *tags) {
    // The falls first, or a site would seem to hold its old blocks and its new ones at once.
    for (size_t index = 0; index < WIRE_RECENT_TAGS; index++) take_reading(blocks, tags->recent[index]);
    for (size_t index = count_pointers(tags); index--;) take_reading(blocks, tags->pointers[index].reading);
    if (!tags->has_untagged || blocks->has_untagged) return;
    blocks->has_untagged = true;
    notes_count(&resolver->model->notes, &note_untagged, 1);
}

void blocks_take_event(struct resolver *resolver, struct program_code *code, const struct event *event) {
    if (event->type == EVENT_BLOCK_FREED) {
        kept_blocks_remove(&blocks_of(code)->kept, event->detail.bytes, times_of(code, event));
    } else if (block_of(event)) {
        kept_blocks_add(&blocks_of(code)->kept, block_of(event), times_of(code, event));
    } else if (event->type == EVENT_SAMPLE && event->sample.tags) {
        take_tags(resolver, blocks_of(code), event->sample.tags);
    }
}

bool blocks_take_tag(struct resolver *resolver, struct program_code *code, const struct event *event) {
    if (event->type != EVENT_SAMPLE || event->sample.metric != WIRE_METRIC_tag) return false;
    const struct wire_tag *tag = event->sample.detail;
    struct merged_stack sure = {.frames = resolver->merged.frames, .end = UNWIND_COMPLETE};
    sure.frames.count = tagged_blocks_count_sure_frames(tag, &resolver->merged);
    if (sure.frames.count)
        tagged_blocks_add(&blocks_of(code)->tagged, tag->tag,
                          (struct tag_site){recent_stacks_intern(resolver, code, event, &sure), tag->is_large,
                                            event->time_ns});
    return true;
}

void blocks_take_stack(struct program_code *code, const struct resolved_sample *sample) {
    const struct wire_block *block = block_of(sample->event);
    if (!block) return;
    bool has_runtime_frames = false;
    VECTOR_EACH (frame, &sample->merged->frames)
        has_runtime_frames |= !frame->native || !frame->native->mapping || !frame->native->mapping->image;
    kept_blocks_set_stack(&blocks_of(code)->kept, block, sample->event->time_ns, sample->stack,
                          has_runtime_frames);
}

static struct block_site site_of_kept(const struct program_blocks *blocks, const struct block_range *range) {
    struct block_site site = {.stack = range->stack,
                              .size = range->end - range->start,
                              .block_size = range->end - range->start,
                              .is_mapping = range->is_mapping};
    while (blocks->parent && kept_blocks_is_inherited(&blocks->kept, range)) blocks = blocks->parent;
    site.size = MAX(site.size, site_sizes_most(&blocks->kept.sizes, range->stack));
    return site;
}

// One into the same block as the address; or NULL. Where a block's extent is unknown, an address that was
// made from a pointer into it is taken to lie there too.
static const struct wire_tagged_pointer *find_pointer(const struct wire_tag_readings *tags, uint64_t address,
                                                      uint64_t base) {
    const struct wire_tagged_pointer *found = NULL, *end = tags->pointers + count_pointers(tags);
    for (const struct wire_tagged_pointer *each = tags->pointers; each < end; each++) {
        struct wire_extent extent = each->extent;
        if (extent.size ? address - (each->value - extent.offset) < extent.size : each->value == address)
            return each;
        if (!extent.size && each->value == base) found = each;
    }
    return found;
}

// A kept block has the whole stack. But a site's small blocks should all have the same one, kept or not, and
// only the tags show what a forked child has freed.
static bool is_better_than_tag(const struct program_blocks *blocks, const struct block_range *range,
                               const struct tag_site *tag) {
    bool is_large = range->end - range->start >= WIRE_LARGE_BLOCK;
    if (kept_blocks_is_inherited(&blocks->kept, range)) return is_large && (!tag || tag->is_large);
    return is_large || range->is_mapping || range->has_runtime_frames;
}

struct block_site blocks_find(struct resolver *resolver, struct program *program,
                              const struct sample_event *sample, uint64_t time_ns, uint64_t address,
                              uint64_t pointer) {
    struct program_blocks *blocks = program_code_of(resolver, program)->blocks;
    if (!blocks) return (struct block_site){0};
    const struct block_range *range = kept_blocks_find(&blocks->kept, address, time_ns);
    if (range && !range->stack) range = NULL;
    if (!sample->tags) return range ? site_of_kept(blocks, range) : (struct block_site){0};

    const struct wire_tagged_pointer *near = find_pointer(sample->tags, address, pointer);
    const struct tag_site *tag = near ? find_tag(blocks, near->reading.tag) : NULL;
    if (range && is_better_than_tag(blocks, range, tag)) return site_of_kept(blocks, range);
    if (tag && (tag->is_large || MAX(near->value, address) - MIN(near->value, address) < WIRE_LARGE_BLOCK))
        return (struct block_site){.stack = tag->stack,
                                   .size = site_sizes_most(&blocks->tagged.sizes, tag->stack),
                                   .block_size = near->extent.size};
    // Its size is in that of its tag.
    return (struct block_site){.stack = range ? range->stack : 0};
}

void blocks_fork(struct program_code *parent, struct program_code *child, uint64_t time_ns) {
    struct program_blocks *old = parent->blocks;
    if (!old || parent == child) return;
    blocks_free(child);
    struct program_blocks *blocks = blocks_of(child);
    blocks->kept.live = block_tree_copy(old->kept.live);
    blocks->kept.forked_ns = time_ns;
    if (old->generation == MAX_GENERATIONS) return;
    blocks->generation = old->generation + 1;
    blocks->parent = old;
    old->references++;
}

void blocks_free(struct program_code *code) {
    struct program_blocks *blocks = code->blocks;
    code->blocks = NULL;
    if (blocks) kept_blocks_forget(&blocks->kept);
    while (blocks && !--blocks->references) {
        struct program_blocks *parent = blocks->parent;
        site_sizes_free(&blocks->kept.sizes);
        tagged_blocks_free(&blocks->tagged);
        free(blocks);
        blocks = parent;
    }
}
