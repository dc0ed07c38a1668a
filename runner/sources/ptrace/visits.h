// The threads that are traced just now, each for one visit. All calls are for one thread of the runner, which
// must hand over whatever wait reports.
#ifndef TICKPROF_SOURCES_PTRACE_VISITS_H
#define TICKPROF_SOURCES_PTRACE_VISITS_H

#include "sources/ptrace/visit.h"

// Zero it, and fill in the context.
struct visits {
    struct visit_context context;
    VECTOR(struct visit *) under_way;
};

void visits_free(struct visits *visits);

// Stops a running thread. Takes the errand's tids and the survey. A failure goes to the context.
void visits_stop(struct visits *visits, const struct errand *errand, struct survey *survey);

// Traces a thread that is about to exec, or to spawn a child that will. False with errno.
bool visits_await_exec(struct visits *visits, const struct errand *errand, bool is_spawn);
void visits_call_off(struct visits *visits, pid_t tid);

// True where that report was the visits' own affair.
bool visits_on_wait(struct visits *visits, pid_t tid, int wait_status);

bool visits_concern(const struct visits *visits, pid_t pid);

// Now and then: forgets threads that have gone without a report, as one does when another execs.
void visits_sweep(struct visits *visits);

// Takes the stops that are waiting, for a caller that is not waiting for any child.
void visits_take_stops(struct visits *visits);

// The same until none is under way, at most that long. One that is left is in a wait that nothing interrupts,
// and is let go later, or by the runner's exit.
void visits_settle(struct visits *visits, int64_t limit_ns);

// Sleeps until a child or a traced thread has something to report, at most that long. SIGCHLD must be
// blocked. This takes it, so raise it at the end for whoever else waits; visits_settle does.
void visits_sleep(int64_t limit_ns);

#endif
