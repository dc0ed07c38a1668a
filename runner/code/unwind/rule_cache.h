// Compiles the rule for an address when it is first needed. Rules are kept by image, so one cache serves
// every process.
#ifndef TICKPROF_CODE_UNWIND_RULE_CACHE_H
#define TICKPROF_CODE_UNWIND_RULE_CACHE_H

#include "base/map.h"
#include "code/image/image.h"
#include "code/unwind/rule.h"

// A zeroed cache is empty.
struct rule_cache {
    bool libunwind_only; // No rule is made plain.
    struct map by_address, by_content;
    struct map go_roots;    // By image.
    struct map bare_images; // By image, from its first address without unwind data.
    struct libunwind_cache libunwind;
};

// `pc` is an address in the image: a return address unless `exact`. Never NULL; lasts as long as the cache.
const struct rule *rule_cache_find(struct rule_cache *cache, struct image *image, uint64_t pc, bool exact);
void rule_cache_free(struct rule_cache *cache);

#endif
