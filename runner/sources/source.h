// A source of events: one way to sample programs. Each is a folder here that defines a `NAME_source`, and a
// line in sources/list.h. The session and the collector know it only through this table.
#ifndef TICKPROF_SOURCES_SOURCE_H
#define TICKPROF_SOURCES_SOURCE_H

#include "base/error.h"
#include "domain/analysis.h"
#include "sources/batch.h"
#include "sources/capabilities.h"

#include <sys/types.h>

// What a run asks of its sources. It outlives them.
struct source_request {
    enum main_process main_process;
    char *const *command; // For MAIN_CHILD.
    pid_t main_pid;       // A MAIN_CHILD has it before any thread starts.
    uint64_t main_id;     // The main process's id in events: odd, or zero for MAIN_NONE.
    bool is_system;       // All processes are sampled, and not the main one's tree.
    const char *cgroup;   // Narrows that to a cgroup, as the user has named it; or NULL.
    int64_t tick_ns, interval_ns;
    analysis_set analyses;
    bool has_memory_interval;            // Else it is automatic.
    uint64_t memory_interval;            // In bytes.
    const struct counter_list *counters; // Of --event; or NULL.
    enum wire_placing placing;
    bool follows_children, supports_runtimes, supports_itt;
    char *const *excluded; // Globs, ended by NULL.
};

#define DRAIN_ALL UINT64_MAX // The `now_ns` of the last round, after which the collector's thread ends.

struct drain_limits {
    uint64_t now_ns; // Later events wait one round, since their causes may have been missed.
    bool drop_samples, drop_events;
    bool is_behind;          // The recorder is, so senders that can should slow down.
    size_t max_pinned_files; // For the whole batch.
};

// The first member of each source's own struct.
struct event_source {
    const struct source_type *type;
    struct capabilities capabilities;
    enum wire_verdict main_verdict; // Whether the main program can take the preload, or why not.
    bool holds_main;                // It needs the two calls around the main program's exec.
    bool adopts_main;               // It needs the call of `adopt`.
    char *leftover_path;            // A file to remove if the runner is killed; or NULL.
};

struct collector;

// Only `name`, `suits`, `create` and `free` are required. A source gives its events by posting them to the
// collector, or through `drain`, or both.
struct source_type {
    const char *name;
    bool is_addition; // It joins whichever other source a run has.

    // Choosing, in the order of the calls. No thread has started yet.

    // Whether it is meant for such a run.
    bool (*suits)(const struct source_request *request);
    // Whether the machine lets it. `cause` follows a colon, and names the way out.
    bool (*is_allowed)(const struct source_request *request, struct error *cause);
    // Takes nothing that a forked child must not have.
    struct event_source *(*create)(const struct source_request *request, struct error *error);
    void (*free)(struct event_source *source);

    // Starting. Still no thread has started.

    bool (*open)(struct event_source *source, struct collector *collector, struct error *error);
    // Returns the environment to start the command in: `base`, or one that the source owns.
    char *const *(*environment)(struct event_source *source, char *const *base);
    // With `adopts_main`: the child waits for this before its exec, and makes none after a failure. It may be
    // called again, for a child that takes the first one's place.
    bool (*adopt)(struct event_source *source, pid_t pid, struct error *error);
    // With `holds_main`: the child waits for the first before its exec, and the second is called until that
    // has been made.
    void (*before_exec)(struct event_source *source, pid_t pid);
    void (*during_exec)(struct event_source *source);
    // For MAIN_FOREIGN. The cause follows a colon.
    bool (*attach)(struct event_source *source, struct error *cause);
    // The run has begun at that time, and its command, if any, starts next.
    void (*start)(struct event_source *source, uint64_t start_ns);

    // The supervisor's calls, on the main thread.

    // Readable when `poll` has work. It does not change during the run, and may be -1.
    int (*descriptor)(const struct event_source *source);
    // Does what is due. Returns the time of the next call, or UINT64_MAX.
    uint64_t (*poll)(struct event_source *source, bool is_readable);
    // Sees each report of wait first. True where it was the source's own affair.
    bool (*on_wait)(struct event_source *source, pid_t pid, int wait_status);
    // For MAIN_FOREIGN: whether that process has ended.
    bool (*has_lost_main)(const struct event_source *source);
    // The runner is about to stop or to end: no thread may be left waiting for it.
    void (*release_threads)(struct event_source *source);
    // The collection ends: post the last events, and take no more samples. It may be called again.
    void (*finish)(struct event_source *source);
    // The run is over, and `poll` is not called again: no process may be left waiting for an answer.
    void (*close)(struct event_source *source);

    // The collector's calls. These three come from any thread, one at a time, and must not call it back.

    // Sets `is_paused` if a process has paused or resumed the collection since the last of these two calls.
    void (*read_pause)(struct event_source *source, bool *is_paused);
    // Without `overrides`, a switch that a process has made meanwhile stands.
    void (*set_paused)(struct event_source *source, bool is_paused, bool overrides);
    // Tells the processes to stop sending, for good.
    void (*detach)(struct event_source *source);

    // On the collector's thread, which must never block. Adds the waiting events to the batch, in any order.
    // Returns how full its fullest buffer was, from 0 to 1.
    double (*drain)(struct event_source *source, const struct drain_limits *limits, struct batch *batch);
    // Then, with the batch sorted. True where the next round should come soon.
    bool (*review)(struct event_source *source, const struct batch *batch);
    // On the recorder's thread, for each batch that is finished.
    void (*take_answers)(struct event_source *source, const struct batch *batch);
};

// The sources of one run. The first reports the process tree and names the run; others may add metrics.
typedef VECTOR(struct event_source *) source_set;

// Loops over those of the set that have that function.
#define SOURCES_WITH(function, source, set)                                                                  \
    for (size_t index_ = 0; index_ < (set)->count; index_++)                                                 \
        for (struct event_source * (source) = (set)->items[index_]; (source) && (source)->type->function;    \
             (source) = NULL)

#endif
