// The interface through which everything leaves the recorder. An implementation embeds this struct and fills
// in every function. store/sink/ has the one that writes a profile.
//
// An object is known by its address, until `forget` names it. A `put` of a known object says that it has
// changed. A sink can be attached in mid-run, so an item may refer to an object that it has never been given.
#ifndef TICKPROF_SINK_SINK_H
#define TICKPROF_SINK_SINK_H

#include "code/catalog/catalog.h"
#include "domain/figure_names.h"
#include "model/notes.h"
#include "model/run.h"
#include "sink/items.h"

struct sink {
    // The first call. It may come again, before any other; and after a run's end, to begin the next. The run
    // lasts only for the call; the catalog, which explains all handles, lasts for all later calls, and is
    // NULL if none will follow.
    void (*put_run)(struct sink *sink, const struct run *run, struct catalog *catalog);

    void (*put_process)(struct sink *sink, const struct process *process);
    void (*put_program)(struct sink *sink, const struct program *program);
    void (*put_thread)(struct sink *sink, const struct thread *thread);
    void (*put_thread_states)(struct sink *sink, const struct thread *thread,
                              const struct thread_states *states);
    // The thread has had its present name until then, and a put_thread with the next one follows.
    void (*put_former_name)(struct sink *sink, const struct thread *thread, uint64_t until_ns);
    void (*put_task)(struct sink *sink, const struct task *task);
    void (*put_lock)(struct sink *sink, const struct lock *lock);
    void (*put_data_object)(struct sink *sink, const struct data_object *object); // Only when it has grown.
    void (*put_location)(struct sink *sink, location_handle location); // Only when it is described anew.
    void (*forget)(struct sink *sink, const void *object);

    void (*put_sample)(struct sink *sink, const struct sample *sample);
    void (*drop_sample)(struct sink *sink, const void *provisional_key);
    // Removes those that it holds, unless they are very old, and returns the sum of their values.
    int64_t (*take_back_samples)(struct sink *sink, const struct sample_span *span);
    void (*put_span)(struct sink *sink, const struct span *span);
    void (*put_crash)(struct sink *sink, const struct crash *crash);

    // Each replaces an earlier one of its name.
    void (*put_figure)(struct sink *sink, enum figure figure, struct measure measure);
    void (*put_note)(struct sink *sink, const struct note *note);

    // The run has lasted until then.
    void (*put_time)(struct sink *sink, uint64_t now_ns);

    // All of the period's samples have been put. A put_time follows.
    void (*end_period)(struct sink *sink, const struct period *period);
};

#endif
