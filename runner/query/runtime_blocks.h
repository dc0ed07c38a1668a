// The blocks that glibc and libstdc++ keep on purpose until the process ends, told by their stacks. No
// program can free them, so they are no leaks.
#ifndef TICKPROF_QUERY_RUNTIME_BLOCKS_H
#define TICKPROF_QUERY_RUNTIME_BLOCKS_H

#include "query/report.h"

// By index of the heap's bucket, whether what is left of it is such. The caller frees it.
bool *runtime_blocks_find(const struct report *report);

#endif
