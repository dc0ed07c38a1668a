// Pausing, resuming and stopping the collection, for the whole tree.
#ifndef TICKPROF_COMPANIONS_ANNOTATIONS_ORDERS_H
#define TICKPROF_COMPANIONS_ANNOTATIONS_ORDERS_H

#include <stdbool.h>

void orders_set_paused(bool is_paused);

// For good.
void orders_stop(void);

#endif
