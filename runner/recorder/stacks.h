// From a sample to a stack in the profile, with each address named once.
#ifndef TICKPROF_RECORDER_STACKS_H
#define TICKPROF_RECORDER_STACKS_H

#include "code/unwind/unwind.h"
#include "sources/raw_event.h"
#include "store/write/writer.h"

struct stacks;

// `search_folders` is as for symbolizer_create.
struct stacks *stacks_create(struct writer *writer, char *const *search_folders);
void stacks_free(struct stacks *stacks);

// `snapshot` points into the rest, and into the sample.
struct sample_parts {
    struct event_sample event;
    struct stack_window windows[WIRE_MAX_WINDOWS];
    struct snapshot snapshot;
};

void stacks_take_apart(const struct wire_sample *sample, struct sample_parts *parts);

// The result lasts as that of unwinder_walk does.
const struct unwound_stack *stacks_unwind(struct stacks *stacks, const struct address_space *space,
                                          const struct wire_sample *sample);

// These return ids in the profile, and add each row once. The frame must be in a mapping with an image.
uint32_t stacks_location_in_file(struct stacks *stacks, const struct unwound_frame *frame);
uint32_t stacks_location_of_call(struct stacks *stacks, const struct address_space *space,
                                 uint64_t return_address); // Or 0.
uint32_t stacks_location_by_name(struct stacks *stacks, const char *name, enum function_kind kind);
uint32_t stacks_module_by_name(struct stacks *stacks, const char *name);

// Of the function that owns the frame's code, or NULL where it has no name. Lasts until the next call.
const char *stacks_function_name(struct stacks *stacks, const struct unwound_frame *frame);

// As symbolizer_name_variable.
char *stacks_variable_name(struct stacks *stacks, struct image *image, uint64_t address);

struct symbolizer *stacks_symbolizer(const struct stacks *stacks);

// By module id.
const struct map *stacks_images(const struct stacks *stacks);

// The stack that is nothing but one of the LABEL_ constants.
uint32_t stacks_store_label(struct stacks *stacks, const char *label);

#endif
