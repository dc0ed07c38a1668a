// Steers a collection from outside the program: by the clock, and by `tickprof control`. It serves the
// runner's own user alone, on two sockets: one is named after the profile's inode, and one after its path,
// for when the command has deleted the file.
#ifndef TICKPROF_SESSION_CONTROL_H
#define TICKPROF_SESSION_CONTROL_H

#include "sources/collector.h"

enum { CONTROL_STATUS = WIRE_ORDER_COUNT }; // Besides the orders of wire/records.h.

struct control_answer {
    enum collector_state state; // After the order.
    int32_t main_pid;
    int64_t elapsed_ns;
};

enum control_outcome {
    CONTROL_ANSWERED,
    CONTROL_ABSENT, // Nothing records to that profile, within this host and network namespace.
    CONTROL_SILENT,
    CONTROL_REFUSED,
};

// The caller's side. `name` is a mark's. All but an answer set `error`.
enum control_outcome control_call(const char *profile_path, uint32_t order, const char *name,
                                  struct control_answer *answer, struct error *error);

struct control_options {
    struct collector *collector;
    int profile_descriptor;
    const char *profile_path;
    int64_t resume_after_ns, duration_ns; // Zero for never.
};

struct control;

// For the thread that writes the profile: it may be in another file now; or it is finished, and callers are
// to find no recording.
void control_follow(struct control *control, int profile_descriptor);
void control_retire(struct control *control);

// The rest is for the main thread. Create it before the profile has its name, so that whoever sees that can
// call.
struct control *control_create(const struct control_options *options);
void control_free(struct control *control);
void control_start(struct control *control, pid_t main_pid, uint64_t start_ns);

// Readable when control_poll has a caller to serve. May be -1.
int control_descriptor(const struct control *control);

// Does what is due, and returns the time of the next call.
uint64_t control_poll(struct control *control, bool has_caller);

// Why the collection should end, as words that follow a colon; or NULL.
const char *control_reason_to_stop(const struct control *control);

#endif
