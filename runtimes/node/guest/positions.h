// V8's tables from offsets in code to positions in scripts.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_POSITIONS_H
#define TICKPROF_RUNTIMES_NODE_GUEST_POSITIONS_H

#include "runtimes/node/guest/heap.h"

#define POSITION_NO_OFFSET UINT32_MAX

// At one entry of a table, or before the first.
struct position_cursor {
    struct heap_bytes rest;
    int64_t code_offset; // -1 for a function's entry.
    uint64_t position;
    bool is_statement;
};

struct position_cursor position_cursor_of(struct heap_bytes table);
bool position_advance(struct position_cursor *cursor);

uint32_t position_script_offset(uint64_t position); // Or POSITION_NO_OFFSET.
uint32_t position_call(uint64_t position);          // As in wire_node_place.

// One number of a table, with seven bits in each byte.
uint64_t position_take_number(struct heap_bytes *bytes);

#endif
