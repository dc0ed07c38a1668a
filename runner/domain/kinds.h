// The kinds of samples, waits, tasks and process endings, which recording, storing and reporting share.
#ifndef TICKPROF_DOMAIN_KINDS_H
#define TICKPROF_DOMAIN_KINDS_H

#include <stdbool.h>

// Where a sample's value comes from. The numbers are part of the format.
enum sample_kind {
    SAMPLE_PERIODIC,  // It stands for the interval since the sample before.
    SAMPLE_FIRST,     // A thread's first: it stands for the odd ends of all threads, so it is an estimate.
    SAMPLE_CLOCK,     // What a clock shows beyond the other samples. Its stack is a label.
    SAMPLE_MEASURED,  // Measured where it happened, as a wait is.
    SAMPLE_ESTIMATED, // Time that was in step with the tick, shared out as the fine clock later found it.
};

// Where the CPU was for a sample of its time. The numbers are part of the format, and those of the wire.
enum cpu_mode {
    MODE_UNKNOWN,
    MODE_USER,
    MODE_SYSTEM_CALL,
    MODE_FAULT,  // A page fault of user code.
    MODE_KERNEL, // Elsewhere in the kernel, or not known where.
    MODE_COUNT
};

// The numbers are part of the format.
enum wait_kind {
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_SPIN_LOCK,
    WAIT_FUTEX_LOCK,
    WAIT_ITT_LOCK,
    WAIT_CONDITION, // From here on, waiting for something to happen rather than for a lock.
    WAIT_BARRIER,
    WAIT_SEMAPHORE,
    WAIT_FUTEX,
    WAIT_ITT_SIGNAL,
    WAIT_JOIN,
    WAIT_SLEEP,
    WAIT_IO,
    WAIT_POLL,
    WAIT_CHILD,
    WAIT_SIGNAL,
    WAIT_MIXED,
    WAIT_READY,
    WAIT_UNOBSERVED,
    WAIT_HOLD, // No wait: `elapsed_ns` is how long others waited for a lock that this stack then released.
    WAIT_RUNTIME_LOCK, // Python's or Java's. Some are told only later: see query/runtime_locks.h.
    WAIT_KIND_COUNT
};

static inline bool wait_is_contention(enum wait_kind kind) {
    return kind < WAIT_CONDITION || kind == WAIT_RUNTIME_LOCK;
}

// All but the last are those of wire/tasks.h.
enum task_kind { TASK_PLAIN, TASK_REGION, TASK_FRAME, TASK_EVENT, TASK_MARK, TASK_COUNTER, TASK_PAUSE };

enum process_state { PROCESS_RUNNING, PROCESS_EXITED, PROCESS_KILLED, PROCESS_ENDED };

#endif
