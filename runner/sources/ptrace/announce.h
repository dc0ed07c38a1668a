// The events that the runner posts for a placed program, which the preload would send by itself.
#ifndef TICKPROF_SOURCES_PTRACE_ANNOUNCE_H
#define TICKPROF_SOURCES_PTRACE_ANNOUNCE_H

#include "sources/collector.h"
#include "sources/ptrace/survey.h"

struct newcomer {
    pid_t pid;
    uint64_t id, parent_id;
    enum { NEWCOMER_AT_EXEC, NEWCOMER_FOUND, NEWCOMER_OLDER } kind;
};

// Whether the program that the process runs matches one of the globs, which end with NULL.
bool announce_is_excluded(pid_t pid, char *const *globs);

void announce_program(struct collector *collector, const struct newcomer *newcomer,
                      enum wire_verdict verdict);

// For a process whose own events have the pids of another namespace.
void announce_location(struct collector *collector, uint64_t id, pid_t pid);

// The cause follows "it".
void announce_refusal(struct collector *collector, uint64_t id, const char *cause);

// The sampler's own code, and with `has_all` the rest too.
void announce_code(struct collector *collector, uint64_t id, const struct survey *survey,
                   const struct sampler *sampler, bool has_all);

#endif
