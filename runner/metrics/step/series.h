// Observations of one thread: each is a time and a row of symbols. Only the equality of two symbols in one
// column has a meaning.
#ifndef TICKPROF_METRICS_STEP_SERIES_H
#define TICKPROF_METRICS_STEP_SERIES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SERIES_MAX_ROWS = 640 };

typedef uint16_t symbol;

struct series {
    const uint64_t *times_ns; // Rising.
    const symbol *symbols;    // Row by row. The columns that are likeliest to tell come first.
    size_t row_count, column_count;
    bool is_on_ticks; // Otherwise the times are random.
};

static inline symbol symbol_of(uint64_t word) { return (symbol)(word * UINT64_C(0x9e3779b97f4a7c15) >> 48); }

#endif
