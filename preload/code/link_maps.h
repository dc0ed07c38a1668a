// Finds out how the loader's list of modules has changed. A load costs the same however long the list is, and
// an unload one pass over its links, of which the loader itself makes several.
#ifndef TICKPROF_CODE_LINK_MAPS_H
#define TICKPROF_CODE_LINK_MAPS_H

#include "base/state.h"

#include <link.h>

struct link_maps_calls {
    __typeof__(&dl_iterate_phdr) iterate;
    // What the first returns is passed to the second.
    uint64_t (*on_addition)(const struct dl_phdr_info *module, const struct wire_code *code);
    void (*on_removal)(struct range code, uint64_t tag);
};

// Reports each module with code that has gone or come since the last call, removals first. Call it from
// dl_iterate_phdr, which holds the loader's lock, with the first module.
void link_maps_report_changes(const struct dl_phdr_info *first, const struct link_maps_calls *calls);

// Reports all modules in the namespace of `member` as additions, unless that is the first. Call it likewise.
void link_maps_report_namespace(const struct link_map *member, const struct link_maps_calls *calls);

// The length of the list. No other thread may be changing it.
size_t link_maps_count(void);

#endif
