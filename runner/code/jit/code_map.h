// Named pieces of generated code, with the time from which each holds its address. Code that is replaced or
// moved is simply added again.
#ifndef TICKPROF_CODE_JIT_CODE_MAP_H
#define TICKPROF_CODE_JIT_CODE_MAP_H

#include "base/map.h"
#include "base/vector.h"

#include <stdbool.h>

enum { CODE_MAP_MAX_SIZE = 64 << 20, CODE_MAP_MAX_NAME = 4096 };

// Holds from `offset` to the next one's.
struct code_line {
    uint32_t offset, line;
    const char *file; // NULL for that of its function.
    uint32_t call;    // The inlined call that it belongs to, from 1; zero for the code's own function.
};

// A call that has been inlined. `line` and `caller` say where it is, as in a code_line.
struct code_call {
    const char *callee; // A name like that of code; empty where unknown.
    uint32_t line, caller;
};

struct generated_code {
    uint64_t start, size, time_ns;
    const char *name;
    const struct code_line *lines; // By offset.
    size_t line_count;
    uint32_t flags; // The caller's own.
    const struct code_call *calls;
    size_t call_count;
};

// A zeroed one is empty.
struct code_map {
    struct map blocks; // Lists of what touches each block of addresses, newest first.
    struct map texts;
    VECTOR(const struct generated_code *) pieces; // Oldest first.
    VECTOR(void *) owned;
    size_t bytes_used;
};

void code_map_free(struct code_map *map);

// Copies all of it. NULL if the range is absurd, or the map is full. What is added stays at its address.
const struct generated_code *code_map_add(struct code_map *map, const struct generated_code *code);

// Adds the latest code that starts at `from` again, at `to`. NULL if there is none, or as above.
const struct generated_code *code_map_move(struct code_map *map, uint64_t from, uint64_t to,
                                           uint64_t time_ns);

// The last code that was put at the address before `time_ns`. If there is none, the first after: runtimes
// may announce code when it is already running.
const struct generated_code *code_map_find(const struct code_map *map, uint64_t address, uint64_t time_ns);

// Frees the code that had been overwritten by that time. Invalidates every pointer that the map has returned.
void code_map_drop_replaced(struct code_map *map, uint64_t time_ns);

// NULL where unknown.
const struct code_line *code_map_line(const struct generated_code *code, uint64_t address);

#endif
