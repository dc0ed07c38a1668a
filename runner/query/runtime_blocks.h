// The blocks that glibc, libstdc++, Rust's std and the JVM keep until the process ends, told by their stacks.
// No program can free them, so they are no leaks.
#ifndef TICKPROF_QUERY_RUNTIME_BLOCKS_H
#define TICKPROF_QUERY_RUNTIME_BLOCKS_H

#include "query/report.h"

// By index of the heap's bucket, whether what is left of it is such. The caller frees it.
bool *runtime_blocks_find(const struct report *report);

// Whether that holds for all of a site's, whatever their size: the JVM maps its heap and code, and frees
// neither.
bool runtime_blocks_include_site(const struct profile *profile, const struct profile_frame *site);

#endif
