// A check of one thread is a few hundred looks between the ticks, and more while they suggest a rhythm. A
// sleeper's cadence is followed meanwhile. A thread that has either is moved to the fine clock, or else
// marked if ticks are seen to get it wrong.
#ifndef TICKPROF_METRICS_STEP_CHECKS_H
#define TICKPROF_METRICS_STEP_CHECKS_H

#include "metrics/step/cadence.h"
#include "metrics/step/history.h"

// In seconds of the looker's CPU time.
struct budget {
    double left, most, per_second;
};

// What is known of one thread.
struct subject {
    struct thread *thread;
    enum { UNDECIDED, ORDERED, REFUSED, DECIDED } stage;
    struct history history;

    struct activity activity;
    bool is_idle;

    uint64_t next_reading_ns;
    uint64_t work_since_ns; // As far as is known, it has done the same since then.
    uint64_t checked_ns;    // When its last check ended, or zero.
    bool was_likely; // By all of that check's looks. Two such checks in a row are as good as certainty.

    // Of a check that is under way.
    struct watch *watch;
    struct cadence *cadence;
    bool has_all_looks;
    struct budget *budget;
    double cost; // So far.
    size_t asked_looks;
    uint64_t check_start_ns, check_start_cpu_ns;
};

struct checks {
    const struct metric_context *context;
    struct looker *looker;
    VECTOR(struct subject *) watched;
    struct budget new_work, old_work;
    uint64_t charged_ns; // Of the looker's time.
    char *note_text;     // Once the fine clock has been refused.
};

struct checks checks_make(const struct metric_context *context);
void checks_free(struct checks *checks);

// For a thread whose activity has just been read. Does nothing while the budget or the looker is used up.
void checks_begin(struct checks *checks, struct subject *subject);

// Accepts a thread that has none under way.
void checks_end(struct checks *checks, struct subject *subject);

// Ends all checks and the looker's thread, which must not live on while the runner forks.
void checks_stop(struct checks *checks);

// Judges those whose looks are in, and adds any orders to the batch.
void checks_continue(struct checks *checks, struct batch *batch);

void checks_take_answer(struct checks *checks, struct subject *subject, const struct fine_answer *answer);
void checks_refill(struct checks *checks, uint64_t elapsed_ns);

#endif
