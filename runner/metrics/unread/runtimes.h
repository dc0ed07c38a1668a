// The language runtimes whose functions tickprof cannot read by itself, and how each is recognised.
#ifndef TICKPROF_METRICS_UNREAD_RUNTIMES_H
#define TICKPROF_METRICS_UNREAD_RUNTIMES_H

#include "code/catalog/catalog.h"

enum { UNREAD_DENO = 7, UNREAD_PYTHON, UNREAD_JAVA, UNREAD_NODE, UNREAD_RUNTIME_COUNT };

typedef uint16_t unread_runtime_set; // A bit for each.

// These are unread only in a run without a sampler in the process.
#define UNREAD_WITHOUT_SAMPLER (1U << UNREAD_PYTHON | 1U << UNREAD_JAVA | 1U << UNREAD_NODE)

struct unread_runtime {
    const char *note_name, *message;
    const char *library; // A pattern for the name of its file.
    const char *export,
        *other_export; // An executable that has it linked in has the first, but not the second.

    // Of an interpreter: prefixes of the functions through which it runs scripts. A runtime without any names
    // its own code, once it is told to.
    const char *const *functions;
};

extern const struct unread_runtime unread_runtimes[UNREAD_RUNTIME_COUNT];

// The interpreters that this code belongs to.
unread_runtime_set unread_runtimes_at(struct catalog *catalog, location_handle location);

// Those that the image holds, if they can generate code. Reads the symbols of an executable, so keep the
// answer.
unread_runtime_set unread_runtimes_in(struct image *image);

#endif
