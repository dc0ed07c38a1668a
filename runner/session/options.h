// What a session is asked to do, and what comes of it.
#ifndef TICKPROF_SESSION_OPTIONS_H
#define TICKPROF_SESSION_OPTIONS_H

#include "domain/analysis.h"
#include "domain/counter.h"

#include <stdint.h>

// The automatic choice is the preload for each program that can take it, and the placed sampler for the rest.
enum sampler_choice { SAMPLER_AUTOMATIC, SAMPLER_PRELOAD, SAMPLER_PTRACE };

struct session_result {
    int exec_errno;   // Where the run failed because the program could not be executed.
    int wait_status;  // Of the main process; zero after attaching. Of several runs, a signal's or else the
                      // first failure.
    int run_count;    // Of those that were made.
    bool interrupted; // By Ctrl-C on the terminal.
};

struct session_profile {
    char *path;
    bool is_elsewhere; // The name that it was begun under does not lead to it.
};

struct session_options {
    char *const *command; // To start; or NULL.
    int target_pid;       // To attach to; or zero. With neither, the run has no main process.
    bool is_system;       // The run is about all processes, whichever is the main one.
    const char *cgroup;   // Narrows that to a cgroup, as the user has named it; or NULL.
    int run_count;        // How often to start the command, one run after the other. Zero counts as 1.
    enum sampler_choice sampler;
    analysis_set analyses;
    bool has_memory_interval;     // Else it is automatic.
    uint64_t memory_interval;     // The mean of the bytes between kept blocks; zero keeps all.
    struct counter_list counters; // Of --event.
    bool starts_paused;
    int64_t resume_after_ns, duration_ns; // From the start; zero for never.
    const char *output;                   // NULL for the next default name.
    bool is_default_output;               // It is a default name, so a later one will do.
    int64_t rank;                         // In an MPI job, or -1.
    bool replace;
    int64_t interval_ns; // Whole ticks, or less than one.
    bool follow_children, wait_for_all, supports_runtimes, supports_itt;
    char *const *excluded;       // Globs, ended by NULL.
    char *const *search_folders; // For debug files; ended by NULL.
    uint64_t data_limit_bytes;   // Zero for none.

    // Hears of trouble that the program outlives. Called from another thread too, but never twice at once.
    void (*on_trouble)(const char *message);
    void (*on_notice)(const char *message);    // May be NULL.
    void (*on_progress)(const char *activity); // As in pass.h.

    // Called last, unless the profile is lost, while no other tickprof can replace it.
    void (*on_profile)(void *context, const struct session_profile *profile,
                       const struct session_result *result);
    void *context;
};

#endif
