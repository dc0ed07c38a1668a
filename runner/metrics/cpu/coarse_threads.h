// Counts the threads that are sampled only at ticks, though they should have had a fine clock.
#ifndef TICKPROF_METRICS_CPU_COARSE_THREADS_H
#define TICKPROF_METRICS_CPU_COARSE_THREADS_H

#include "model/notes.h"
#include "sources/fine_events.h"

// A zeroed one is empty. It must last as long as the notes.
struct coarse_threads {
    char text[sizeof(struct error) + 128];
};

void coarse_threads_add(struct coarse_threads *threads, const struct fine_answer *answer,
                        struct notes *notes);

#endif
