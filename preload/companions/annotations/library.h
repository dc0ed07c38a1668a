// What all of libtickprof-annotations.so shares. Only a program with ITT or tickprof.h loads that library. It
// must have no TLS: see `task_memory` in host.h.
#ifndef TICKPROF_COMPANIONS_ANNOTATIONS_LIBRARY_H
#define TICKPROF_COMPANIONS_ANNOTATIONS_LIBRARY_H

#include "common/bare/bytes.h"
#include "host.h"

// NULL where this library was loaded without a tickprof that is collecting.
extern __attribute__((visibility("hidden"))) const struct host *host;

// As the host's `enter_pool`.
static inline struct wire_pool *library_enter_pool(void) { return host ? host->enter_pool() : NULL; }

// Copies at most `room` - 1 bytes of text, which need not end by then, and a NUL. Returns the address after
// that.
char *library_copy_text(char *to, const char *text, size_t room);

#endif
