// Routes a run's events through the model, the resolver and the metrics into a sink. One thread at a time.
#ifndef TICKPROF_RECORDER_RECORDER_H
#define TICKPROF_RECORDER_RECORDER_H

#include "metrics/ops.h"
#include "os/usage/usage.h"

struct recorder;

struct recorder_options {
    char *const *command;
    char *const *search_folders; // For debug files. Ended by NULL; or NULL.
    int64_t tick_ns, interval_ns, rank;
    uint64_t start_ns; // CLOCK_MONOTONIC, before the main process began.
    uint64_t main_id;  // Zero for a run without a main process.
    int main_pid;
    enum wire_verdict main_verdict;
    analysis_set analyses;
    bool starts_paused;
    struct capabilities capabilities;

    // Each is borrowed, and may be NULL.
    struct usage *usage;                     // Polled for the figures.
    const struct metric_ops *const *metrics; // In place of built_in_metrics.
    const struct process_probe *probe;       // In place of the kernel.
};

// Puts only the run, so that there is something to save before the program starts.
void recorder_announce(struct sink *sink, const struct recorder_options *options);

// Borrows the sink, until recorder_set_sink or the end of recorder_free.
struct recorder *recorder_create(struct sink *sink, const struct recorder_options *options);
void recorder_free(struct recorder *recorder);

// After the run's end: begins another with the same metrics, into the same sink. Files are not read again.
void recorder_repeat(struct recorder *recorder, const struct recorder_options *options);

// Goes on into a fresh sink, which first gets the run and its live processes. End a period before, so that
// each sink's accounts are whole.
void recorder_set_sink(struct recorder *recorder, struct sink *sink);

// Leaves in the batch what goes back to the source.
void recorder_take(struct recorder *recorder, struct batch *batch);

// Puts what only adds up in between: the time, notes and totals. Call it before the sink's data are saved.
void recorder_flush(struct recorder *recorder);

// From now on only the process tree and its accounts are kept up.
void recorder_stop_sampling(struct recorder *recorder);

// Whether a program has asked for the end of the collection.
bool recorder_is_asked_to_stop(const struct recorder *recorder);

// Settles the accounts up to the last batch, while the processes run on, and flushes.
void recorder_end_period(struct recorder *recorder);

enum { RECORDER_STILL_RUNNING = -1 };

// The same for the last period, with which every process ends.
void recorder_finish(struct recorder *recorder, uint64_t end_ns, int main_wait_status);

// After either: puts the period's figures. That reads the program's files, so save the period's data first.
void recorder_review_period(struct recorder *recorder);

// For a run whose events were no longer taken: puts only its length and the end of its main process.
void recorder_abandon(struct recorder *recorder, uint64_t end_ns, int main_wait_status);

// It has the symbols of the catalog's images.
struct symbolizer *recorder_symbolizer(const struct recorder *recorder);

#endif
