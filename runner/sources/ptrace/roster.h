// The processes and threads that have made themselves known, as the events tell. For the collector's thread.
#ifndef TICKPROF_SOURCES_PTRACE_ROSTER_H
#define TICKPROF_SOURCES_PTRACE_ROSTER_H

#include "base/map.h"
#include "sources/batch.h"

#include <sys/types.h>

struct member {
    uint64_t id;
    pid_t pid;     // The runner's; zero while unknown, as for most in another pid namespace.
    bool is_inner; // Its events have the ids of another pid namespace.
    bool has_begun, has_ended;
    bool is_placed;
    bool is_late;        // Its sampler came while it ran, so threads that slept then have no timer.
    bool wants_watching; // No hook in its parent will report its end.
    bool is_refused;
    bool is_in_exec;            // It has announced a program that has not begun.
    enum wire_verdict verdict;  // Of its latest program.
    uint64_t spawning_since_ns; // Zero unless it has announced a child, but not yet its pid.

    // For the scout.
    uint64_t heard_ns, sampled_ns, clock_base_ns, patience_ns;
};

// It starts zeroed.
struct roster {
    struct map by_id, by_pid;
    struct map threads; // From a tid to its process's id.
    VECTOR(pid_t) ended_threads;
    size_t threads_at_purge;
};

void roster_free(struct roster *roster);

// For the main process, which sends nothing if it has no sampler.
void roster_add(struct roster *roster, uint64_t id, pid_t pid, enum wire_verdict verdict);

// For a sorted batch. Those that have ended stay until roster_purge.
void roster_learn(struct roster *roster, const struct batch *batch);
void roster_purge(struct roster *roster);

struct member *roster_find(const struct roster *roster, pid_t pid);

// Of a process or a thread.
bool roster_knows(const struct roster *roster, pid_t id);

#endif
