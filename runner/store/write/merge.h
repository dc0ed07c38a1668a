// Writes several profiles as one, in which each keeps its own runs.
#ifndef TICKPROF_STORE_WRITE_MERGE_H
#define TICKPROF_STORE_WRITE_MERGE_H

#include "store/read/combiner.h"
#include "store/write/writer.h"

// Reads the files with a fresh combiner into a fresh writer, and commits nothing. Samples pass straight
// through.
bool merge_files(struct combiner *combiner, char *const *paths, size_t count, struct writer *writer,
                 struct error *error);

#endif
