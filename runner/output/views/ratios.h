// The ratios of one counter to another that mean something.
#ifndef TICKPROF_OUTPUT_VIEWS_RATIOS_H
#define TICKPROF_OUTPUT_VIEWS_RATIOS_H

#include "base/text.h"

#include <stdbool.h>

struct ratio {
    const char *title, *field;
    const char *part, *whole; // The names of counters.
    bool is_percent;
};

// Those of the PMU's figures come first, in this order. A zeroed entry ends them all.
enum { RATIO_IPC, RATIO_CACHE_MISSES, RATIO_BRANCH_MISSES, RATIO_FIGURE_COUNT };
extern const struct ratio ratios[];

// "1.25" or "3.1%" for people; for scripts there are more digits, and no sign. `whole` is above zero.
struct short_text ratio_text(const struct ratio *ratio, double part, double whole, bool is_for_people);

#endif
