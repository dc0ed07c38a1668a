// Turns a run's events into its profile. One thread at a time.
#ifndef TICKPROF_RECORDER_RECORDER_H
#define TICKPROF_RECORDER_RECORDER_H

#include "sources/batch.h"
#include "sources/capabilities.h"
#include "store/write/writer.h"
#include "symbolize/pass.h"

struct recorder;

struct recorder_options {
    char *const *command;
    char *const *search_folders; // For debug files. Ended by NULL; or NULL.
    int64_t tick_ns, interval_ns, rank;
    uint64_t data_limit_bytes; // Zero for none.
    uint64_t start_ns;         // CLOCK_MONOTONIC, before the main process began.
    uint32_t run_id;           // From recorder_announce, or zero.
    uint64_t main_id;
    int main_pid;
    enum wire_verdict main_verdict;
    analysis_set analyses;
    bool starts_paused;
    struct capabilities capabilities;
};

// Commits the run's row alone, so that the profile is on disk and readable before the program starts. Returns
// the row's id, or zero.
uint32_t recorder_announce(struct writer *writer, const struct recorder_options *options,
                           struct error *error);

// The writer stays the caller's.
struct recorder *recorder_create(struct writer *writer, const struct recorder_options *options);
void recorder_free(struct recorder *recorder);

// Commits now and then. Returns false, once, with the reason, when collection should end. Keep feeding it.
bool recorder_take(struct recorder *recorder, struct batch *batch, struct error *reason);

// Whether a program has asked for the end of the collection.
bool recorder_is_asked_to_stop(const struct recorder *recorder);

// Says in the profile that it covers only the beginning of the program's life. `cause` follows a colon.
void recorder_note_early_end(struct recorder *recorder, uint64_t end_ns, const char *cause);

enum { RECORDER_STILL_RUNNING = -1 };

// Ends every process, settles the accounts and closes the run. False as for recorder_take.
bool recorder_finish(struct recorder *recorder, uint64_t end_ns, int main_wait_status, struct error *reason);

// After that, adds source lines and inlined calls. A failure leaves the profile as it was.
bool recorder_add_lines(struct recorder *recorder, const struct pass_options *options, struct error *reason);

#endif
