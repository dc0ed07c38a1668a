// The records that profiled processes send to the runner. Both sides are built together, so a change here
// needs only a new WIRE_VERSION. wire/pool.h says how records travel.
#ifndef TICKPROF_WIRE_RECORDS_H
#define TICKPROF_WIRE_RECORDS_H

#include "common/arch/cpu.h"
#include "runtimes/list.h"
#include "wire/metrics.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { WIRE_VERSION = 4 };

// The value that tells the signals of our timers from all others: "tickprof".
#define WIRE_TIMER_COOKIE ((void *)0x7469636b70726f66)

enum wire_type {
    WIRE_SAMPLE = 1,     // wire_sample
    WIRE_CRASH,          // wire_sample
    WIRE_FORK,           // wire_child, before the fork: the child's code is the sender's at this time
    WIRE_CHILD,          // wire_child, after a fork or spawn
    WIRE_EXEC,           // wire_program, before an exec or spawn
    WIRE_EXEC_FAILED,    // wire_record
    WIRE_BEGIN,          // wire_program, from a new program
    WIRE_BEGIN_FORKED,   // wire_program without text, from the child of a fork
    WIRE_EXIT,           // wire_exit
    WIRE_REAPED,         // wire_reaped, from the process that waited
    WIRE_THREAD_BEGIN,   // wire_record
    WIRE_THREAD_END,     // wire_thread_end
    WIRE_THREAD_NAME,    // wire_name
    WIRE_INHERITED_NAME, // wire_name, from a new thread whose creator may have been renamed
    WIRE_TITLE,          // wire_name, at exit: what the program has written over its first argument
    WIRE_CODE_ADD,       // wire_code
    WIRE_CODE_REMOVE,    // wire_code with only a range
    WIRE_GAP,            // wire_gap
    WIRE_RUNTIME,        // wire_runtime
    WIRE_SKIPPED,        // wire_skipped, in place of a sample during a pause
    WIRE_CONTROL,        // wire_control
    WIRE_SPAN,           // wire_span, in wire/tasks.h
    WIRE_JIT_CODE,       // wire_jit_code
    WIRE_WAIT,           // wire_wait, in wire/waits.h like the next two
    WIRE_WAIT_STATE,     // wire_wait_state
    WIRE_LOCK_NAME,      // wire_lock_name
    WIRE_HEAP_UNSEEN,    // wire_unseen, in wire/unseen.h
    WIRE_TYPE_COUNT
};

struct wire_record {
    uint32_t checksum;
    uint32_t size; // With this header.
    uint32_t type;
    int32_t tid;         // In the sender's pid namespace, like every pid here.
    uint64_t time_ns;    // The runner's CLOCK_MONOTONIC, through wire_take_time.
    uint64_t process_id; // Unique in the run, unlike a pid, and kept across exec.
};

enum wire_mode {
    WIRE_MODE_UNKNOWN,
    WIRE_MODE_USER,
    WIRE_MODE_SYSTEM_CALL,
    WIRE_MODE_FAULT,
    WIRE_MODE_KERNEL,
    WIRE_MODE_COUNT
};

// A record is followed by `section_count` sections, each padded to 8 bytes.
struct wire_sample {
    struct wire_record record;
    uint8_t metric;  // A wire_metric.
    uint8_t mode;    // A wire_mode.
    uint8_t is_fine; // The fine clock has taken it.
    uint8_t is_own;  // Its time went into taking the thread's earlier samples.
    uint32_t section_count;
    int64_t value; // In the metric's unit. Zero in a crash.
};

struct wire_fault {
    int32_t signal, signal_code;
    uint64_t address;
};

enum wire_section_type {
    WIRE_SECTION_REGISTERS = 1, // WIRE_REGISTER_COUNT words, as common/arch/cpu.h numbers them
    WIRE_SECTION_STACK,         // The bytes at `address`
    WIRE_SECTION_RUNTIME,       // Frames in a form of the runtime's own; `address` is a runtime_id
    WIRE_SECTION_TASKS,         // The keys of the open tasks, the innermost first
    WIRE_SECTION_DETAIL,        // What the metric adds to its value, such as a wire_wait_sum
    WIRE_SECTION_FAULT,         // A wire_fault, in a crash
    WIRE_SECTION_TAGS,          // A wire_tag_readings, in wire/tags.h
};

enum { WIRE_REGISTER_COUNT = ARCH_REGISTER_COUNT, WIRE_MAX_WINDOWS = 16 };

struct wire_section {
    uint32_t type;
    uint32_t size; // Of what follows, without padding.
    uint64_t address;
};

struct wire_child {
    struct wire_record record;
    uint64_t child_id;
    int64_t pid; // For WIRE_CHILD: negative where there is no child after all.
};

// Why a program is not sampled.
enum wire_verdict {
    WIRE_SAMPLED,
    WIRE_STATIC,
    WIRE_NO_LIBC,
    WIRE_PRIVILEGED,
    WIRE_32_BIT,
    WIRE_MUSL,
    WIRE_OTHER_LOADER,
    WIRE_UNREADABLE,
    WIRE_LIBRARY_UNREACHABLE,
    WIRE_ONLY_LISTS_LIBRARIES,
    WIRE_OTHER_TICKPROF,
    WIRE_LOW_MEMORY_LIMIT,
    WIRE_ARGUMENTS_TOO_LONG,
    WIRE_RUNNER_STOPPED,
    WIRE_NOT_FOLLOWED,
    WIRE_EXCLUDED,
    WIRE_FILTERED,
    WIRE_VERDICT_COUNT
};

