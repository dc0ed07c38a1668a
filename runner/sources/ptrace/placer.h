// Starts the visits that give a process the sampler, at its exec or while it runs, and posts their outcome.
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

// Traces a thread that is about to start a program. Where that fails it posts why, and returns false.
bool placer_await_exec(struct placer *placer, pid_t pid, pid_t tid, const struct wire_ticket *ticket,
                       bool is_spawn);

// Stops a thread of a running process, whose `tids` must allow the sampler's calls. Takes the errand and the
// survey.
void placer_visit(struct placer *placer, struct errand *errand, const pid_list *tids, struct survey *survey);

// Watches the program that the process runs now. Nothing more is tried for a settled one.
struct watched *placer_note_program(struct placer *placer, pid_t pid, uint64_t id, bool is_settled);

void placer_refuse(struct placer *placer, uint64_t id, const char *cause);
void placer_postpone(struct placer *placer, const struct suspect *suspect, uint64_t waited_ns);

#endif
