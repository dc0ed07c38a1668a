// V8's generated code. Each CPU defines:
//
// prologue_offset(code, size)  As `prologue` in wire_node_report, or WIRE_NODE_NO_PROLOGUE.
// prologue_state(bytes)        An enum wire_node_leaf, from the PROLOGUE_REACH bytes on each side of the pc.
#ifndef TICKPROF_RUNTIMES_NODE_GUEST_ARCH_PROLOGUE_H
#define TICKPROF_RUNTIMES_NODE_GUEST_ARCH_PROLOGUE_H

#include "common/arch/select.h"

#include ARCH_HEADER(prologue)

#endif
