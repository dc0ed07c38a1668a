// Reads V8's heap. Only for V8's own reports of new code, during which no object moves. V8 is never called,
// since most of its functions may allocate, and then collect.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_HEAP_H
#define TICKPROF_RUNTIMES_NODE_GUEST_HEAP_H

#include "host.h"

#include <stdbool.h>

// A tagged pointer. Each function takes zero for none, and returns zero where there is nothing of the kind.
typedef uintptr_t heap_object;

struct heap_bytes {
    const uint8_t *next, *end;
};

// What leads from a piece of code to its source.
struct heap_code {
    struct heap_bytes positions;      // V8's table from offsets to places in scripts.
    struct heap_bytes bytecode;       // These two only for baseline code, whose `positions` are those of its
    struct heap_bytes bytecode_spans; // bytecode. They give the size of the machine code for each bytecode.
    struct heap_bytes inlinings;      // Any number of heap_inlining.
    heap_object literals;
};

struct heap_inlining {
    uint64_t position;
    int32_t literal; // The callee; -1 for the code's own function.
};

struct heap_script {
    const uint64_t *line_ends;
    uint32_t line_count;
    int32_t first_line; // From 0.
};

// Call it first. Nothing is read in a build of V8 whose layout is not known.
void heap_learn_layout(const struct dl_phdr_info *module, int major, int minor);

// Whether the offsets in `positions` come with two flags, rather than with one as their sign.
bool heap_has_flagged_offsets(void);

bool heap_read_bytecode(uintptr_t start, struct heap_code *code);
bool heap_read_machine_code(uintptr_t start, struct heap_code *code);

// A function is one of V8's SharedFunctionInfo.
heap_object heap_function_at(heap_object literals, int32_t index);
uintptr_t heap_bytecode_of(heap_object function);
struct heap_script heap_script_of(heap_object function);

// From 1; zero where unknown.
uint32_t heap_line_at(const struct heap_script *script, uint32_t script_offset);

#endif
