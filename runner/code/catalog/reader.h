// The runner's half of the support for a language runtime. Each NAME of runtimes/list.h defines NAME_reader,
// in runtimes/NAME/reader/. Whatever comes from the process is untrusted.
#ifndef TICKPROF_CODE_CATALOG_READER_H
#define TICKPROF_CODE_CATALOG_READER_H

#include "code/catalog/catalog.h"
#include "code/unwind/unwind.h"
#include "runtimes/list.h"

// Where a reader puts what it learns. Lasts as long as the reader's state.
struct runtime_output {
    struct catalog *catalog;
    module_handle module; // Of the runtime's own functions.
    void *context;

    // During `on_event`: the time of the oldest sample that is being held back, or else the event's.
    uint64_t oldest_sample_ns;

    // Counts one more case of a note. `name` and `message`, a whole sentence, are constants.
    void (*note)(const struct runtime_output *output, const char *name, const char *message);

    // Of a frame in an image; NULL where it has none. Lasts until the next call.
    const char *(*function_name)(const struct runtime_output *output, const struct unwound_frame *frame);

    // Gives a thread of the program the name that the runtime has for it, from now on. That takes the place
    // of the kernel's. It is cheap to repeat, and `name` is copied.
    void (*name_thread)(const struct runtime_output *output, int tid, const char *name);
};

// Either a location that a reader has made, or a native frame that is named afterwards.
struct merged_frame {
    location_handle location;
    const struct unwound_frame *native;
};

// Native frames and those of runtimes, in one stack.
struct merged_stack {
    VECTOR(struct merged_frame) frames; // Leaf first. Never empty.
    enum unwind_end end;
};

struct runtime_sample {
    const struct snapshot *snapshot;
    const struct address_space *space;
    int tid;
    const void *bytes; // What the runtime's sampler wrote; aligned.
    size_t size;       // Zero where it wrote nothing.
};

// One state for each program that has sent an event of the runtime.
struct runtime_reader {
    const char *module; // Such as "[python]".
    void *(*create)(const struct runtime_output *output);
    void (*free)(void *state);
    void (*on_event)(void *state, uint32_t kind, const void *payload, size_t size, uint64_t time_ns);

    // Gets every sample of the program, as native frames, and adds, replaces or removes frames.
    void (*merge)(void *state, const struct runtime_sample *sample, struct merged_stack *stack);
};

#define RUNTIME_READER_DECLARATION(name) extern const struct runtime_reader name##_reader;
RUNTIMES(RUNTIME_READER_DECLARATION)

#endif
