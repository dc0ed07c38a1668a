// The names that a JVM has for its threads.
#ifndef TICKPROF_RUNTIMES_JAVA_READER_THREAD_NAMES_H
#define TICKPROF_RUNTIMES_JAVA_READER_THREAD_NAMES_H

#include "code/catalog/reader.h"

// Takes a WIRE_JAVA_THREAD. False for a malformed payload.
bool java_name_thread(const struct runtime_output *output, const void *payload, size_t size);

#endif
