// What the writer's transactions need of rescue.c. All do nothing without writer_protect.
#ifndef TICKPROF_STORE_WRITE_RESCUE_H
#define TICKPROF_STORE_WRITE_RESCUE_H

#include "store/write/state.h"

// Between transactions: after a commit, and once `is_closed` is set.
void rescue_poll(struct writer *writer);
bool rescue_end(struct writer *writer, struct error *error);

void rescue_free(struct writer *writer);

#endif
