// The size of each of V8's bytecodes. They change with every version, so V8's own table is used.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_BYTECODE_SIZES_H
#define TICKPROF_RUNTIMES_NODE_GUEST_BYTECODE_SIZES_H

#include "runtimes/node/guest/heap.h"

// Call these two first: for the module that holds V8, and then for any isolate.
void bytecode_sizes_note_module(const struct dl_phdr_info *module);
void bytecode_sizes_find(const void *isolate);

// Of the next bytecode, with its prefix and operands. Zero where unknown.
size_t bytecode_sizes_of_next(struct heap_bytes bytecode);

#endif
