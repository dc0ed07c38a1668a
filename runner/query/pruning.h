// Takes from a report the code that nothing in it refers to, so that no export lists it.
#ifndef TICKPROF_QUERY_PRUNING_H
#define TICKPROF_QUERY_PRUNING_H

#include "query/report.h"

// Stacks, locations and frames get new ids.
void pruning_apply(struct report *report);

#endif
