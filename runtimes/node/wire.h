// The payloads of the WIRE_RUNTIME events of Node.js, and what it adds to a sample.
#ifndef TICKPROF_RUNTIMES_NODE_WIRE_H
#define TICKPROF_RUNTIMES_NODE_WIRE_H

#include "wire/records.h"

// An export of every V8.
#define NODE_V8_VERSION "_ZN2v82V810GetVersionEv"

enum wire_node_kind {
    WIRE_NODE_UNSUPPORTED,   // No payload: the program holds a V8 that will not be asked for names.
    WIRE_NODE_LAYOUT,        // wire_node_layout
    WIRE_NODE_CODE,          // Any number of wire_node_report, oldest first
    WIRE_NODE_LOST,          // No payload: some WIRE_NODE_CODE found no room.
    WIRE_NODE_NOT_PRELOADED, // No payload: the program holds a V8, and has only the placed sampler.
};

// Leads from an interpreter's frame to its bytecode, and to the place in that.
struct wire_node_layout {
    int32_t bytecode_slot;    // From the frame pointer to the tagged pointer to the array.
    int32_t bytecode_header;  // From the array to its first bytecode.
    int32_t offset_slot;      // From the frame pointer to the place, as of the last call.
    uint32_t offset_register; // Holds the place while a bytecode is carried out.
};

enum { WIRE_NODE_MAX_TAIL = 1024, WIRE_NODE_NO_PROLOGUE = UINT8_MAX };

// New code may have a table of inlined calls and one of lines. They come just before it, in that order, and
// in as many reports as they need.
enum wire_node_subject {
    WIRE_NODE_MACHINE_CODE, // The tail is V8's name for it, without a NUL. Code that has only moved has none.
    WIRE_NODE_BYTECODE,     // Likewise.
    WIRE_NODE_CALLS,        // The tail holds wire_node_call.
    WIRE_NODE_LINES,        // The tail holds wire_node_line.
};

// Followed by its tail, padded to 8 bytes.
struct wire_node_report {
    uint64_t start;
    uint64_t moved_from; // Zero for new code.
    union {
        uint32_t size;        // Of code.
        uint32_t first_index; // Of a part of a table.
    };
    uint16_t tail_size;
    uint8_t subject;
    uint8_t prologue; // The offset at which the code saves the frame pointer, or calls the builtin that does.
};

_Static_assert(sizeof(struct wire_node_report) == 24, "wire layout");

// A line counts from 1, and is zero where unknown. `call` is the inlined call that the line belongs to, also
// from 1, or zero for the code's own function.
struct wire_node_place {
    uint32_t line, call;
};

struct wire_node_call {
    uint64_t bytecode; // The start of the callee's, or zero.
    struct wire_node_place place;
};

// Holds from `offset` to the next one's. A table is whole only if its last offset is the size of the code.
struct wire_node_line {
    uint32_t offset;
    struct wire_node_place place;
};

// What the interrupted instruction shows. A sample has it as a uint64_t, or is empty for
// WIRE_NODE_LEAF_OTHER.
enum wire_node_leaf {
    WIRE_NODE_LEAF_OTHER,
    WIRE_NODE_LEAF_FRAMELESS,  // The return address is on top of the stack.
    WIRE_NODE_LEAF_HAS_PUSHED, // The caller's frame pointer is on top of that.
    WIRE_NODE_LEAF_JUMPS,
};

#endif
