// The runner's half of the support for a language runtime. Each is a file here and a line in readers.c.
// Whatever comes from the process is untrusted.
#ifndef TICKPROF_CODE_READER_H
#define TICKPROF_CODE_READER_H

#include "code/unwind/unwind.h"
#include "store/write/writer.h"
#include "wire/records.h"

// Where a reader puts what it learns. Lasts as long as the reader's state.
struct runtime_output {
    struct writer *writer;
    uint32_t module_id; // Of the runtime's own functions.

    // Counts one more case of a note. `name` and `message`, a whole sentence, are constants.
    void (*note)(const struct runtime_output *output, const char *name, const char *message);
    void *context;

    uint32_t (*module_by_name)(const struct runtime_output *output, const char *name); // Adds it once.

    // Of a frame in an image; NULL where it has none. Lasts until the next call.
    const char *(*function_name)(const struct runtime_output *output, const struct unwound_frame *frame);
};

// Either a location that a reader has made, or a native frame that is named afterwards.
struct woven_frame {
    uint32_t location_id;
    const struct unwound_frame *native;
};

struct woven_stack {
    VECTOR(struct woven_frame) frames; // Leaf first. Never empty.
    enum unwind_end end;
};

struct runtime_sample {
    const struct snapshot *snapshot;
    const struct address_space *space;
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
    void (*weave)(void *state, const struct runtime_sample *sample, struct woven_stack *stack);
};

extern const struct runtime_reader java_reader, python_reader, node_reader;
extern const struct runtime_reader *const runtime_readers[RUNTIME_COUNT];

#endif