// Whether a program that cannot take the library for this reason can take the placed sampler.
static inline bool wire_verdict_is_placeable(enum wire_verdict verdict) {
    return verdict == WIRE_STATIC || verdict == WIRE_NO_LIBC || verdict == WIRE_MUSL ||
           verdict == WIRE_OTHER_LOADER || verdict == WIRE_LIBRARY_UNREACHABLE ||
           verdict == WIRE_ARGUMENTS_TOO_LONG;
}

enum { WIRE_MAX_COMMAND = 12 * 1024 };

// Followed by the program's path and then its arguments, each ended by a NUL.
struct wire_program {
    struct wire_record record;
    uint64_t parent_id;
    uint64_t cpu_ns; // The process's clock; zero where unknown.
    int32_t pid;     // Zero in the WIRE_EXEC of a spawn.
    uint32_t verdict;
    uint32_t text_size;
    uint16_t arguments_cut;
    uint16_t starts_pid_namespace; // Its parent is outside its pid namespace.
};

struct wire_exit {
    struct wire_record record;
    uint64_t cpu_ns, children_cpu_ns;
    int64_t code;
};

struct wire_reaped {
    struct wire_record record;
    uint64_t cpu_ns; // With that of the children that it waited for.
    int32_t pid;
    int32_t wait_status;
};

struct wire_thread_end {
    struct wire_record record;
    uint64_t cpu_ns;
};

enum { WIRE_MAX_NAME = 136, WIRE_MAX_THREAD_NAME = 128 }; // With the NUL.

struct wire_name {
    struct wire_record record; // Its tid is the named thread's.
    char name[WIRE_MAX_THREAD_NAME];
};

enum wire_code_kind {
    WIRE_CODE_LOADED,    // By the dynamic loader: `position` is the load bias.
    WIRE_CODE_MAPPED,    // By mmap: `position` is the file offset of `start`.
    WIRE_CODE_ANONYMOUS, // No file.
    WIRE_CODE_DATA,      // No code, but a file that is mapped as data. Without a path, the end of such.
};

enum { WIRE_MAX_BUILD_ID = 32, WIRE_MAX_PATH = 4096 };

// Followed by the path and a NUL.
struct wire_code {
    struct wire_record record;
    uint64_t start, end, position;
    uint32_t kind;
    uint32_t build_id_size;
    uint8_t build_id[WIRE_MAX_BUILD_ID];
};

// Why part of a sampled program's time has no samples.
enum wire_gap_cause {
    WIRE_GAP_NO_TIMER,
    WIRE_GAP_OWN_SIGPROF,
    WIRE_GAP_SECCOMP,
    WIRE_GAP_USER_CHANGED,
    WIRE_GAP_MEMORY_LIMIT,
    WIRE_GAP_TOO_MANY_WAITERS, // Only its waits are missed.
    WIRE_GAP_COUNT
};

struct wire_gap {
    struct wire_record record;
    uint64_t cause;
};

enum { WIRE_MAX_RUNTIME_PAYLOAD = 1024 * 1024 };

// Followed by a payload that only the two halves of that runtime's support understand.
struct wire_runtime {
    struct wire_record record;
    uint32_t runtime, kind;
};

struct wire_skipped {
    struct wire_record record;
    uint64_t cpu_ns;
};

// A pause takes effect through the pool's `pause`; its event only tells the exact time.
enum wire_order { WIRE_PAUSE, WIRE_RESUME, WIRE_STOP, WIRE_SET_MARK, WIRE_ORDER_COUNT };

struct wire_control {
    struct wire_record record;
    uint64_t order;
    char name[WIRE_MAX_NAME]; // Of a mark.
};

enum { WIRE_MAX_JIT_LINES = 4096, WIRE_MAX_JIT_TEXT = 1024 };

// Holds from its offset in the code to the next one's.
struct wire_jit_line {
    uint32_t offset, line;
};

// Followed by its lines, then its name and its source file, each ended by a NUL.
struct wire_jit_code {
    struct wire_record record;
    uint64_t start;
    uint32_t size, line_count;
};

_Static_assert(sizeof(struct wire_record) == 32, "wire layout");
_Static_assert(sizeof(struct wire_sample) == 48 && sizeof(struct wire_section) == 16, "wire layout");
_Static_assert(sizeof(struct wire_program) == 64 && sizeof(struct wire_code) == 96, "wire layout");

static inline size_t wire_padded(size_t size) { return (size + 7) & ~(size_t)7; }

// Tells damage from data; it is no defence against forgery. `words` is aligned to 8 bytes.
static inline uint64_t wire_hash(uint64_t seed, const void *words, size_t size) {
    typedef uint64_t __attribute__((may_alias)) any_word;
    uint64_t hash = seed ^ 0x7469636b70726f66U;
    for (size_t index = 0; index < size / 8; index++) {
        hash = (hash ^ ((const any_word *)words)[index]) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 29;
    }
    return hash;
}

// Covers the head of a record, where all its numbers are. Never zero, and reads at most one unit.
static inline uint32_t wire_checksum(const struct wire_record *record) {
    size_t size = __atomic_load_n(&record->size, __ATOMIC_RELAXED),
           skipped = offsetof(struct wire_record, type);
    size_t covered = size >= sizeof *record && size < 256 ? size : 256;
    return (uint32_t)(wire_hash(size, (const char *)record + skipped, covered - skipped) >> 32) | 1;
}

#endif
