// From a sample to a stack in the catalog. Keeps what that takes of each program: its code, and what its
// runtimes have said. Trusts none of it.
#ifndef TICKPROF_RESOLVER_RESOLVER_H
#define TICKPROF_RESOLVER_RESOLVER_H

#include "code/catalog/reader.h"
#include "model/model.h"
#include "sources/batch.h"

struct resolver;

struct resolved_sample {
    const struct event *event;
    struct program *program;
    stack_handle stack;
    const struct merged_stack *merged; // The frames that `stack` was made from.
};

struct resolver_listener {
    void *context;

    // Not always at once: a sample may be held back until its code is known.
    void (*on_sample)(void *context, const struct resolved_sample *sample);

    // A location has been described anew.
    void (*on_location)(void *context, location_handle location);
};

struct resolver_options {
    struct model *model;
    size_t slot;                 // Of each program.
    char *const *search_folders; // As for symbolizer_create.
    struct resolver_listener listener;
};

struct resolver *resolver_create(const struct resolver_options *options);

// After the end of every program.
void resolver_free(struct resolver *resolver);

// These last as long as the resolver.
struct catalog *resolver_catalog(const struct resolver *resolver);
struct symbolizer *resolver_symbolizer(const struct resolver *resolver);

// An EVENT_SAMPLE or EVENT_CRASH. If a hook has sent it, the sender's own frames are left out.
void resolver_take_sample(struct resolver *resolver, struct program *program, const struct event *event,
                          bool is_from_hook);

// Applies an event about code. False for any other.
bool resolver_take_event(struct resolver *resolver, struct program *program, struct event *event);

// All events up to that time have been taken, so the samples that waited for them are resolved.
void resolver_catch_up(struct resolver *resolver, uint64_t time_ns);

// Adds the stack hints that go back to the processes.
void resolver_answer(struct resolver *resolver, struct batch *batch);

// About once a second: frees what is out of date, and works ahead.
void resolver_sweep(struct resolver *resolver);

// For the model's on_fork, on_last_samples and on_program_end.
void resolver_fork(struct resolver *resolver, struct program *parent, struct program *child);
void resolver_flush(struct resolver *resolver, struct program *program);
void resolver_end_program(struct resolver *resolver, struct program *program);

// Lasts as long as the program.
const struct address_space *resolver_address_space(struct resolver *resolver, struct program *program);

// Whether any frame is in code that neither an ELF file nor a runtime's reader describes.
bool resolver_has_generated_code(const struct merged_stack *stack);

// The location of the call that returns to that address. Zero for an unknown one, or one of tickprof's.
location_handle resolver_location_of_call(struct resolver *resolver, struct program *program,
                                          uint64_t return_address);

// The mapping of an ELF file whose code is at that address. NULL for any other code, and for tickprof's.
const struct mapping *resolver_find_native_code(struct resolver *resolver, struct program *program,
                                                uint64_t address, uint64_t time_ns);

// The variable at that address, as symbolizer_name_variable gives it.
char *resolver_name_variable(struct resolver *resolver, struct program *program, uint64_t address);

#endif
