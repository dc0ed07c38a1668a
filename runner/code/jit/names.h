// Takes apart the names that well-known runtimes give their generated code.
#ifndef TICKPROF_CODE_JIT_NAMES_H
#define TICKPROF_CODE_JIT_NAMES_H

#include "domain/frame.h"

#define JAVASCRIPT_MODULE "[javascript]"

struct jit_name {
    char *function;
    char *file;         // NULL where unknown.
    uint32_t line;      // Of its definition; zero where unknown.
    const char *module; // Such as "[javascript]"; NULL for a name that is taken as it is.
};

struct jit_name jit_name_split(const char *name);
void jit_name_free(struct jit_name *name);

// Whether the code is what a runtime's own stacks end in, without having been called.
bool jit_name_is_root(const char *name);

// Whether it is V8's name for code of that tier.
bool jit_name_is_interpreted(const char *name);
bool jit_name_is_optimised(const char *name);

// Its line is unknown. It points into the name.
struct frame_description jit_name_frame(const struct jit_name *name);

#endif
