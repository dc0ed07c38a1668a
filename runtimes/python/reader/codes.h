// The code objects that one program has sent, and their locations in the catalog. A function's module is its
// source file, and addresses in such a module are line numbers.
#ifndef TICKPROF_RUNTIMES_PYTHON_READER_CODES_H
#define TICKPROF_RUNTIMES_PYTHON_READER_CODES_H

#include "base/map.h"
#include "code/catalog/reader.h"
#include "runtimes/python/wire.h"

// Empty when zeroed, but for `output`.
struct python_codes {
    const struct runtime_output *output;
    struct map by_slot;   // And by age: a sample may be older than the code that has taken its slot.
    struct map locations; // By key and offset.
    size_t bytes;
};

// Ignores a malformed event.
void python_codes_add(struct python_codes *codes, const void *payload, size_t size);
location_handle python_codes_location(struct python_codes *codes, const struct wire_python_entry *frame);
void python_codes_free(struct python_codes *codes);

#endif
