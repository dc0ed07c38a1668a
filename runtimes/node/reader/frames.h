// Finds V8's frames among the native ones, which the unwinder has followed by their frame pointers.
#ifndef TICKPROF_RUNTIMES_NODE_READER_FRAMES_H
#define TICKPROF_RUNTIMES_NODE_READER_FRAMES_H

#include "code/catalog/reader.h"
#include "runtimes/node/reader/code.h"

enum { NODE_WORD = 8, NODE_POINTER_TAG = 1 };

struct node_frame {
    const struct generated_code *code; // NULL unless it is V8's.
    uint64_t address, frame_pointer;   // The second is zero for a leaf without a frame.
    struct merged_frame given;         // What to show unless it is V8's.
};

// A zeroed one is ready.
struct node_frames {
    VECTOR(struct node_frame) found; // Leaf first.
    struct unwinder *unwinder;       // NULL until needed.
};

// Sets `found`, which lasts until the next call. Unwinds `stack` anew if its leaf has a false caller.
void node_frames_find(struct node_frames *frames, const struct node_code *code,
                      const struct runtime_sample *sample, struct merged_stack *stack);
void node_frames_free(struct node_frames *frames);

// Zero where it was not copied.
uint64_t node_stack_word(const struct snapshot *snapshot, uint64_t address);

bool node_is_function_frame(const struct snapshot *snapshot, uint64_t frame_pointer);

#endif
