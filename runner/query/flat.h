// The value of each group, wherever it was called from.
#ifndef TICKPROF_QUERY_FLAT_H
#define TICKPROF_QUERY_FLAT_H

#include "query/groups.h"
#include "query/modes.h"

// Either group is 0 where there are no such keys.
struct flat_row {
    uint32_t context, code;
    struct amount self, total; // The total counts recursion once.
    int64_t inlined_value;
    struct mode_times self_modes;
};

typedef VECTOR(struct flat_row) flat_list;

// Those that do not come to zero, by falling self value and then total.
flat_list flat_build(const struct groups *groups);

#endif
