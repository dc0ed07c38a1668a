// Where a sample is taken.
#ifndef TICKPROF_HANDLER_ORIGIN_H
#define TICKPROF_HANDLER_ORIGIN_H

#include "common/bare/range.h"

struct sample_origin {
    uint64_t registers[ARCH_REGISTER_COUNT];
    stack_t signal_stack; // As the kernel has it. Its size is zero for none.
    bool is_allocating;   // As in target_thread.
};

#endif
