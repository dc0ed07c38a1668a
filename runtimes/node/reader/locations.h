// The function, the line and the inlined calls at an address in V8's code.
#ifndef TICKPROF_RUNTIMES_NODE_READER_LOCATIONS_H
#define TICKPROF_RUNTIMES_NODE_READER_LOCATIONS_H

#include "code/catalog/reader.h"
#include "code/jit/code_map.h"

// `known` is a cache. With an address outside the code the line is unknown.
location_handle node_location(struct map *known, const struct runtime_output *output,
                              const struct generated_code *code, uint64_t address);

#endif
