// The heap or resident memory over time, with no more points than a drawing needs.
#ifndef TICKPROF_OUTPUT_MEMORY_CURVES_H
#define TICKPROF_OUTPUT_MEMORY_CURVES_H

#include "query/report.h"

// A level holds until the next point. Two points can have one time, as where a process ends at its highest.
struct curve_point {
    int64_t time_ns, bytes;
};
typedef VECTOR(struct curve_point) memory_curve;

// By process id. Index 0 has the sum of all.
typedef VECTOR(memory_curve) memory_curve_list;

// Of all that the selected processes hold, up to the end of the report's period. Each of about `columns`
// equal parts of the time keeps its lowest, its highest and its last point. Needs `keeps_heap`.
memory_curve_list memory_curves_build(const struct report *report, enum heap_value level, int64_t columns);

void memory_curves_free(memory_curve_list *curves);

#endif
