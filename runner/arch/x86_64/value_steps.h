// Builds a value_graph, one instruction at a time.
#ifndef TICKPROF_ARCH_X86_64_VALUE_STEPS_H
#define TICKPROF_ARCH_X86_64_VALUE_STEPS_H

#include "arch/x86_64/decoded.h"
#include "arch/x86_64/value_graph.h"

void value_steps_begin(struct value_graph *graph);

// A call or a return only moves the stack pointer: the callee's instructions must follow.
void value_steps_take(struct value_graph *graph, const struct decoded *decoded, uint64_t address);

// Of an operand of the instruction that comes next.
struct value value_steps_address(struct value_graph *graph, const struct decoded *decoded, uint64_t address,
                                 const ZydisDecodedOperand *memory);

#endif
