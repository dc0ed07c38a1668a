// The one table through which the preload serves its guests: the support for each language runtime, and the
// companion libraries. A guest is started with the table, and subscribes to what it wants to hear of.
//
// Unless its comment says otherwise, each function is async-signal-safe and keeps errno.
#ifndef TICKPROF_HOST_H
#define TICKPROF_HOST_H

#include "target.h"
#include "wire/heap_table.h"
#include "wire/tags.h"

#define HOST_NAME                                                                                            \
    "tickprof_host" // dlsym finds the table under this name, in a program that is being sampled.
#define HOST_EXPORT __attribute__((visibility("default")))

struct dl_phdr_info;

// Describes a thread's frames in `buffer`, which is aligned, and returns the size: zero for none. Runs in the
// signal handler, with every signal blocked and at least HOST_SAMPLER_STACK_BYTES of stack. Define it in a
// file named sampler.c, where tests/e2e/test_preload_linkage.py looks for what a handler can reach.
typedef size_t host_sampler(const struct target_thread *target, void *buffer, size_t room);

// Writes the keys of up to WIRE_MAX_OPEN_TASKS open tasks, the innermost first, and returns how many. Runs in
// the signal handler. `task_memory` is the thread's, or NULL.
typedef size_t host_task_lister(const void *task_memory, int tid, uint64_t *keys);

// Writes all of `readings` for a tick. `stack` is its first WIRE_SECTION_STACK, or NULL. Runs in the signal
// handler.
typedef void host_tag_reader(const uint64_t *registers, const struct wire_section *stack,
                             struct wire_tag_readings *readings);

// A number that tells apart the places in a script from which the calling thread may be allocating; or zero.
// Runs in an allocator's hook, very often, and makes no system call.
typedef uintptr_t host_place_finder(void);

enum {
    HOST_SAMPLER_STACK_BYTES = 16 * 1024,
    HOST_TASK_MEMORY_BYTES = 12 * 1024,
    HOST_MAX_PATH = sizeof((struct wire_settings *)0)->library + 32, // Of a companion.
};

// Locks that the program implements itself, and reports through annotations. `caller` is a return address.
struct host_sync_observer {
    void (*prepare)(const void *object, const void *caller);
    void (*finish)(const void *object);
    void (*release)(const void *object, const void *caller);
};

// A call that is about to wait, with its arguments: a condition and its mutex, a mutex alone, or a semaphore.
struct host_wait {
    uintptr_t condition, mutex, semaphore;
    uintptr_t caller; // A return address.
    bool has_deadline;
};

enum host_lock_kind {
    HOST_LOCK_UNKNOWN, // The wait keeps its kind.
    HOST_LOCK_PLAIN,   // Whoever signals the condition is releasing it.
    HOST_LOCK_GIL,     // It changes hands at arbitrary places, so its holders are found by ticks.
};

struct host_lock {
    uintptr_t id; // An address, or as unique as one. Zero for none.
    enum host_lock_kind kind;
};

// A runtime builds its locks from libc's conditions and semaphores, often one for each waiter. Under
// --collect threading this says which of its locks a call is really about. Each member runs in the hook, on
// the calling thread, and must keep errno. Only the first is required.
struct host_lock_finder {
    struct host_lock (*find)(const struct host_wait *wait);

    // After a wait on a condition that had a lock. True if the thread is sure to wait for that again at once.
    bool (*after_wait)(const struct host_wait *wait, uintptr_t id);

    // Before a condition is signalled: the GIL that the thread holds from then on, or zero. `held` is the
    // last answer. It may guess at one that nobody has waited for yet.
    uintptr_t (*on_signal)(uintptr_t condition, uintptr_t caller, uintptr_t held);
};

// What a guest hears of. Any member may be NULL. Each must keep errno.
struct host_subscriber {
    void (*on_fork_in_child)(void); // Before the child has its own process id.
    void (*on_thread_end)(void);    // On a thread that has been sampled, after its last sample.
    void (*before_exit)(void);      // After the program's exit handlers, or in _exit.
    void (*after_tick)(void);       // In the signal handler, once a sample of CPU time has been sent.

    // For each module once, in a program that is being sampled. The loader's lock is held, and no constructor
    // may have run yet, not even libc's.
    void (*on_module)(const struct dl_phdr_info *module);

    // Around dlclose. The second is called where the first returned true.
    bool (*before_unload)(void);
    void (*after_unload)(void);

    void (*before_unmap)(void);               // The program is about to unmap memory, or to map over it.
    void (*after_readlink)(const char *path); // Only where `path` is readable.

    void (*on_own_allocations)(bool begins); // As the host's `own_allocations`.

    // Before the program looks up a name. A result other than NULL is the answer: for dlsym a function to run
    // in its place, and for getenv the value.
    void *(*on_dlsym)(const char *name);
    const char *(*on_getenv)(const char *name);

    const struct host_sync_observer *sync_observer;
};

struct host {
    uint32_t version; // WIRE_VERSION. A library must check it before it uses the rest.
    const struct wire_settings *settings;

    // Subscriptions. They last for good, and so must `subscriber`.
    void (*subscribe)(const struct host_subscriber *subscriber);
    void (*set_sampler)(enum runtime_id runtime, host_sampler *sampler);
    void (*set_task_lister)(host_task_lister *lister);
    void (*set_tag_reader)(host_tag_reader *reader);
    const struct host_lock_finder *_Atomic *lock_finders; // By runtime, each of which sets its own.
    host_place_finder *_Atomic *place_finder;             // Points at NULL until a runtime sets one.

