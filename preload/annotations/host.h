// The way to the preload, and the orders that pass straight through it.
#ifndef TICKPROF_ANNOTATIONS_HOST_H
#define TICKPROF_ANNOTATIONS_HOST_H

#include "annotation_host.h"
#include "common/bare/bytes.h"

#define EXPORT __attribute__((visibility("default")))

// NULL where this library was loaded without a tickprof that is collecting.
extern const struct annotation_host *host;

// As the host's `enter`.
static inline struct wire_pool *host_enter(void) { return host ? host->enter() : NULL; }

void host_set_paused(bool is_paused);

// Ends the collection for the whole tree.
void host_stop(void);

// Copies at most `room` - 1 bytes of text, which need not end by then, and a NUL. Returns the place after
// that.
char *host_copy_text(char *to, const char *text, size_t room);

#endif
