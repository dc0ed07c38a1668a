// What the library knows of its process and of each thread.
//
// All in this folder may run in a signal handler: it takes no lock, allocates nothing, imports nothing, and
// leaves errno alone. The same holds for all that handler/ reaches in other folders, which
// tests/e2e/test_preload_linkage.py checks.
#ifndef TICKPROF_BASE_STATE_H
#define TICKPROF_BASE_STATE_H

#include "arch/restart_stub.h"
#include "arch/shield_stub.h"
#include "common/bare/bytes.h"
#include "common/bare/range.h"
#include "common/bare/sys.h"

#include <signal.h>
#include <time.h>

#ifndef IS_PLACED
#define IS_PLACED 0
#endif

enum { SIGNAL_STACK_AUTODISARM = -0x7fffffff - 1 }; // SS_AUTODISARM, which libc's headers lack.

// Written while the process has one thread: in the constructor, and in the child of a fork.
struct process_state {
    struct wire_ticket ticket;
    struct wire_settings settings;
    int (*read_clock)(clockid_t, struct timespec *); // libc's own, which uses the vDSO.
    _Atomic uint64_t clock_shift_ns; // Set at any time: its lead over the runner's clock, modulo 2^64.
    int pid;
    uint64_t first_name[2];    // In the placed sampler: the kernel's name for the process, when that came.
    enum wire_verdict verdict; // Whether this program is sampled, or only followed.
    _Atomic bool avoids_cycle_counter; // Set at any time: the program has made reading it fault.
    bool owns_signals;                 // Our handlers are installed, so the signal hooks must translate.
    bool has_heap_checker;             // tcmalloc's, which looks for pointers in every writable mapping.
};

// See handler/pace.h.
struct pace {
    uint64_t next_sample_ns;
    uint64_t cost_ns; // Of taking samples, which no sample has stood for yet.
    uint64_t deferred_ns : 62;
    bool is_timed : 1;
    bool is_paused : 1; // Then the deferred time is that of skipped samples.
};

// See signals/fine_clock.h and handler/weight.h.
struct fine_clock {
    uint64_t counted_ns; // How far the weights have come on the thread's CPU clock...
    int32_t error_ns;    // ...and what the fine clock's samples are to make up for.
    uint32_t period_ns;  // Zero until the thread has had one.
    struct signal_cost {
        uint16_t last_place; // Of the fine clock's last signal.
        uint16_t dead_ns;
        uint32_t due_ns, withheld_ns; // See handler/signal_cost.h.
        int32_t unexplained_ns;
    } cost;
    uint16_t slot, escort_slot;
    uint8_t generation, silent_ticks, wary_ticks;
    uint8_t blocked_signal : 6;
    bool is_running : 1;
    bool has_asked_for_escort : 1;
};

// See handler/cpu_mode.c.
struct mode_history {
    int tid;                     // Whose it is: the child of a fork has clocks of its own.
    uint32_t unread_periods;     // Of the ticks since the last reading of the clocks.
    uint32_t user_us, kernel_us; // At that reading, modulo 2^32.
    struct {
        uint32_t all_us, kernel_us;       // By the clocks...
        uint32_t periods, kernel_periods; // ...and by the samples of the same time.
    } totals;
    int16_t owed;
    uint16_t watched_ticks;
    bool has_reading;
};

// See thread_table.h and handler/stack_copy.h.
enum stack_reading { STACK_NOT_READ, STACK_READ_DIRECTLY, STACK_READ_BY_PROBING };
struct thread_entry {
    _Atomic int tid;
    _Atomic int timer;        // One more than its id, or zero.
    _Atomic bool is_shielded; // By a block of SIGPROF.
    _Atomic enum stack_reading reading;
    _Atomic uintptr_t stack_start, stack_end, intact_from;
};

// A hook's note of a call like sigsuspend that is under way. It is stale after a handler has jumped out.
struct masked_call {
    uint64_t mask;     // As the kernel was given it.
    uintptr_t address; // Of the mask. Zero where there is no such call.
    uintptr_t frame;   // Of the hook.
};

// Only the thread and its signal handlers touch this. It is taken from every thread's stack, so keep it
// small.
struct thread_state {
    int tid; // Zero in a thread that the library has not met.
    bool has_timer;
    uint8_t timer_signal;    // Zero for SIGPROF.
    bool on_spare_signal;    // See signals/spare.h.
    bool may_have_old_holes; // In its stack, from before it entered the table of threads.
    uint8_t shield;          // The kind that is up: see signals/shield.h.
    struct shield fork_shield;
    bool dispatches_syscalls; // Its timer is stopped for as long as its system calls may trap.
    bool parked;              // See signals/mask.h.
    bool reported_parked;
    bool in_masked_wait;     // In sigsuspend or the like, with `wait_mask` in force.
    bool modules_stale;      // It has called dlopen since the module list was last sent.
    bool has_called_dlmopen; // Since its last dlsym on a handle.
    uint8_t exit_rounds;
    uint8_t rename_count; // See handler/thread_name.h, also for the next.
    uint32_t sent_name_hash;
    uint64_t marker_hides; // See signals/mask.h.
    uint64_t wait_mask;
    struct masked_call masked_call;
    uint64_t forking_id; // The id of the child of a fork that is under way.
    struct pace pace;
    struct fine_clock fine;
    struct mode_history modes;
    struct restart
        restart; // A signal takes the thread out of the stub before its handler runs, so one is enough.
    struct thread_entry *entry, unlisted_entry; // NULL unless it is sampled.
    struct range stack, coroutine_stack;
    void *task_memory;                // See host.h.
    void *signal_stack;               // Ours.
    uintptr_t pointer_before_handler; // When the thread last went to the next one.
    stack_t program_signal_stack;     // The program's; its size is zero where it has none.
};

extern __attribute__((visibility("hidden"))) struct process_state self;

// The placed sampler is built from the same sources, with IS_PLACED. It cannot rely on a thread pointer, so
// it finds a thread's state as thread_lookup.h says.
#if IS_PLACED
struct thread_state *thread_lookup_own(void) __attribute__((pure, returns_nonnull));
#define thread (*thread_lookup_own())
#else
extern _Thread_local struct thread_state thread;
#endif

static inline uint64_t nanoseconds_of(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

// For those who cannot see `self` and `thread`: see host.h.
uint64_t state_process_id(void);
int state_pid(void);
int state_tid(void);
uintptr_t state_thread_handle(void);

// It may be coarse. For a time that the runner sees, use record_clock_now_ns.
uint64_t state_now_ns(void);

// Makes that clock agree with the runner's, if the runner's last scan is recent.
void state_align_clock(uint64_t heartbeat_ns, uint64_t boot_unix_ns);

uint64_t state_cpu_ns(clockid_t clock); // Zero where it cannot be read.

// True in a child that shares or copied our memory without the library knowing: above all, that of vfork.
// It must change no state, since that would be its parent's.
bool state_is_borrowed(void);

#endif
