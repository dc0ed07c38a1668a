// From a sample's frames to a stack in the catalog.
#ifndef TICKPROF_RESOLVER_RECENT_STACKS_H
#define TICKPROF_RESOLVER_RECENT_STACKS_H

#include "resolver/state.h"

stack_handle recent_stacks_intern(struct resolver *resolver, struct program_code *code,
                                  const struct event *sample, const struct merged_stack *merged);

void recent_stacks_free(struct recent_stacks *recent);

#endif
