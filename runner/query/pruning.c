#include "query/pruning.h"

#include "base/memory.h"

// Both take flags by id for the rows to keep, and turn them into the new ids.
static void prune_locations(struct profile *profile, uint32_t *ids) {
    __typeof__(profile->frames) frames = {0};
    uint32_t count = 0;
    for (size_t id = 1; id <= profile->locations.count; id++) {
        if (!ids[id]) continue;
        struct profile_location location = *PROFILE_ROW(profile, locations, id);
        ids[id] = ++count;
        for (size_t depth = 0; depth < location.frame_count; depth++) {
            VECTOR_PUSH(&frames, profile->frames.items[location.first_frame + depth]);
            frames.items[frames.count - 1].location_id = count;
        }
        location.first_frame = frames.count - location.frame_count;
        *PROFILE_ROW(profile, locations, count) = location;
    }
    profile->locations.count = count;
    VECTOR_FREE(&profile->frames);
    profile->frames = frames;
}

static void prune_stacks(struct profile *profile, uint32_t *ids) {
    uint32_t *location_ids = memory_zeroed(profile->locations.count + 1, sizeof *location_ids), count = 0;
    for (size_t id = profile->stacks.count; id > 0; id--) {
        const struct profile_stack *stack = PROFILE_ROW(profile, stacks, id);
        if (ids[id]) ids[stack->parent_id] = location_ids[stack->location_id] = true;
    }
    prune_locations(profile, location_ids);
    ids[0] = 0;
    for (size_t id = 1; id <= profile->stacks.count; id++) {
        if (!ids[id]) continue;
        struct profile_stack stack = *PROFILE_ROW(profile, stacks, id);
        ids[id] = ++count;
        *PROFILE_ROW(profile, stacks, count) =
            (struct profile_stack){ids[stack.parent_id], location_ids[stack.location_id]};
    }
    profile->stacks.count = count;
    free(location_ids);
}

void pruning_apply(struct report *report) {
    struct profile *profile = &report->profile;
    VECTOR(uint32_t *) references = {0};
    VECTOR_EACH (bucket, &report->buckets) VECTOR_PUSH(&references, &bucket->stack_id);
    VECTOR_EACH (bucket, &report->heap.buckets) VECTOR_PUSH(&references, &bucket->stack_id);
    VECTOR_EACH (lock, &profile->locks) VECTOR_PUSH(&references, &lock->stack_id);
    VECTOR_EACH (crash, &profile->crashes) VECTOR_PUSH(&references, &crash->stack_id);
    uint32_t *ids = memory_zeroed(profile->stacks.count + 1, sizeof *ids);
    VECTOR_EACH (reference, &references) ids[**reference] = true;
    prune_stacks(profile, ids);
    VECTOR_EACH (reference, &references) **reference = ids[**reference];
    free(ids);
    VECTOR_FREE(&references);
}
