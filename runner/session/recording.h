// The profile's side of a session: from the claim of its name, through the batches of events, to the closed
// file. One thread at a time.
#ifndef TICKPROF_SESSION_RECORDING_H
#define TICKPROF_SESSION_RECORDING_H

#include "os/usage/usage.h"
#include "recorder/recorder.h"
#include "session/options.h"

struct recording;

// Claims the profile's name. Borrows the options.
struct recording *recording_create(const struct session_options *options, struct error *error);

// For a run that never started. Brings back a file that the profile has replaced. Accepts NULL.
void recording_discard(struct recording *recording);

// Puts a readable profile on disk before the program starts.
bool recording_announce(struct recording *recording, const struct recorder_options *run, struct error *error);

// Begins the first run, or the next. Borrows `usage` until its end.
void recording_begin(struct recording *recording, const struct recorder_options *run, struct usage *usage);

// These two change when the command deletes or moves the profile. The descriptor is only for fstat.
const char *recording_path(const struct recording *recording);
int recording_descriptor(const struct recording *recording);

// False, once, with the reason, when collection should end. Keep feeding it.
bool recording_take(struct recording *recording, struct batch *batch, struct error *reason);

// Whether a program has asked for the end of the collection.
bool recording_is_asked_to_stop(const struct recording *recording);

// Closes the profile while the program runs on. `cause` follows a colon.
void recording_stop_early(struct recording *recording, uint64_t end_ns, const char *cause);

// Any thread. The program has ended, so from now on signals and the terminal are the runner's.
void recording_note_program_end(void);

// Ends the run, unless that has been stopped early. Returns whether the profile can take another.
bool recording_end_run(struct recording *recording, uint64_t end_ns, int wait_status);

// Closes the profile, or makes sure that one closed early is still there. Then calls `on_profile`, and frees
// the recording.
void recording_finish(struct recording *recording, const struct session_result *result);

#endif
