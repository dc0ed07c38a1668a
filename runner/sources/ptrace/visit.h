// The steps by which one traced thread brings the placed sampler into its process, or an order to it, and is
// let go. Each step follows a stop that wait has reported.
#ifndef TICKPROF_SOURCES_PTRACE_VISIT_H
#define TICKPROF_SOURCES_PTRACE_VISIT_H

#include "sources/ptrace/hold.h"
#include "sources/ptrace/resident.h"
#include "sources/ptrace/sites.h"

struct errand {
    pid_t pid, tid;
    struct briefing briefing; // Its order, ticket, tids and `is_beside_preload`. The visit owns the tids.
    uint64_t former_run_id;   // Of the sampler that the survey has found; or zero.
    bool is_at_exec;
    bool reads_filters; // See filters.h.
    bool is_for_thread; // The process is sampled already, but for these threads.
};

// Any function may be NULL. A cause follows "it".
struct visit_context {
    const struct sampler *sampler;
    struct site_cache sites;
    bool ticks_interrupt_calls;

    void *owner;
    bool (*on_exec)(void *owner, const struct errand *errand); // False lets the new program go as it is.
    void (*on_start)(void *owner, const struct errand *errand, const struct survey *survey); // Just before.
    void (*on_failure)(void *owner, const struct errand *errand, const char *cause); // NULL: try again.
    int (*pool_of)(void *owner, uid_t user);                                         // A descriptor, or -1.
};

enum visit_stage {
    VISIT_AWAITS_STOP,
    VISIT_AWAITS_SPAWN, // Of the thread that will exec.
    VISIT_IS_UNBORN,    // That thread, before its first stop...
    VISIT_IS_UNCLAIMED, // ...or in it, before its parent has reported it.
    VISIT_AWAITS_EXEC,
    VISIT_IN_EXEC,
    VISIT_IN_WRONG_EXEC, // See privilege.h.
    VISIT_IN_LOADER,
    VISIT_BEFORE_CALL,
    VISIT_IN_CALL,
    VISIT_IS_ESCORTED, // It runs in the sampler, and still stops at each system call.
    VISIT_IS_OVER,
};

struct visit {
    struct errand errand;
    enum visit_stage stage;
    uint64_t deadline_ns;
    bool is_called_off; // The exec that it awaits has failed.
    bool is_own_child;  // Of the runner, which must hear of its end.

    // Of the steps.
    struct survey survey;
    struct hold hold;
    uint64_t padding;
    enum { CALL_NOTHING, CALL_MAP_CODE, CALL_MAP_DATA, CALL_UNMAP } call;
    bool was_stopped, awaits_pool;
    struct error cause;
};

// Does what can be done before the stop, from `visit->survey`. False, with the cause, if the visit cannot
// work.
bool visit_prepare(struct visit *visit, struct visit_context *context);

// The thread runs again afterwards. visits.c deals with the stops of a spawn.
void visit_on_stop(struct visit *visit, struct visit_context *context, int wait_status);

void visit_free(struct visit *visit);

#endif
