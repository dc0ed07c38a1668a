// The own value of each function in two profiles, and whether it has changed by more than chance. The
// report's first file is "before", and its second "after".
#ifndef TICKPROF_OUTPUT_DIFF_COMPARISON_H
#define TICKPROF_OUTPUT_DIFF_COMPARISON_H

#include "output/diff/matching.h"
#include "output/request.h"

enum verdict { VERDICT_NONE, VERDICT_MORE, VERDICT_LESS };

// Why a row can have no verdict, however large its change.
enum doubt {
    DOUBT_NONE,
    DOUBT_IN_STEP,   // See query/in_step.h.
    DOUBT_ESTIMATED, // One side has only estimates.
    DOUBT_COUNT
};

struct change {
    uint32_t group; // 0 for the whole.
    struct amount self[SIDE_COUNT];
    int64_t total[SIDE_COUNT];
    double squares;      // Of the values of its samples on both sides.
    double chance_block; // Of the heap: the largest value that one block has by chance.
    int64_t estimated[SIDE_COUNT];
    int64_t missable[SIDE_COUNT]; // What ticks may have missed on the other side: see counterparts.h.
    int64_t noise;                // A smaller change has no verdict.
    enum verdict verdict;
    enum doubt doubt;
};

struct comparison {
    struct matching matching;
    enum metric_unit unit;
    struct change whole;
    VECTOR(struct change) changes; // Those with a verdict first, then by size.
};

// `key` is one of KEYS_OF_DIFF. A change of less than `min_share` of the value before counts as noise too.
void comparison_build(struct comparison *comparison, const struct request *request, enum key key,
                      double min_share);
void comparison_free(struct comparison *comparison);

static inline int64_t change_growth(const struct change *change) {
    return change->self[AFTER].value - change->self[BEFORE].value;
}

// "slower" or "faster" for time, otherwise "more" or "less"; or "".
const char *change_verdict(const struct comparison *comparison, const struct change *change);

// Whether it has grown by more than `share` of its own value, and by enough of the whole to matter.
bool comparison_exceeds(const struct comparison *comparison, const struct change *change, double share);

// "1.00 s before, 1.20 s after: +200.0 ms (+20.0%), slower". The caller frees it.
char *change_describe(const struct comparison *comparison, const struct change *change);

#endif
