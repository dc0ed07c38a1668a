// Tells the runner the source line of each part of new code. V8's own events of lines leave out baseline code
// and cached bytecode, and do not say which inlined function a position belongs to.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_LINES_H
#define TICKPROF_RUNTIMES_NODE_GUEST_LINES_H

#include "runtimes/node/guest/heap.h"
#include "runtimes/node/wire.h"

// Adds the tables to the batch, which the caller holds. `function` is the one that the code was made from.
void node_lines_add(const struct wire_node_report *report, heap_object function, bool is_from_maglev);

#endif
