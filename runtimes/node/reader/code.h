// Where V8 has put each piece of machine code and of bytecode, and when.
#ifndef TICKPROF_RUNTIMES_NODE_READER_CODE_H
#define TICKPROF_RUNTIMES_NODE_READER_CODE_H

#include "code/jit/code_map.h"
#include "runtimes/node/wire.h"

// The `flags` of a piece.
enum {
    NODE_CODE_PROLOGUE = 0xff,     // As in wire_node_report.
    NODE_CODE_INTERPRETS = 1 << 8, // Runs in the frame of an interpreted function, whichever that is.
    NODE_CODE_IS_GLUE = 1 << 9,    // Carries out a bytecode or a call: its time is its caller's.
    NODE_CODE_IS_BUILTIN = 1 << 10,
    NODE_CODE_IS_HANDLER = 1 << 11,     // Of one bytecode.
    NODE_CODE_IS_ENTRY = 1 << 12,       // Native code may call it.
    NODE_CODE_IS_UNANNOUNCED = 1 << 13, // A handler calls it without storing its place in the frame.
    NODE_CODE_MAKES_FRAME = 1 << 14,    // That of its caller, which has none until then.
};

// A zeroed one is empty.
struct node_code {
    struct code_map machine_code, bytecode;
    size_t bytes_kept;       // By the last clearing out.
    uint64_t clear_again_ns; // Once no sample is older; or zero.

    // The tables that have come for the code at `tables_start`, which is next.
    uint64_t tables_start;
    VECTOR(struct wire_node_call) calls;
    VECTOR(struct wire_node_line) lines;
};

// Takes the payload of a WIRE_NODE_CODE. False if some was malformed or found no room.
bool node_code_add(struct node_code *code, const char *payload, size_t size, uint64_t time_ns);

// Once there is much of it, drops the code that no sample from `oldest_sample_ns` on can be in.
void node_code_clear_out(struct node_code *code, uint64_t oldest_sample_ns, uint64_t now_ns);

void node_code_free(struct node_code *code);

#endif
