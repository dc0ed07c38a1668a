// What is known of a run so far: the tree of its live processes, and its accounts of CPU time. Events change
// it (events.h), and it tells an observer. Events can be lost or forged, so it copes with any order.
#ifndef TICKPROF_MODEL_MODEL_H
#define TICKPROF_MODEL_MODEL_H

#include "model/notes.h"
#include "model/objects.h"
#include "model/probe.h"
#include "model/run.h"
#include "model/suspects.h"
#include "model/unsampled_note.h"
#include "sources/capabilities.h"

// CPU time that a clock shows and no sample does.
struct labelled_time {
    const struct thread *thread;
    const char *label; // One of the LABEL_ constants.
    enum cpu_mode mode;
    uint64_t cpu_ns;
    uint64_t start_ns, end_ns; // It lies evenly between these.
};

// None of these may be NULL.
struct model_observer {
    void *context;

    // An object is new, or has changed.
    void (*on_process)(void *context, const struct process *process);
    void (*on_program)(void *context, const struct program *program);
    void (*on_thread)(void *context, const struct thread *thread);

    // The thread is about to lose the name that it has had until then.
    void (*on_former_name)(void *context, const struct thread *thread, uint64_t until_ns);

    void (*on_label)(void *context, const struct labelled_time *time);

    // A pause has ended just now.
    void (*on_pause)(void *context, uint64_t start_ns);

    void (*on_fork)(void *context, struct program *parent, struct program *child);

    // The steps of an end, in their order.
    // 1. The last chance to bring in the program's samples. It can come more than once.
    void (*on_last_samples)(void *context, struct program *program);
    // 2. Only at the end of a process or of the run, while all threads are still there.
    void (*on_process_end)(void *context, struct program *program, uint64_t end_ns);
    // 3. For each thread. Empty its slots. The time is zero for one that runs on.
    void (*on_thread_end)(void *context, struct thread *thread, uint64_t end_ns);
    // 4. Empty its slots.
    void (*on_program_end)(void *context, struct program *program);
    // 5. The address of this process, program or thread may be used again.
    void (*on_free)(void *context, const void *object);
};

// See leftovers.h. One of the two is empty.
struct leftovers {
    VECTOR(struct leftover {
        struct thread *thread;
        struct stretch stretch;
    })
    shortfalls; // The oldest first.
    uint64_t surplus_ns;
};

// See accounts.h.
struct run_account {
    uint64_t booked_ns;        // The sum over all processes.
    bool is_lower_bound;       // In this period, as is the next.
    uint64_t first_samples_ns; // The sum of the threads' first samples.
    uint64_t closed_ns;        // The CPU time of earlier periods...
    uint64_t closed_until_ns;  // ...and the end of the last.
    struct leftovers leftovers;
    struct unsampled_note unsampled;
    enum unsampled_cause last_finding; // On any thread...
    uint64_t last_finding_key;         // ...and the hash of its program's name.
};

// See clock_readings.h.
struct clock_reading {
    uint64_t process_id, read_ns, cpu_ns, children_cpu_ns;
    bool has_children;
    thread_reading_list threads;
};

struct clock_readings {
    VECTOR(struct clock_reading) readings; // The oldest first.
    uint64_t next_poll_ns, files_spent_until_ns;
};

// See titles.h.
struct title_reading {
    uint64_t process_id, exec_count, read_ns, weight_ns;
    char *text;
};

// Its owner sets the first two groups. The rest starts zeroed, and tree_free releases it.
struct model {
    const struct run *run;
    struct capabilities source;
    struct model_observer observer;
    struct process_probe probe;
    size_t slot_count; // Of each program and thread.

    uint64_t now_ns;       // The time of the event at hand.
    bool takes_no_samples; // Any more, so CPU time goes missing for a known cause.

    struct map processes, processes_by_pid;
    uint64_t last_serial;
    struct process *main; // Stays after its end. NULL in a run without one.
    struct pauses pauses;
    struct run_account account;
    struct notes notes;
    struct suspects suspects;
    VECTOR(struct title_reading) title_readings; // The oldest first.
    struct clock_readings clocks;
    uint64_t dropped_until_ns; // Zero if no sample was ever dropped.
    bool knows_run_queue;
    uint64_t run_queue_ns; // How long all threads have waited for a CPU.
};

static inline struct process *model_find(const struct model *model, uint64_t id) {
    return map_get_pointer(&model->processes, MAP_KEY(id, 0));
}

typedef VECTOR(struct process *) process_list;

// The live processes, each after its parent. Free the vector.
process_list model_list_processes(const struct model *model);

// At `now_ns`. Does nothing if that is the state already.
void model_set_paused(struct model *model, bool is_paused);

// Each drops one reference, and accepts NULL.
void model_release_process(struct model *model, struct process *process);
void model_release_program(struct model *model, struct program *program);
void model_release_thread(struct model *model, struct thread *thread);

#endif
