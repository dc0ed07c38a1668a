// How the preload and libtickprof-waits.so work together. The loader brings in both, and the preload's
// constructor starts the other. All of it is async-signal-safe and keeps errno.
#ifndef TICKPROF_WAITS_HOST_H
#define TICKPROF_WAITS_HOST_H

#include "wire/waits.h"

#include <stdbool.h>

struct waits_host {
    uint32_t version; // WIRE_VERSION
    uint64_t interval_ns;

    // NULL where waits are not observed. Its memory stays for as long as another thread might use it.
    struct wire_wait_table *table;

    // Fills in the owner, process and thread. False for a thread that is not being sampled.
    bool (*identify)(struct wire_wait_head *head);

    uint64_t (*now_ns)(void);
    uint64_t (*thread_cpu_ns)(void); // Zero where it cannot be read.
    uint64_t (*times_blocked)(void); // The thread's voluntary context switches, or UINT64_MAX.
    bool (*send_stack)(const struct wire_wait_sum *sum);

    // As in handler/pool.h.
    void *(*claim)(enum wire_type type, size_t size);
    void *(*claim_detail)(enum wire_type type, size_t size);
    void (*publish)(struct wire_record *record);
    void (*send_gap)(enum wire_gap_cause cause);

    void *(*add_hook)(const char *name, void *hook); // As in binding/redirect.h.
};

// For ITT's sync objects.
struct waits_of_itt {
    void (*prepare)(const void *object, const void *caller);
    void (*finish)(const void *object);
    void (*release)(const void *object, const void *caller);
};

struct waits_guest {
    void (*on_thread_end)(void);
    void (*on_fork_in_child)(void);
    struct waits_of_itt itt;
};

// Adds the hooks. NULL if the versions differ.
const struct waits_guest *tickprof_waits_start(const struct waits_host *host);

#endif
