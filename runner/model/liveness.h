// Whether a process whose end nobody has reported is still there.
#ifndef TICKPROF_MODEL_LIVENESS_H
#define TICKPROF_MODEL_LIVENESS_H

#include "model/model.h"

enum { MAX_TREE_DEPTH = 64 }; // Of a walk up the tree by ids, in which forged events can make a cycle.

// `exists` is one of the probe's two tests, which differ on zombies.
bool liveness_is_gone(const struct model *model, const struct process *process, bool (*exists)(pid_t pid));

#endif
