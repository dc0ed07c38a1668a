// From the pid and tid that perf gives to the model's process and thread.
#ifndef TICKPROF_METRICS_COUNTERS_PLACES_H
#define TICKPROF_METRICS_COUNTERS_PLACES_H

#include "model/model.h"

// A zeroed one is empty. Each map is in two generations, so that a sweep forgets what is old.
struct places {
    struct map own_ids[2];       // In other pid namespaces, by the runner's id.
    struct map process_ids[2];   // Likewise.
    struct map ended_threads[2]; // By process id and tid.
};

void places_free(struct places *places);
void places_sweep(struct places *places);

// The live process that has that pid in the runner's namespace, or NULL. In another namespace, only one that
// /proc still shows is found.
struct process *places_find_process(struct places *places, const struct model *model, int pid);

// The id that its thread has in the model; zero where it is unknown, or the thread has ended there.
int places_find_tid(struct places *places, const struct process *process, int pid, int tid);

void places_on_thread_end(struct places *places, const struct thread *thread);

#endif
