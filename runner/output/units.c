#include "output/units.h"

#include "base/clock.h"
#include "base/memory.h"

#include <stdio.h>

static struct short_text text_size(int64_t size) {
    static const char *const names[] = {"B", "KB", "MB", "GB", "TB", "PB"};
    double number = (double)size;
    size_t power = 0;
    for (; number >= 999.95 && power + 1 < COUNT_OF(names); power++) number /= 1024;
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s", power > 0, number, names[power]);
    return result;
}

static const struct unit units[] = {
    [METRIC_NANOSECONDS] = {.noun = " time",
                            .field_ending = "seconds",
                            .format = text_duration,
                            .more = "slower",
                            .less = "faster",
                            .step = NS_PER_US,
                            .step_name = "us",
                            .pprof_name = "nanoseconds",
                            .speedscope_name = "nanoseconds"},
    [METRIC_BYTES] = {.noun = " bytes",
                      .field_ending = "bytes",
                      .format = text_size,
                      .more = "more",
                      .less = "less",
                      .step = 1,
                      .step_name = "bytes",
                      .pprof_name = "bytes",
                      .speedscope_name = "bytes"},
    [METRIC_EVENTS] = {.noun = "",
                       .field_ending = "count",
                       .format = text_count,
                       .more = "more",
                       .less = "less",
                       .step = 1,
                       .step_name = "count",
                       .pprof_name = "count",
                       .speedscope_name = "none"},
};

const struct unit *unit_of(enum metric_unit unit) { return &units[unit]; }

struct short_text unit_text(enum metric_unit unit, int64_t value) {
    return value < 0 ? unit_change(unit, value) : units[unit].format(value);
}

struct short_text unit_change(enum metric_unit unit, int64_t value) {
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%c%.40s", value < 0 ? '-' : '+',
             units[unit].format(labs(value)).text);
    return result;
}

int64_t unit_steps(enum metric_unit unit, int64_t value) {
    int64_t step = units[unit].step;
    return (value + (value < 0 ? -step : step) / 2) / step;
}