    // The process.
    bool (*is_sampled)(void);     // This program is sampled, and the runner is still collecting.
    bool (*has_ended)(void);      // Collection is over for good. The pool can also be closed for a moment.
    bool (*is_borrowed)(void);    // The child of a vfork, or the like, which must change no state.
    uint64_t (*process_id)(void); // Changes in the child of a fork, of which the runner knows nothing yet.
    uint64_t (*new_id)(void);     // Unique in the run, and not zero.
    int (*pid)(void);
    bool (*is_refused)(long syscall_number); // Or would trap. A companion's own SYS does not know.
    const struct target_memory *memory;

    // The calling thread.
    int (*tid)(void);                 // Zero for a thread that the preload has not met.
    uintptr_t (*thread_handle)(void); // What pthread_self returns.
    uint64_t (*thread_cpu_ns)(void);  // Zero where it cannot be read.
    uint64_t (*times_blocked)(void);  // Its voluntary context switches, or UINT64_MAX.
    void (*name_thread)(const char *name);
    void (*own_allocations)(bool begins);      // Around calls that allocate for tickprof. It nests.
    uintptr_t (*stack_end)(uintptr_t pointer); // How far its stack is sure to be readable from there.

    // HOST_TASK_MEMORY_BYTES that start as zeros and last until the thread ends; or NULL. Safe in a signal
    // handler and in an allocator, which the first use of a late library's own TLS is not.
    void *(*task_memory)(bool may_create);

    // Records, as in preload/transport/record.h. Publish what you claim.
    uint64_t (*now_ns)(void);
    void *(*claim)(enum wire_type type, size_t size);
    void *(*claim_detail)(enum wire_type type, size_t size);
    void (*publish)(struct wire_record *record);
    void (*send_gap)(enum wire_gap_cause cause);

    // The same for the payload of a WIRE_RUNTIME event.
    void *(*claim_payload)(enum runtime_id runtime, uint32_t kind, size_t size);
    void (*publish_payload)(void *payload);

    // Sends a sample with the caller's stack. The detail, if it has a size, becomes its WIRE_SECTION_DETAIL.
    // After false nothing was sent and no loss was counted, so the value is still the caller's to account
    // for.
    bool (*send_sample)(enum wire_metric metric, int64_t value, const void *detail, size_t detail_size);

    // The pool, which stays mapped until `leave_pool`. NULL, with no need to leave, unless the runner is
    // collecting.
    struct wire_pool *(*enter_pool)(void);
    void (*leave_pool)(void);

    // Points at NULL where waits are not observed. The table's memory stays for as long as a thread might use
    // it.
    struct wire_wait_table *const *wait_table;
    const struct host_sync_observer *(*sync_observer)(void); // NULL likewise.

    // Points at NULL where the heap is not observed. A change of user brings another; the old one's memory
    // stays, as zeros.
    struct wire_heap_table *_Atomic const *heap_table;

    // Whether a block can be kept beside the process's others: there is room for its sample and for its free.
    // Waits for that while the runner makes progress, but not for long.
    bool (*make_room_for_block)(uint64_t live_blocks);

    // Fills in the sender, the time and the checksum. False if the runner should have got it, and will not.
    bool (*send_free)(struct wire_free *freed);

    bool (*is_module_code)(uintptr_t address); // Probably.

    // Code. None of these is for a signal handler, and the last two may change errno.
    void *(*add_hook)(const char *name, void *hook); // As in preload/binding/redirect.h; only while starting.
    void *(*add_allocator_hook)(const struct dl_phdr_info *module, const char *name, void *hook,
                                bool spares_own_calls); // Likewise.
    void *(*find_in_libc)(const char *name);            // libc's own function, whether it has a hook or not.
    void *(*find_export)(const struct dl_phdr_info *module, const char *name); // Takes no lock.
    bool (*find_companion)(const char *file_name, char path[HOST_MAX_PATH]);   // False unless it is whole.
    void *(*load_companion)(const char *file_name, const char *symbol);        // For good. NULL on failure.
};

// A guest's entry: NAME_guest_start for one that is part of libtickprof.so, and tickprof_NAME_start for a
// preloaded companion. It is called only in a program that will be sampled, from the preload's constructor,
// before libc's.
typedef void host_guest_start(const struct host *host);

// The placed sampler has a smaller table: subscriptions to `before_unmap` and `on_fork_in_child`, samplers,
// the process's ids and memory, payloads, `find_export`, and `thread_handle`, which is zero on a thread that
// may not call libc. It shows each module to each runtime's NAME_probe, in runtimes/NAME/placed/.
struct host_module {
    const struct dl_phdr_info *exports, *executables_exports; // Good only for `find_export`.
    const char *static_name; // Of the file, if it is a statically linked executable; else empty.
};

enum host_finding {
    HOST_ABSENT,
    HOST_ASK_AGAIN,
    HOST_FOUND, // It has set its sampler, or told the runner why not.
};

// Runs in the signal handler, on one thread at a time and while its own sampler does not. The module is
// mapped, but may not be relocated or initialised yet. After HOST_FOUND the next call comes in another run,
// or once that module is gone; the sampler has been removed by then.
typedef enum host_finding host_probe(const struct host *host, const struct host_module *module);

// Says why a runtime cannot be read, in an event without a payload. The result suits a probe.
static inline enum host_finding host_report(const struct host *host, enum runtime_id runtime, uint32_t kind) {
    void *payload = host->claim_payload(runtime, kind, 0);
    if (payload) host->publish_payload(payload);
    return payload ? HOST_FOUND : HOST_ASK_AGAIN;
}

#endif
