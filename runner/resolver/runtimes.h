// Connects a program with the readers of the language runtimes that it runs.
#ifndef TICKPROF_RESOLVER_RUNTIMES_H
#define TICKPROF_RESOLVER_RUNTIMES_H

#include "resolver/state.h"

// An EVENT_RUNTIME.
void runtimes_on_event(struct resolver *resolver, struct program_code *code, const struct event *event);

// Lets each runtime put its frames into the stack.
void runtimes_merge(const struct program_code *code, const struct event *event,
                    const struct snapshot *snapshot, struct merged_stack *stack);

void runtimes_finish(struct program_code *code);

#endif
