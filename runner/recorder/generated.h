// Names a program's generated code, from its perf map, its jitdump file and ITT.
#ifndef TICKPROF_RECORDER_GENERATED_H
#define TICKPROF_RECORDER_GENERATED_H

#include "code/unwind/unwind.h"
#include "recorder/model.h"

// Whether the frame is in code that no ELF file describes.
bool generated_holds(const struct unwound_frame *frame);

// The location of such a frame. One that has no name yet gets it when the program gets round to writing it.
// Zero for an unnamed frame that has an image after all.
uint32_t generated_location(struct recorder *recorder, struct process *process,
                            const struct unwound_frame *frame, uint64_t time_ns, bool is_leaf);

// A program announces its jitdump file by mapping it as code. Any other path is ignored.
void generated_on_mapping(struct process *process, const char *path);

// Code that ITT's JIT API has announced.
void generated_on_code(struct recorder *recorder, struct process *process, const struct wire_jit_code *event);

// Call when the program has ended, or the run. Reads the last names.
void generated_finish(struct recorder *recorder, struct process *process);

#endif
