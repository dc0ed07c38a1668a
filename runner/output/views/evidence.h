// What the rules of the findings look at, and the commands that they offer as the next step.
#ifndef TICKPROF_OUTPUT_VIEWS_EVIDENCE_H
#define TICKPROF_OUTPUT_VIEWS_EVIDENCE_H

#include "base/clock.h"
#include "base/text.h"
#include "output/views/findings.h"

#include <math.h>

// In a shorter run, ticks and the runner's polls are too coarse for any ratio.
#define EVIDENCE_MIN_SECONDS 0.3

#define GIL_HELD_SHARE 0.25 // Of the time: such a lock is busy.

struct evidence {
    const struct report *report;
    const struct run_totals *runs;
    const struct time_use *use;
    const struct heap_story *heap;
    const struct measure *figures;
    double cpu_seconds;
    double cores_wanted;    // The mean number of threads that ran, or were seen ready to.
    struct lock_total gils; // The sum of those that held their processes back.
    bool is_long_enough, has_enough_samples;
};

// Fills in the finding's texts if it applies.
typedef bool finding_rule(const struct evidence *evidence, struct finding *finding);

static inline double seconds_of(int64_t ns) { return (double)ns / NS_PER_SECOND; }
static inline struct short_text text_seconds(double seconds) {
    return text_duration((int64_t)(seconds * NS_PER_SECOND));
}
static inline double percent(double part, double whole) { return fmin(100, 100 * part / whole); }

struct evidence evidence_of(const struct report *report, const struct run_totals *runs,
                            const struct time_use *use, const struct heap_story *heap);

bool evidence_has_waits(const struct evidence *evidence);
bool evidence_is_of_system(const struct evidence *evidence);
bool evidence_knows_cpu_time(const struct evidence *evidence);

// The caller frees these. `function` may be NULL, and `options` is empty or ends in a space.
char *evidence_report_command(const struct evidence *evidence, const char *view, const char *function);
char *evidence_record_command(const struct evidence *evidence, analysis_set added, const char *options);

#endif
