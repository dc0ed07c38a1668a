// Passes on the names that the module `threading` has for a program's threads.
#ifndef TICKPROF_RUNTIMES_PYTHON_READER_THREAD_NAMES_H
#define TICKPROF_RUNTIMES_PYTHON_READER_THREAD_NAMES_H

#include "base/map.h"
#include "code/catalog/reader.h"
#include "runtimes/python/wire.h"

// Empty when zeroed.
struct python_thread_names {
    struct map named; // By tid: those that were given a name.
};

// Returns the number of entries that the name takes at the start of the sample.
size_t python_thread_names_read(struct python_thread_names *names, const struct runtime_output *output,
                                const struct runtime_sample *sample);
void python_thread_names_free(struct python_thread_names *names);

#endif
