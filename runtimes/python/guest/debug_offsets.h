// From 3.13 CPython describes its own layout, in the _Py_DebugOffsets with which _PyRuntime starts.
#ifndef TICKPROF_RUNTIMES_PYTHON_GUEST_DEBUG_OFFSETS_H
#define TICKPROF_RUNTIMES_PYTHON_GUEST_DEBUG_OFFSETS_H

#include "runtimes/python/guest/layout.h"

// `words` is _PyRuntime, which need not be relocated. False unless the description has the shape that we know
// for the version.
bool python_debug_offsets_read(struct python_layout *layout, uint32_t version, const uint64_t *words);

#endif
