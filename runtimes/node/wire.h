// The payloads of the WIRE_RUNTIME events of Node.js.
#ifndef TICKPROF_RUNTIMES_NODE_WIRE_H
#define TICKPROF_RUNTIMES_NODE_WIRE_H

#include "wire/records.h"

// An export of every V8.
#define NODE_V8_VERSION "_ZN2v82V810GetVersionEv"

enum wire_node_kind {
    WIRE_NODE_UNSUPPORTED,   // No payload: the program holds a V8 that will not be asked for names.
    WIRE_NODE_LAYOUT,        // wire_node_layout
    WIRE_NODE_CODE,          // Any number of wire_node_code, oldest first
    WIRE_NODE_LOST,          // No payload: some WIRE_NODE_CODE found no room.
    WIRE_NODE_NOT_PRELOADED, // No payload: the program holds a V8, and has only the placed sampler.
};

// Leads from an interpreter's frame to its bytecode.
struct wire_node_layout {
    int32_t bytecode_slot;   // From the frame pointer to the tagged pointer to the array.
    int32_t bytecode_header; // From the array to its first bytecode.
};

enum { WIRE_NODE_MAX_NAME = 1024 };

// Followed by V8's name for it, without a NUL, padded to 8 bytes. Code that has only moved has no name.
struct wire_node_code {
    uint64_t start;
    uint64_t moved_from; // Zero for new code.
    uint32_t size;
    uint16_t name_size;
    uint8_t is_bytecode;
    uint8_t opens_frame; // Its first instruction pushes the frame pointer.
};

_Static_assert(sizeof(struct wire_node_code) == 24, "wire layout");

#endif
