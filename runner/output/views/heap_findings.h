// The findings about memory and its allocator.
#ifndef TICKPROF_OUTPUT_VIEWS_HEAP_FINDINGS_H
#define TICKPROF_OUTPUT_VIEWS_HEAP_FINDINGS_H

#include "output/views/evidence.h"

finding_rule find_growing_heap, find_never_freed, find_temporary, find_allocator_heavy;

#endif
