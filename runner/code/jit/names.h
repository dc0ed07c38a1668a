// Takes apart the names that well-known runtimes give their generated code.
#ifndef TICKPROF_CODE_JIT_NAMES_H
#define TICKPROF_CODE_JIT_NAMES_H

#include "domain/frame.h"

#define JAVASCRIPT_MODULE "[javascript]"

struct jit_name {
    char *function;
    char *file; // NULL where unknown.
    uint32_t line;
    uint64_t identity;  // Tells functions of one name apart, in place of an address. Zero where unknown.
    const char *module; // Such as "[javascript]"; NULL for a name that is taken as it is.
};

struct jit_name jit_name_split(const char *name);
void jit_name_free(struct jit_name *name);

// It points into the name.
struct frame_description jit_name_frame(const struct jit_name *name);

#endif
