// The DWARF expressions of unwind data: in PLTs, signal frames and functions that realign the stack.
#ifndef TICKPROF_CODE_UNWIND_EXPRESSION_H
#define TICKPROF_CODE_UNWIND_EXPRESSION_H

#include "code/unwind/machine.h"

#include <elfutils/libdw.h>

// Runs straight through, so it always ends. False for a branch, any other unknown operation, or a failed
// read.
bool expression_evaluate(const Dwarf_Op *operations, size_t count, struct machine *machine, uint64_t cfa,
                         uint64_t *result);

#endif
