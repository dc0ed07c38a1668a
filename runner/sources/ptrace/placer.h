// Decides what a process needs of the placed sampler, sees to that, and posts the outcome.
#ifndef TICKPROF_SOURCES_PTRACE_PLACER_H
#define TICKPROF_SOURCES_PTRACE_PLACER_H

#include "sources/ptrace/announce.h"
#include "sources/ptrace/scout.h"
#include "sources/ptrace/tracer.h"
#include "sources/ptrace/visits.h"
#include "sources/ptrace/watch.h"

struct placer {
    struct tracer_options options;
    struct sampler *sampler; // Loaded at the first need.
    struct visits visits;
    struct watch watch;
    uint64_t last_id;
    bool is_finished;
    VECTOR(struct postponed {
        struct suspect suspect;
        uint64_t since_ns;
    })
    postponed;                 // To be examined again shortly.
    struct error main_refusal; // Empty unless the main process could not be given the sampler.
};

// The placer must stay at its address.
void placer_start(struct placer *placer, const struct tracer_options *options);
void placer_free(struct placer *placer);

bool placer_load_sampler(struct placer *placer, struct error *error);

// After EPERM. The cause follows "it".
void placer_explain_refusal(const struct placer *placer, pid_t tid, struct error *cause);

// Traces a thread that is about to start a program. Where that fails it posts why, and returns false.
bool placer_await_exec(struct placer *placer, pid_t pid, pid_t tid, const struct wire_ticket *ticket,
                       bool is_spawn);

// For a process that was there before the run. Returns its id.
uint64_t placer_add_older(struct placer *placer, pid_t pid, uint64_t id, uint64_t parent_id);

void placer_examine(struct placer *placer, const struct suspect *suspect);
void placer_examine_postponed(struct placer *placer);

#endif
