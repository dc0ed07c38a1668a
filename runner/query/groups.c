#include "query/groups.h"

#include "base/memory.h"

static uint32_t group_for(struct groups *groups, struct map *known, struct map_key key,
                          struct subject subject) {
    uint32_t group = (uint32_t)map_get(known, key);
    if (group) return group;
    map_put(known, key, groups->members.count);
    VECTOR_PUSH(&groups->members, subject);
    return (uint32_t)groups->members.count - 1;
}

struct groups groups_build_with(const struct report *report, unsigned keys, group_identity *identity,
                                const void *context) {
    const struct profile *profile = &report->profile;
    struct groups groups = {.report = report, .keys = keys};
    VECTOR_PUSH(&groups.members, {0});
    struct map known = {0};
    struct map contexts = {0};
    groups.of_buckets = memory_zeroed(report->buckets.count, sizeof *groups.of_buckets);
    for (size_t index = 0; keys & KEYS_OF_CONTEXT && index < report->buckets.count; index++) {
        struct subject subject = key_subject_of(report, &report->buckets.items[index]);
        struct map_key key = MAP_KEY(subject.thread_id, (uint64_t)subject.mode << 32 | subject.task_id);
        if (!map_get(&contexts, key))
            map_put(&contexts, key,
                    group_for(&groups, &known, identity(context, keys & KEYS_OF_CONTEXT, subject), subject));
        groups.of_buckets[index] = (uint32_t)map_get(&contexts, key);
    }
    map_free(&contexts);
    map_free(&known);
    if (keys & KEYS_OF_CODE)
        groups.of_frames = memory_zeroed(profile->frames.count, sizeof *groups.of_frames);
    for (size_t index = 0; groups.of_frames && index < profile->frames.count; index++) {
        struct subject subject = {.frame = &profile->frames.items[index]};
        groups.of_frames[index] =
            group_for(&groups, &known, identity(context, keys & KEYS_OF_CODE, subject), subject);
    }
    map_free(&known);
    return groups;
}

static struct map_key by_keys(const void *report, unsigned keys, struct subject subject) {
    return keys_identity(report, keys, subject);
}

struct groups groups_build(const struct report *report, unsigned keys) {
    return groups_build_with(report, keys, by_keys, report);
}

void groups_free(struct groups *groups) {
    VECTOR_FREE(&groups->members);
    free(groups->of_frames);
    free(groups->of_buckets);
}

unsigned groups_keys_with_code(unsigned keys) { return keys & KEYS_OF_CODE ? keys : keys | KEY_FUNCTION; }

char *groups_label(const struct groups *groups, uint32_t group) {
    struct subject member = groups->members.items[group];
    return keys_label(groups->report, groups->keys & (member.frame ? KEYS_OF_CODE : KEYS_OF_CONTEXT), member);
}
