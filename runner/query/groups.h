// Frames and threads, sorted into the groups that a set of keys makes of them.
#ifndef TICKPROF_QUERY_GROUPS_H
#define TICKPROF_QUERY_GROUPS_H

#include "query/keys.h"

// Groups of code and of context share one numbering, in which 0 is none.
struct groups {
    const struct report *report;
    unsigned keys;
    VECTOR(struct subject) members; // One of each group.
    uint32_t *of_frames;            // By index; NULL without keys of code.
    uint32_t *of_buckets;           // By index; 0 without keys of context.
};

struct groups groups_build(const struct report *report, unsigned keys);

// The same, where `identity` decides which subjects belong together. It gets the keys of code or of context.
typedef struct map_key group_identity(const void *context, unsigned keys, struct subject subject);
struct groups groups_build_with(const struct report *report, unsigned keys, group_identity *identity,
                                const void *context);

void groups_free(struct groups *groups);

// These keys, with the function where none of them is of code.
unsigned groups_keys_with_code(unsigned keys);

// The caller frees it.
char *groups_label(const struct groups *groups, uint32_t group);

// NULL for a group of context.
static inline const struct profile_frame *groups_frame(const struct groups *groups, uint32_t group) {
    return groups->members.items[group].frame;
}

static inline uint32_t groups_of_frame(const struct groups *groups, const struct profile_frame *frame) {
    return groups->of_frames[frame - groups->report->profile.frames.items];
}

#endif
