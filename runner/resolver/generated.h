// Names a program's generated code, from its perf map, its jitdump file and ITT.
#ifndef TICKPROF_RESOLVER_GENERATED_H
#define TICKPROF_RESOLVER_GENERATED_H

#include "resolver/state.h"

// Whether the frame is in code that no ELF file describes.
bool generated_holds(const struct unwound_frame *frame);

// The location of such a frame. One that has no name yet gets it when the program gets round to writing it.
// Zero for an unnamed frame that has an image after all.
location_handle generated_location(struct resolver *resolver, struct program_code *program,
                                   const struct unwound_frame *frame, uint64_t time_ns, bool is_leaf);

// Marks a stack as whole if it ends in the code that its runtime puts at the bottom, and drops that frame.
void generated_find_root(struct resolver *resolver, struct program_code *program, struct merged_stack *stack,
                         uint64_t time_ns);

// A program announces its jitdump file by mapping it as code. Any other path is ignored.
void generated_on_mapping(struct program_code *program, const char *path);

// An EVENT_JIT_CODE.
void generated_on_code(struct resolver *resolver, struct program_code *program, const struct event *event);

// Call when the program has ended, or the run. Reads the last names.
void generated_finish(struct resolver *resolver, struct program_code *program);

#endif
