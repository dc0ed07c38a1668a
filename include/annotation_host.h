// What the preload offers to libtickprof-annotations.so, which finds it by dlsym under ANNOTATION_HOST_NAME.
// All of it keeps errno.
#ifndef TICKPROF_ANNOTATION_HOST_H
#define TICKPROF_ANNOTATION_HOST_H

#include "waits_host.h"
#include "wire/pool.h"

#include <stdbool.h>

#define ANNOTATION_HOST_NAME "tickprof_annotation_host"

enum { ANNOTATION_THREAD_DATA_SIZE = 12 * 1024 };

// Writes the keys of up to WIRE_MAX_OPEN_TASKS open tasks, the innermost first, and returns how many. Runs in
// the signal handler. `thread_data` is the thread's, or NULL.
typedef size_t task_lister(const void *thread_data, int tid, uint64_t *keys);

struct annotation_host {
    uint32_t version; // WIRE_VERSION

    // NULL, with no need to leave, unless the runner is collecting.
    struct wire_pool *(*enter)(void);
    void (*leave)(void);

    // As in handler/pool.h.
    void *(*claim)(enum wire_type type, size_t size);
    void *(*claim_detail)(enum wire_type type, size_t size);
    void (*publish)(struct wire_record *record);

    uint64_t (*now_ns)(void);
    int (*tid)(void);
    void (*name_thread)(const char *name);
    void (*set_lister)(task_lister *lister);
    uint64_t (*process_id)(void); // Changes in the child of a fork.

    // ANNOTATION_THREAD_DATA_SIZE bytes that start as zeros and last until the thread ends; or NULL. Safe in
    // a signal handler and in an allocator, which the first use of a late library's own TLS is not.
    void *(*thread_data)(bool may_create);

    const struct waits_of_itt *(*waits)(void); // NULL where waits are not observed.
};

#endif
