// The shared memory that carries records to the runner, and the ticket by which a new program finds it.
//
// A pool is this header, the totals of tasks, the table of fine clocks, and two zones of fixed-size units. A
// writer claims neighbouring units for one record, fills them, and marks the first as ready. The runner
// copies the record and frees its units. Nobody waits, nobody holds units between records, and the pool holds
// no pointer or index that a stray write could turn against a reader.
#ifndef TICKPROF_WIRE_POOL_H
#define TICKPROF_WIRE_POOL_H

#include "wire/companions.h"
#include "wire/fine.h"
#include "wire/heap.h"
#include "wire/tasks.h"
#include "wire/waits.h"

enum {
    WIRE_HEADER_SIZE = 64 * 1024,
    WIRE_UNITS_PER_GROUP = 64,
    WIRE_EVENT_UNIT = 256, // This zone is closed to samples, so that they cannot crowd out events.
    WIRE_EVENT_GROUPS = 128,
    WIRE_SAMPLE_UNIT = 4096,
    WIRE_MAX_SAMPLE_GROUPS = 1024,
    WIRE_FINE_OFFSET = WIRE_HEADER_SIZE + WIRE_TASK_SLOTS * sizeof(struct wire_task_slot),
    WIRE_EVENTS_OFFSET =
        WIRE_FINE_OFFSET + (sizeof(struct wire_fine_table) / WIRE_SAMPLE_UNIT + 1) * WIRE_SAMPLE_UNIT,
    WIRE_SAMPLES_OFFSET = WIRE_EVENTS_OFFSET + WIRE_EVENT_GROUPS * WIRE_UNITS_PER_GROUP * WIRE_EVENT_UNIT,
    WIRE_SAMPLE_GROUP_SIZE = WIRE_UNITS_PER_GROUP * WIRE_SAMPLE_UNIT,
    WIRE_MAX_RECORD = 34 * WIRE_SAMPLE_GROUP_SIZE, // A full stack of the usual size, and what comes with it.
    WIRE_LEAST_SHARE = WIRE_SAMPLES_OFFSET + 5 * WIRE_SAMPLE_GROUP_SIZE, // Mapped under `ulimit -v`.
};

// One bit a unit. A record lies within one group, or starts one and takes whole groups.
struct wire_group {
    _Atomic uint64_t claimed; // Set by writers (acquire), cleared by the runner (release).
    _Atomic uint64_t ready;   // Set by writers (release), cleared by the runner.
};

enum {
    WIRE_LARGE_STACK = 512 * 1024, // Up to this size a stack is copied whole.
    WIRE_STACK_END = 128 * 1024,   // Of a larger one, this much at each end, and what its hint asks for.
    WIRE_MAX_STACK = 8 * 1024 * 1024,
    WIRE_HINT_PARTS = 12,
    WIRE_HINT_SLOTS = 128,
};

// The parts of a process's large stacks that unwinding has needed, as distances from a stack's outer end.
// It is only advice: a torn or stale one costs a sample some callers.
struct wire_stack_hint {
    uint64_t process_id;
    uint64_t is_recursion; // Then a stack that has outgrown the parts has frames all over.
    struct wire_stack_part {
        uint64_t far, near;
    } parts[WIRE_HINT_PARTS]; // The farthest first; unused ones are zero.
};

// Tells one file from another across mounts.
struct wire_file_identity {
    int64_t size, modified_seconds, modified_ns;
};

// Which programs get the placed sampler (wire/placed.h).
enum wire_placing { WIRE_PLACE_NONE, WIRE_PLACE_WHERE_NEEDED, WIRE_PLACE_ALL };

// Constant for a run. A program copies it when it starts.
struct wire_settings {
    uint64_t checksum;
    uint64_t proof; // Equals the ticket's: shows that the pool is the runner's.
    uint32_t version;
    uint8_t follow_children, supports_runtimes, supports_itt;
    uint8_t shields_calls; // On this kernel a tick can interrupt a system call.
    uint32_t placing;      // A wire_placing.
    uint32_t is_attached;  // So at the end the placed sampler undoes all that it has changed.
    uint32_t tick_ns, interval_ticks;
    uint32_t fine_period_ns;  // Unless it is zero, each thread asks for a fine clock.
    int32_t fine_label;       // The si_fd of those clocks' signals.
    uint64_t wants_escorts;   // See wire/fine.h.
    uint64_t memory_interval; // The mean of the bytes between kept blocks. See wire/heap.h.
    uint64_t names_blocks;    // For --collect memory-access.
    uint64_t least_expiry_ns; // Of a timer that should fire at the next tick.
    uint64_t pool_size;
    uint64_t frees_size;              // See wire/heap_table.h. Zero without that table.
    uint64_t root;                    // The runner's, by inspect_root.
    struct wire_file_identity loader; // The dynamic loader that the library is known to work with.
    char library[512];
    char companions[WIRE_COMPANION_COUNT][512]; // Their paths. Empty for those that are not preloaded.
    char excluded[1024];                        // Globs, each ended by a NUL; an empty one ends the list.
};

static inline uint64_t wire_settings_checksum(const struct wire_settings *settings) {
    return wire_hash(0, &settings->proof, sizeof *settings - sizeof settings->checksum);
}

// The table of waits follows the pool in the same file.
static inline size_t wire_wait_table_size(const struct wire_settings *settings) {
    return *settings->companions[WIRE_COMPANION_waits] ? sizeof(struct wire_wait_table) : 0;
}

