// The memory through which the runner directs the placed sampler, libtickprof-placed.so. The runner writes it
// while it holds a thread in a ptrace stop, and sends that thread on a visit: into the sampler, and from
// there back to where it was.
#ifndef TICKPROF_WIRE_PLACED_H
#define TICKPROF_WIRE_PLACED_H

#include "wire/pool.h"
#include "wire/visit_layout.h"

// At the file's entry point. Each offset counts from the header.
struct wire_placed_header {
    uint64_t identity; // The runner fills it in, and by it knows a copy that is in a process already.
    int64_t placement, threads, visits, visit_code;
    int64_t pool; // Of the pointer to the pool.
};

// Libcs keep these two out of every mask that a program sets, and ignore a timer's. The first is the
// preload's spare signal.
enum { WIRE_SIGNAL_WHEN_PLACED = 33, WIRE_SIGNAL_BESIDE_PRELOAD = 32 };

enum wire_visit_order {
    WIRE_VISIT_NONE,  // Only go back.
    WIRE_VISIT_START, // Begin to sample, as the placement says.
    WIRE_VISIT_ARM,   // Give timers to the placement's threads.
    WIRE_VISIT_LEAVE, // Undo all, for the process and for the visiting thread.
};

// The kernel's results for a call that a signal, or a stop, has interrupted. Programs never see them.
enum {
    WIRE_RESTART_BY_FLAG = -512, // ERESTARTSYS: unless a handler without SA_RESTART runs.
    WIRE_RESTART_ALWAYS = -513,
    WIRE_RESTART_UNLESS_HANDLED = -514,
    WIRE_RESTART_BY_BLOCK = -516, // The same, through restart_syscall.
};

static inline bool wire_result_asks_for_restart(int64_t result) {
    return (result <= WIRE_RESTART_BY_FLAG && result >= WIRE_RESTART_UNLESS_HANDLED) ||
           result == WIRE_RESTART_BY_BLOCK;
}

// The thread as it was stopped.
struct wire_visit {
    _Alignas(WIRE_VISIT_SIZE) uint64_t is_busy;
    uint64_t mask, flags;
    uint64_t order;
    int64_t call; // The system call that it was returning from, or -1.
    uint64_t registers[ARCH_REGISTER_COUNT];
};

_Static_assert(sizeof(struct wire_visit) == WIRE_VISIT_SIZE &&
                   offsetof(struct wire_visit, is_busy) == WIRE_VISIT_IS_BUSY &&
                   offsetof(struct wire_visit, mask) == WIRE_VISIT_MASK &&
                   offsetof(struct wire_visit, flags) == WIRE_VISIT_FLAGS &&
                   offsetof(struct wire_visit, registers) == WIRE_VISIT_REGISTERS,
               "the stub reads it");

enum { WIRE_MAX_SITES = 128, WIRE_MAX_SITE_CODE = 64, WIRE_MAX_MODULES = 1024, WIRE_MAX_THREADS = 4096 };

// Instructions that lead to a system call of interest, and that work at any address.
struct wire_site {
    uint64_t address;
    uint64_t text_start, text_end; // Of the mapping that holds them.
    uint16_t size;
    uint16_t number;        // Not zero where no system call follows at once: the one that the code will make.
    uint16_t later;         // Where a jump would be better if no other thread ran, as an offset; or zero.
    uint8_t is_two_part;    // The jump replaces two instructions, so no thread may be between them.
    uint8_t is_for_signals; // Its call can set or read a signal's action, or the signal stack.
    uint8_t code[WIRE_MAX_SITE_CODE];
};

struct wire_module {
    uint64_t header; // The address of its ELF header, or zero for code that has none.
    uint64_t code_start, code_end;
};

enum wire_placed_state {
    WIRE_PLACED_IDLE,
    WIRE_PLACED_ACTIVE,
    WIRE_PLACED_LEAVING, // The last thread to finish in the sampler cleans up.
    WIRE_PLACED_CLEANING,
};

struct wire_placement {
    // Written by the sampler.
    _Atomic uint32_t state;
    int32_t pid;         // Of the process that it serves. A child that was forked past the hooks has another.
    uint64_t process_id; // The same.
    uint64_t started_run_id; // Of the last run whose pool it has got.
    uint32_t lacks_action_hook;
    uint32_t is_confined; // A seccomp filter forbids calls that a visit makes.

    _Atomic uint64_t is_visited; // Set by the runner, and cleared when the visit is over.
    uint64_t visit_count;        // The runner's own.
    uint64_t probe;              // Scratch, which shows the runner whether two processes share their memory.

    // Written by the runner for a visit.
    struct wire_ticket ticket;
    uint64_t main_stack_start, main_stack_end;
    uint64_t vdso; // Or zero.
    char name[16]; // The kernel's, for the process.
    uint8_t is_go, is_alone;
    uint8_t has_action_site;   // One of the sites is that of rt_sigaction.
    uint8_t is_beside_preload; // The program's signals and calls have an owner already.
    uint8_t is_handed_pool;    // The runner puts it into the first socket pair that the visit makes.
    uint32_t thread_count, site_count, module_count;
    int32_t tids[WIRE_MAX_THREADS];
    struct wire_site sites[WIRE_MAX_SITES];
    struct wire_module modules[WIRE_MAX_MODULES];
};

struct wire_placed_thread {
    _Atomic int32_t tid; // Not positive in a free one.
    _Atomic uint8_t is_armed;
    _Atomic uint8_t holds_stack; // The kernel has our signal stack for it, which only it can change.
};

// Written by the sampler.
struct wire_placed_threads {
    _Atomic uint64_t used; // The entries that have ever been.
    struct wire_placed_thread entries[WIRE_MAX_THREADS];
};

#endif
