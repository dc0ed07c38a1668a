// What a source tells the recorder. An event is decoded and checked: every string ends, every enumeration is
// in range, and no duration can overflow a sum. Its pointers last as long as its batch.
#ifndef TICKPROF_SOURCES_EVENT_H
#define TICKPROF_SOURCES_EVENT_H

#include "code/unwind/unwind.h"
#include "wire/records.h"
#include "wire/tags.h"

#include <stdbool.h>

// The process id of an event that no profiled process has caused.
#define EVENT_FROM_RUNNER UINT64_C(0)

// Each comment names the member of the union that is set.
enum event_type {
    EVENT_SAMPLE,      // sample
    EVENT_CRASH,       // sample, with a fault and no value
    EVENT_SKIPPED,     // cpu_ns, in place of a sample during a pause
    EVENT_KERNEL_WORK, // cpu_ns, of a worker of io_uring's, which runs no code of the program's
    EVENT_GAP,         // gap: why some of the program's time has no samples

    EVENT_FORK,         // child, before the fork: its code is the sender's at this time
    EVENT_CHILD,        // child, after a fork or spawn
    EVENT_EXEC,         // program, before an exec or spawn
    EVENT_EXEC_FAILED,  // nothing
    EVENT_BEGIN,        // program, from a new program
    EVENT_BEGIN_FORKED, // program without a command, from the child of a fork
    EVENT_EXIT,         // exit
    EVENT_TITLE,        // name: what has become of the program's first argument
    EVENT_REAPED,       // reaped, from the process that waited, or from the runner
    EVENT_GONE,         // gone: the runner has seen it end. An EVENT_REAPED may follow
    EVENT_CLOCK,        // `cpu_ns`: the clock of a process that has no sampler.
    EVENT_LAST_CLOCKS,  // last_clocks, of a process that runs on after an attach
    EVENT_LOCATED,      // outer_pid, of a process in another pid namespace
    EVENT_REFUSED,      // name: why its pending exec, or else its program, gets no sampler. It follows "it"

    EVENT_THREAD_BEGIN,   // nothing
    EVENT_THREAD_END,     // cpu_ns: the thread's clock, or zero
    EVENT_THREAD_NAME,    // name; the tid is the named thread's
    EVENT_INHERITED_NAME, // name, which the thread had at its start
    EVENT_RUN_QUEUE,      // delay_ns: how long the thread has waited for a CPU since the kernel made it

    EVENT_CODE_ADD,    // code, perhaps with a descriptor
    EVENT_CODE_REMOVE, // code, with only a range
    EVENT_FILE,        // file, with a descriptor
    EVENT_JIT_CODE,    // jit_code
    EVENT_RUNTIME,     // runtime

    EVENT_PAUSE,  // nothing
    EVENT_RESUME, // nothing
    EVENT_STOP,   // nothing: a program asks for the end of the collection
    EVENT_MARK,   // name

    EVENT_COUNTER_SAMPLE, // sample, as in counter_events.h

    // The rest belong to one feature each, and are routed by type to whoever subscribes. They set `detail`,
    // whose form the feature's header gives.
    EVENT_FIRST_OF_FEATURES,
    EVENT_WAIT_SUM = EVENT_FIRST_OF_FEATURES, // wait_events.h
    EVENT_WAIT_STATE,
    EVENT_LOCK_NAME,
    EVENT_SPAN, // task_events.h
    EVENT_TASK_TOTALS,
    EVENT_SYSTEM_GAP,    // system_events.h
    EVENT_FINE_CLOCK,    // fine_events.h
    EVENT_COUNTER_TOTAL, // counter_events.h
    EVENT_BLOCK_FREED,   // heap_events.h
    EVENT_HEAP_TOTALS,
    EVENT_HEAP_UNSEEN, // wire/unseen.h
    EVENT_TYPE_COUNT
};

