// Tells the code of tickprof's libraries from the program's, as wire/own_code.h describes it.
#ifndef TICKPROF_RESOLVER_OWN_CODE_H
#define TICKPROF_RESOLVER_OWN_CODE_H

#include "resolver/state.h"

enum own_role {
    OWN_NONE, // The program's code.
    OWN_WORK, // It works for tickprof, as does all that it calls.
    OWN_HOOK, // It works for tickprof, but what it calls in other modules works for the program.
    OWN_CALL, // It makes a system call for the program.
};

// `mapping` may be NULL.
enum own_role own_code_role(struct resolver *resolver, const struct mapping *mapping, uint64_t address);

// The address, in `code->libc`, of the function that this frame of a hook stands in for; or zero.
uint64_t own_code_find_original(struct resolver *resolver, struct program_code *code,
                                const struct unwound_frame *hook);

void own_code_free(struct own_code *own);

#endif
