// How the values of a metric are written, by their unit.
#ifndef TICKPROF_OUTPUT_UNITS_H
#define TICKPROF_OUTPUT_UNITS_H

#include "base/text.h"
#include "query/metric.h"

struct unit {
    const char *noun;                          // Follows the metric's title in prose: " time".
    const char *field_ending;                  // In CSV and JSON: "seconds".
    struct short_text (*format)(int64_t size); // For people. The size is not negative.
    const char *more, *less;                   // The verdicts of a diff.

    // Folded stacks, callgrind and the page count in steps: time in microseconds.
    int64_t step;
    const char *step_name;
    const char *pprof_name, *speedscope_name; // Of the unit itself.
};

const struct unit *unit_of(enum metric_unit unit);

struct short_text unit_text(enum metric_unit unit, int64_t value);   // "4.0 ms", "-1.5 KB", "1,200"
struct short_text unit_change(enum metric_unit unit, int64_t value); // The same, always with a sign.

// To the nearest step.
int64_t unit_steps(enum metric_unit unit, int64_t value);

#endif
