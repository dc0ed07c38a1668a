// From a sample's frames to a node of the profile's call tree.
#ifndef TICKPROF_RECORDER_STACK_NODES_H
#define TICKPROF_RECORDER_STACK_NODES_H

#include "recorder/model.h"

// Returns the id of the leaf's node.
uint32_t stack_nodes_store(struct recorder *recorder, struct process *process,
                           const struct wire_record *sample, const struct woven_stack *stack);

void stack_nodes_free(struct recorder *recorder);

#endif
