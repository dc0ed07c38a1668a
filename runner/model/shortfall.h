// CPU time that a clock shows beyond the samples, with when it was spent. It is held back for a while, since
// a late sample may make up for it, or a later reading tell whose it is.
#ifndef TICKPROF_MODEL_SHORTFALL_H
#define TICKPROF_MODEL_SHORTFALL_H

#include "base/vector.h"
#include "model/pauses.h"

// Why time has no samples. unsampled_note.c has the words for each.
enum unsampled_cause {
    CAUSE_UNKNOWN, // So far.

    // With these no sample can come, so none of the time is chance.
    CAUSE_PROGRAM,
    CAUSE_STOPPED,
    CAUSE_DROPPED,
    CAUSE_NO_TIMER,
    CAUSE_OWN_SIGPROF,
    CAUSE_SECCOMP,
    CAUSE_USER_CHANGED,
    CAUSE_MEMORY_LIMIT,
    CAUSE_BLOCKED,
    CAUSE_IGNORED,
    CAUSE_LATE_SAMPLER,
    CAUSE_HIDDEN_THREADS,
    CAUSE_HIDDEN_CHILDREN,
    CAUSE_IO_WORKER,
    CAUSE_DYING, // Of a signal, so no exit was reported. That time is teardown.

    CAUSE_FIRST_UNCERTAIN,
    CAUSE_SHORT_THREAD = CAUSE_FIRST_UNCERTAIN,
    CAUSE_SHORT_PROGRAM,
    CAUSE_AFTER_LAST_SAMPLE,
    CAUSE_THREAD_EXITS,
    CAUSE_BETWEEN_TICKS,
    CAUSE_KERNEL_BETWEEN_TICKS,
    CAUSE_PACED,
    CAUSE_TRACER,
    CAUSE_SIGNAL_LOST,
    CAUSE_COUNT
};

static inline bool cause_is_certain(enum unsampled_cause cause) {
    return cause != CAUSE_UNKNOWN && cause < CAUSE_FIRST_UNCERTAIN;
}

// The time lies evenly between the start and the end.
struct stretch {
    uint64_t start_ns, end_ns, cpu_ns;
    double paused_share;
    enum unsampled_cause cause;
};

// A zeroed one is empty.
struct shortfall {
    VECTOR(struct stretch) stretches; // The oldest first, and at most SHORTFALL_MAX_STRETCHES.
    uint64_t cpu_ns;
};

enum { SHORTFALL_MAX_STRETCHES = 64 };

void shortfall_free(struct shortfall *shortfall);

// Neighbours that are alike become one. So do the two that are most alike, if there is no room.
void shortfall_add(struct shortfall *shortfall, struct stretch stretch);

// The same, and works out the paused share. `earlier` is from the stretch's start or before.
void shortfall_add_across_pauses(struct shortfall *shortfall, struct stretch stretch,
                                 const struct pauses *pauses, struct pause_reading earlier);

// After a reading at `now_ns`. Where work has just begun or ended between two readings, it is taken to have
// had the pace of the stretch beside it, so that it does not reach into a sleep.
void shortfall_sharpen(struct shortfall *shortfall, uint64_t now_ns);

// Of the stretches that end after `since_ns`.
uint64_t shortfall_since_ns(const struct shortfall *shortfall, uint64_t since_ns);

// Takes up to `cpu_ns` off those, the newest first. Returns how much that was.
uint64_t shortfall_cancel(struct shortfall *shortfall, uint64_t cpu_ns, uint64_t since_ns);

// The same, and gives it to one thread: no more than it can have used from `since_ns` on, give or take
// `slack_ns`. Stretches without a cause get this one.
struct shortfall_claim {
    uint64_t cpu_ns, since_ns, slack_ns;
    enum unsampled_cause cause;
};

uint64_t shortfall_move(struct shortfall *from, struct shortfall *to, struct shortfall_claim claim);

// There must be one.
struct stretch shortfall_take_oldest(struct shortfall *shortfall);

#endif
