// Finds what no hook has reported: processes and threads that were made past them, and execs. It rides on the
// collector's rounds, so a tree with none of these costs no wake-up, and a round a few system calls:
//   - each id that the kernel has given out since the last round, and that no event has, is looked at;
//   - a process that sends no samples, or has threads from before its sampler, has its CPU clock read.
#ifndef TICKPROF_SOURCES_PTRACE_SCOUT_H
#define TICKPROF_SOURCES_PTRACE_SCOUT_H

#include "sources/batch.h"
#include "sources/source.h"
#include "wire/pool.h"

#include <sys/types.h>

// A process that the tracer should look at. With an id, its pid is only what the events say: see kin.h.
struct suspect {
    pid_t pid;
    pid_t tid;              // A thread of it that has not been heard of; or zero.
    uint64_t id, parent_id; // The first is zero if the process has not been heard of either.
    enum wire_verdict verdict;
    bool is_refused;
    bool is_silent;           // It uses CPU time, and sends no samples.
    bool needs_only_watching; // For its end.
};

typedef VECTOR(struct suspect) suspect_list;

struct scout;

// Borrows the first two.
struct scout *scout_create(const struct wire_settings *settings, const struct source_request *request,
                           enum wire_verdict main_verdict);
void scout_free(struct scout *scout);

// For the collector's thread, with each sorted batch. True where the next round should come soon.
bool scout_review(struct scout *scout, const struct batch *batch);

// Any thread. The descriptor is readable while there are suspects to take.
int scout_descriptor(const struct scout *scout);
void scout_take_suspects(struct scout *scout, suspect_list *suspects);

#endif
