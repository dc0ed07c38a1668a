// A sample's frames, in two steps. Each result lasts until the next sample's.
#ifndef TICKPROF_RESOLVER_FRAMES_H
#define TICKPROF_RESOLVER_FRAMES_H

#include "resolver/state.h"

// The native frames of user code: unwound from the registers, or else those of the source's call chain.
// Without either there are none.
const struct unwound_stack *frames_find_native(struct resolver *resolver, const struct program_code *code,
                                               const struct event *sample);

// The frames as users see them: with the runtimes' among them, the kernel's on top, and none of tickprof's.
const struct merged_stack *frames_merge(struct resolver *resolver, struct program_code *code,
                                        const struct event *sample, const struct unwound_stack *native,
                                        bool is_from_hook);

#endif
