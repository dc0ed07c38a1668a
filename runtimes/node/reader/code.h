// Where V8 has put each piece of machine code and of bytecode, and when.
#ifndef TICKPROF_RUNTIMES_NODE_READER_CODE_H
#define TICKPROF_RUNTIMES_NODE_READER_CODE_H

#include "code/jit/code_map.h"

// The `flags` of a piece.
enum {
    NODE_CODE_OPENS_FRAME = 1,
    NODE_CODE_INTERPRETS = 2, // Runs in the frame of an interpreted function, whichever that is.
    NODE_CODE_IS_GLUE = 4,    // Carries out a bytecode or a call: its time is its caller's.
    NODE_CODE_IS_BUILTIN = 8,
};

// A zeroed one is empty.
struct node_code {
    struct code_map machine_code, bytecode;
    size_t bytes_kept; // By the last clearing out.
};

// Takes the payload of a WIRE_NODE_CODE. False if some was malformed or found no room.
bool node_code_add(struct node_code *code, const char *payload, size_t size, uint64_t time_ns);
void node_code_free(struct node_code *code);

#endif
