// The places before an address at which its function could begin.
#ifndef TICKPROF_CODE_UNWIND_ARCH_X86_64_ORIGINS_H
#define TICKPROF_CODE_UNWIND_ARCH_X86_64_ORIGINS_H

#include "base/vector.h"
#include "code/unwind/arch/x86_64/flow.h"

// An instruction that the one before it, apart from padding, may not lead to.
struct origin {
    uint64_t address, previous;
};

typedef VECTOR(struct origin) origin_list;

// In order of address, from a bounded distance. Empty unless an instruction begins at the target's pc.
origin_list origins_list(struct decoder *decoder, const struct image *image, struct flow_target target);

// Whether it follows a call that is seen to return, and so begins nothing after all.
bool origin_is_returned_to(struct flow_context *context, struct origin origin);

#endif