// It has registers, or a call chain, or both. Any other pointer may be NULL, and then its count is zero.
struct sample_event {
    int64_t value;                      // In the metric's unit. Its sign is not checked: a level can fall.
    const uint64_t *registers;          // Of user code: WIRE_REGISTER_COUNT words, in DWARF's order.
    const struct stack_window *windows; // The parts of the stack that were copied, the innermost first.
    const uint64_t *call_chain;         // Code addresses that the source has found by itself, leaf first.
    const void *runtime_frames;         // In the runtime's own form; aligned.
    const uint64_t *tasks;              // The keys of the open tasks, the innermost first.
    const void *detail;                 // What the metric adds to its value; present if the metric has one.
    const struct wire_fault *fault;     // Of a crash.
    const struct wire_tag_readings *tags;
    uint32_t runtime_frames_size;
    uint16_t detail_size;
    uint16_t call_chain_count, kernel_frame_count; // The kernel's frames are the first of the chain.
    uint8_t window_count, task_count;
    uint8_t metric;  // A wire_metric.
    uint8_t mode;    // A cpu_mode.
    bool is_fine;    // The fine clock has taken it, and no tick.
    bool is_own;     // Its time went into taking the thread's earlier samples.
    uint8_t runtime; // The runtime_id of `runtime_frames`.
};

struct child_event {
    uint64_t id;
    int pid; // For EVENT_CHILD: not positive where there is no child after all.
};

struct program_event {
    uint64_t parent_id;
    uint64_t cpu_ns; // The process's clock; zero where unknown.
    const char *path;
    const char *arguments; // Each is ended by a NUL.
    uint32_t arguments_size;
    int pid; // Zero in the EVENT_EXEC of a spawn.
    enum wire_verdict verdict;
    bool arguments_cut;
    bool starts_pid_namespace; // Its parent is outside its pid namespace.

    bool is_placed; // The runner has posted it, and `path` is only the kernel's name for the process.
    bool is_late;   // The program had run for a while by then.
    bool is_older;  // Than the run. So is all of `cpu_ns`, and this much of its children's time:
    uint64_t older_children_ns;
};

struct exit_event {
    uint64_t cpu_ns, children_cpu_ns;
    int code;
};

struct reaped_event {
    uint64_t cpu_ns; // With that of the children that it waited for.
    int pid, wait_status;
};

struct gone_event {
    uint64_t cpu_ns; // Its own; zero where unknown.
    int wait_status; // Negative where unknown.
};

struct last_clocks_event {
    uint64_t cpu_ns, children_cpu_ns;
};

struct code_event {
    uint64_t start, end;
    uint64_t position;       // As `kind` says.
    const char *path;        // As the process spells it. Empty where there is no file.
    const char *runner_path; // As the runner must, for whom "/proc/self" is another process.
    const uint8_t *build_id;
    uint64_t inode; // Of the file, where the kernel has reported the mapping; else zero.
    uint32_t build_id_size;
    enum wire_code_kind kind;
};

// A file that a process hands over before it announces the code in it.
struct file_event {
    const char *path;
    int outer_pid; // The sender's, as the runner sees it.
};

struct jit_code_event {
    uint64_t start;
    const char *name, *file;
    const struct wire_jit_line *lines;
    uint32_t size, line_count;
};

// Only the two halves of that runtime's support understand the payload, and its reader must check it.
struct runtime_event {
    const void *payload; // Aligned.
    uint32_t size, kind;
    enum runtime_id id;
};

struct event_detail {
    const void *bytes; // Aligned.
    size_t size;
};

struct event {
    enum event_type type;
    int tid;             // In the process's pid namespace, like every pid here. Zero for no thread.
    uint64_t time_ns;    // The runner's CLOCK_MONOTONIC. Damage can put it outside the run.
    uint64_t process_id; // Unique in the run, unlike a pid, and kept across exec.
    int descriptor;      // Or -1. The batch closes it, unless event_take_descriptor was called.
    uint32_t sequence;   // Its batch's, to order equal times.
    union {
        struct sample_event sample;
        struct child_event child;
        struct program_event program;
        struct exit_event exit;
        struct reaped_event reaped;
        struct gone_event gone;
        struct last_clocks_event last_clocks;
        struct code_event code;
        struct file_event file;
        struct jit_code_event jit_code;
        struct runtime_event runtime;
        enum wire_gap_cause gap;
        uint64_t cpu_ns, delay_ns;
        int outer_pid;
        const char *name;
        struct event_detail detail;
    };
};

// The caller closes it. -1 where there is none.
static inline int event_take_descriptor(struct event *event) {
    int descriptor = event->descriptor;
    event->descriptor = -1;
    return descriptor;
}

// A copy that outlives the batch, with all that it points to and without the descriptor. Release it with
// free.
struct event *event_copy(const struct event *event);

// The same in two steps: how many bytes it points to, and copying those to `room`, which is aligned.
size_t event_payload_size(const struct event *event);
void event_move_payload(struct event *event, void *room);

#endif