// Unlikely values, so that a stray write does not pass for an order.
#define WIRE_STATE_DETACHED UINT64_C(0xde7ac4edde7ac4ed)
#define WIRE_PAUSED UINT64_C(0x9a05ed9a05ed9a05)
#define WIRE_RESUMED UINT64_C(0x2e503ed2e503ed2e)
enum { WIRE_RUNNER_DIED = 0x40000000 }; // FUTEX_OWNER_DIED

struct wire_pool {
    // Written by the runner alone, which also repairs them.
    _Atomic uint64_t state;
    _Atomic uint64_t heartbeat_ns; // Written before each scan.
    _Atomic uint64_t boot_unix_ns; // The real-time clock less the runner's monotonic one.
    _Atomic uint32_t runner_futex; // Robust: the kernel writes WIRE_RUNNER_DIED when the runner dies.
    struct wire_settings settings;
    struct wire_stack_hint hints[WIRE_HINT_SLOTS]; // By pid.

    _Alignas(64) _Atomic uint64_t pause; // Anyone may write it. The runner passes a change on to other pools.
    _Atomic uint64_t named_tasks[WIRE_TASK_SLOTS / 64]; // One bit a slot.

    _Alignas(64) _Atomic uint64_t latest_ns; // See wire_take_time.
    _Atomic uint64_t dropped_samples;
    _Atomic uint64_t dropped_events, dropped_tasks;
    _Atomic uint64_t files_in_flight; // Roughly, to the inbox. Senders add one, and the runner clears it.
    _Alignas(64) struct wire_group event_groups[WIRE_EVENT_GROUPS];
    struct wire_group sample_groups[WIRE_MAX_SAMPLE_GROUPS];
};

_Static_assert(sizeof(struct wire_pool) <= WIRE_HEADER_SIZE, "wire layout");

enum { WIRE_MAX_CLOCK_LAG_NS = 100000000, WIRE_TIME_ATTEMPTS = 8 };

static inline bool wire_times_are_close(uint64_t one_ns, uint64_t other_ns) {
    return one_ns - other_ns < WIRE_MAX_CLOCK_LAG_NS || other_ns - one_ns < WIRE_MAX_CLOCK_LAG_NS;
}

// A time that is further ahead is damage.
static inline uint64_t wire_time_after(uint64_t now_ns, uint64_t earlier_ns) {
    return earlier_ns - now_ns < WIRE_MAX_CLOCK_LAG_NS ? earlier_ns + 1 : now_ns;
}

// The runner orders records by time, but a writer's clock may be coarse: it lags, and stands still for many
// records. So this returns `now_ns`, moved past the runner's last scan and every time that was taken before.
static inline uint64_t wire_take_time(struct wire_pool *pool, uint64_t now_ns) {
    uint64_t latest_ns = pool->latest_ns;
    now_ns = wire_time_after(now_ns, pool->heartbeat_ns);
    for (int attempt = 0; attempt < WIRE_TIME_ATTEMPTS; attempt++) {
        now_ns = wire_time_after(now_ns, latest_ns);
        if (atomic_compare_exchange_strong(&pool->latest_ns, &latest_ns, now_ns)) break;
    }
    return now_ns;
}

static inline struct wire_task_slot *wire_task_slots(struct wire_pool *pool) {
    return (struct wire_task_slot *)((char *)pool + WIRE_HEADER_SIZE);
}

static inline struct wire_fine_table *wire_fine_table(struct wire_pool *pool) {
    return (struct wire_fine_table *)((char *)pool + WIRE_FINE_OFFSET);
}

// The bits of `count` units, 1 to 64, from the first of a group.
static inline uint64_t wire_unit_bits(size_t count) { return ~UINT64_C(0) >> (WIRE_UNITS_PER_GROUP - count); }

enum { WIRE_SYSCALL_WORDS = 8 };

// Passed to a new program in its environment, in hex.
struct wire_ticket {
    uint64_t run_id;    // Public: names the runner's sockets.
    uint64_t secret[2]; // Sent to a socket, which answers with the pool for the caller's user.
    uint64_t proof;
    uint64_t pool_inode;                 // The short way to the pool is /proc/RUNNER_PID/fd/POOL_DESCRIPTOR.
    int32_t runner_pid, pool_descriptor; // With a pid of zero, the id of a System V segment instead.
    uint64_t process_id, parent_id;      // The main process has no parent.
    uint64_t ids_made;                   // By this process, for its children.
    uint64_t refused_syscalls[WIRE_SYSCALL_WORDS]; // One bit a call that a seccomp filter does not allow.
};

// Followed by the run id in 16 hex digits. The runner listens on the abstract name, which a chroot can reach,
// and on the file, which another network namespace can.
#define WIRE_SOCKET_PREFIX "/tmp/.tickprof-"

static inline bool wire_is_for_placing(const struct wire_settings *settings, enum wire_verdict verdict) {
    if (verdict == WIRE_SAMPLED) return settings->placing == WIRE_PLACE_ALL;
    return settings->placing != WIRE_PLACE_NONE && wire_verdict_is_placeable(verdict);
}

// Sent there after the secret by a thread that is about to start a program for the placed sampler. The
// runner begins to trace it, and answers with a byte: whether it does.
enum wire_exec_step { WIRE_BEFORE_EXEC, WIRE_BEFORE_SPAWN, WIRE_AFTER_FAILURE };

struct wire_exec_call {
    uint32_t step, verdict;
    int64_t tid;
    struct wire_ticket ticket; // The new program's.
};

// An abstract socket, named likewise, that takes the files of libraries. Few may wait there: see handover.c.
#define WIRE_INBOX_PREFIX "tickprof-files-"
enum { WIRE_INBOX_BACKLOG = 256 };

// Sent after the secret and before the path, with the file's descriptor.
struct wire_file {
    uint64_t process_id, time_ns;
};

#endif
