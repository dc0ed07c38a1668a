// From an address in a sampled program to the object that holds it.
#ifndef TICKPROF_METRICS_DATA_OWNERS_H
#define TICKPROF_METRICS_DATA_OWNERS_H

#include "arch/access.h"
#include "metrics/data/objects.h"
#include "metrics/data/regions.h"
#include "metrics/ops.h"

// In a program's slot.
struct program_data {
    struct regions regions;
    struct map pointers; // See live_memory_read_steady.
};

// In a thread's slot.
struct thread_data {
    uint64_t stack_start, stack_end; // Where its frames were at its last sample.
    bool has_sought_pointer;
    uint64_t pointer; // Its thread pointer; or zero.
};

// One sample, which has registers.
struct sample_scene {
    const struct metric_context *context;
    const struct arriving_sample *arriving;
    const uint64_t *registers;
    const struct mapping *code; // That it is in.
    struct program_data *program;
    struct thread_data *thread;
    int pid;
};

// Call it before the others.
void owners_note_stack(const struct sample_scene *scene);

// False where nothing is known to be there. The texts last until the next call.
bool owners_find(const struct sample_scene *scene, struct access_guess guess, struct sighting *sighting);

// The same for an offset from the thread pointer.
struct sighting owners_find_thread_local(const struct sample_scene *scene, uint64_t offset);

// Whether the process's memory there can be read without a stall, and is likely to be as at the sample.
bool owners_is_lasting(const struct sample_scene *scene, uint64_t address);

#endif
