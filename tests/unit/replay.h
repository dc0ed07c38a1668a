// Replays made-up events through a recorder, with a made-up kernel and a sink in memory. Process N has the id
// N and the pid PID(N), and 1 is the main process.
#ifndef TICKPROF_TESTS_REPLAY_H
#define TICKPROF_TESTS_REPLAY_H

#include "base/clock.h"
#include "base/memory.h"
#include "recorder/recorder.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define MS(count) ((uint64_t)(count) * (uint64_t)NS_PER_MS)
#define PID(id) ((1 << 23) + (int)(id)) // Above any real one.
#define START_NS MS(1000)
#define REPLAY_TEST(test) cmocka_unit_test_teardown(test, replay_clear)

enum { MAIN = 1, MAX_ID = 8, INTERVAL_MS = 4 };

struct seen_process {
    const void *object; // NULL once it is forgotten.
    uint64_t id, parent_id, cpu_ns, end_ns;
    int pid, status;
    enum process_state state;
};

struct seen_program {
    const void *object;
    uint64_t process_id;
    char name[32], command[32];
    char not_sampled[64];
    bool has_title;
};

struct seen_sample {
    const struct metric *metric;
    uint64_t process_id, time_ns;
    enum sample_kind kind;
    int64_t value;
    char stack[96]; // Leaf first, with '<' between frames.
    uint64_t start_ns;
    int tid;
};

static struct replay {
    struct recorder *recorder;
    uint64_t now_ns;
    bool is_paused;

    bool is_gone[MAX_ID];
    uint64_t clocks_ns[MAX_ID];

    struct sink sink;
    struct catalog *catalog;
    struct map held; // The processes, programs and threads that the sink would have to keep.
    struct map notes;
    VECTOR(struct seen_process) processes;
    VECTOR(struct seen_program) programs;
    VECTOR(struct seen_sample) samples;
    VECTOR(struct period) periods;
    size_t settled_samples;
} replay;

static inline bool kernel_has(pid_t pid) { return !replay.is_gone[pid - PID(0)]; }
static inline uint64_t kernel_cpu_ns(pid_t pid) { return replay.clocks_ns[pid - PID(0)]; }
static inline uint64_t kernel_now_ns(void) { return replay.now_ns; }

static inline void see_run(struct sink *sink, const struct run *run, struct catalog *catalog) {
    (void)sink, (void)run;
    replay.catalog = catalog;
}

static inline void see_process(struct sink *sink, const struct process *process) {
    (void)sink;
    struct seen_process seen = {process,         process->id,  process->parent_id, process->account.booked_ns,
                                process->end_ns, process->pid, process->status,    process->state};
    if (!map_get(&replay.held, MAP_KEY(process, 0))) VECTOR_PUSH(&replay.processes, seen);
    map_put(&replay.held, MAP_KEY(process, 0), true);
    VECTOR_EACH (each, &replay.processes)
        if (each->object == process) *each = seen;
}

static inline void see_program(struct sink *sink, const struct program *program) {
    (void)sink;
    struct seen_program seen = {program, program->process->id, .has_title = program->title.text};
    snprintf(seen.name, sizeof seen.name, "%s", program->name);
    snprintf(seen.not_sampled, sizeof seen.not_sampled, "%s",
             program->not_sampled ? program->not_sampled : "");
    snprintf(seen.command, sizeof seen.command, "%s", program->command);
    if (!map_get(&replay.held, MAP_KEY(program, 0))) VECTOR_PUSH(&replay.programs, seen);
    map_put(&replay.held, MAP_KEY(program, 0), true);
    VECTOR_EACH (each, &replay.programs)
        if (each->object == program) *each = seen;
}

static inline void see_thread(struct sink *sink, const struct thread *thread) {
    (void)sink;
    map_put(&replay.held, MAP_KEY(thread, 0), true);
}

static inline void see_end(struct sink *sink, const void *object) {
    (void)sink;
    map_remove(&replay.held, MAP_KEY(object, 0));
    VECTOR_EACH (each, &replay.processes)
        if (each->object == object) each->object = NULL;
    VECTOR_EACH (each, &replay.programs)
        if (each->object == object) each->object = NULL;
}

static inline void see_sample(struct sink *sink, const struct sample *sample) {
    (void)sink;
    struct seen_sample seen = {sample->metric,   sample->thread->program->process->id,
                               sample->time_ns,  sample->kind,
                               sample->value,    "",
                               sample->start_ns, sample->thread->tid};
    for (stack_handle stack = sample->stack; stack;) {
        const struct stack_node *node = stacks_node(catalog_stacks(replay.catalog), stack);
        size_t used = strlen(seen.stack);
        snprintf(seen.stack + used, sizeof seen.stack - used, "%s%s",
                 catalog_describe(replay.catalog, node->location).frames->function, node->caller ? "<" : "");
        stack = node->caller;
    }
    VECTOR_PUSH(&replay.samples, seen);
}

// This sink keeps all.
static inline int64_t keep_samples(struct sink *sink, const struct sample_span *span) {
    (void)sink, (void)span;
    return 0;
}

static inline void see_note(struct sink *sink, const struct note *note) {
    (void)sink;
    map_put(&replay.notes, map_key_of_string(0, note->name), note->count);
}

static inline void see_period(struct sink *sink, const struct period *period) {
    (void)sink;
    VECTOR_PUSH(&replay.periods, *period);
    for (; replay.settled_samples < replay.samples.count; replay.settled_samples++) {
        struct seen_sample *sample = &replay.samples.items[replay.settled_samples];
        if (sample->kind == SAMPLE_FIRST)
            sample->value = llround((double)sample->value * period->first_sample_scale);
    }
}

static inline void skip_name(struct sink *sink, const struct thread *thread, uint64_t until_ns) {
    (void)sink, (void)thread, (void)until_ns;
}
static inline void skip_task(struct sink *sink, const struct task *task) { (void)sink, (void)task; }
static inline void skip_span(struct sink *sink, const struct span *span) { (void)sink, (void)span; }
static inline void skip_time(struct sink *sink, uint64_t now_ns) { (void)sink, (void)now_ns; }

static inline struct recorder_options replay_options(void) {
    static const struct process_probe probe = {
        .exists = kernel_has, .is_running = kernel_has, .cpu_ns = kernel_cpu_ns, .now_ns = kernel_now_ns};
    static char *const command[] = {"/bin/main", NULL};
    return (struct recorder_options){.command = command,
                                     .tick_ns = MS(INTERVAL_MS),
                                     .interval_ns = MS(INTERVAL_MS),
                                     .rank = -1,
                                     .start_ns = START_NS,
                                     .main_id = MAIN,
                                     .main_pid = PID(MAIN),
                                     .capabilities = {.source_name = "replay",
                                                      .metrics = ALL_METRIC_BITS,
                                                      .signals_program = true,
                                                      .main_process = MAIN_CHILD},
                                     .probe = &probe};
}

// With NULL, into the sink in memory.
static inline void replay_open(struct sink *sink, struct recorder_options options) {
    replay.sink = (struct sink){.put_run = see_run,
                                .put_process = see_process,
                                .put_program = see_program,
                                .put_thread = see_thread,
                                .put_former_name = skip_name,
                                .put_task = skip_task,
                                .forget = see_end,
                                .put_sample = see_sample,
                                .take_back_samples = keep_samples,
                                .put_span = skip_span,
                                .put_note = see_note,
                                .put_time = skip_time,
                                .end_period = see_period};
    replay.now_ns = START_NS;
    replay.recorder = recorder_create(sink ? sink : &replay.sink, &options);
}

static inline int replay_clear(void **state) {
    (void)state;
    recorder_free(replay.recorder);
    bool has_forgotten_all = !replay.held.count;
    map_free(&replay.held);
    map_free(&replay.notes);
    VECTOR_FREE(&replay.processes);
    VECTOR_FREE(&replay.programs);
    VECTOR_FREE(&replay.samples);
    VECTOR_FREE(&replay.periods);
    replay = (struct replay){0};
    return !has_forgotten_all;
}

static inline void replay_take(struct event *events, size_t count) {
    struct batch batch = {
        .events = {events, count, count}, .complete_until_ns = replay.now_ns, .is_paused = replay.is_paused};
    recorder_take(replay.recorder, &batch);
    VECTOR_FREE(&batch.ended_heaps);
}

// Lets time pass, with a batch at the end.
static inline void pass_ms(unsigned count) {
    replay.now_ns += MS(count);
    replay_take(NULL, 0);
}

// From the process's first thread, unless the event names another.
static inline void send_event(uint64_t id, struct event event) {
    event.process_id = id;
    event.time_ns = replay.now_ns;
    event.descriptor = -1;
    if (!event.tid) event.tid = PID(id);
    replay_take(&event, 1);
}

static inline void send_program(uint64_t id, enum event_type type, const char *path, unsigned cpu_ms) {
    send_event(id, (struct event){type, .program = {.cpu_ns = MS(cpu_ms), .path = path, .pid = PID(id)}});
}

// A run whose main process has begun, after a start-up of 1 ms.
static inline void replay_start(void) {
    replay_open(NULL, replay_options());
    send_program(MAIN, EVENT_BEGIN, "/bin/main", 1);
}

// The child's start-up takes 1 ms.
static inline void send_fork(uint64_t parent, uint64_t child) {
    send_event(parent, (struct event){EVENT_FORK, .child = {child, 0}});
    send_event(parent, (struct event){EVENT_CHILD, .child = {child, PID(child)}});
    send_program(child, EVENT_BEGIN_FORKED, "", 1);
}

// Each takes an interval.
static inline void send_samples(uint64_t id, unsigned count) {
    while (count--) {
        pass_ms(INTERVAL_MS);
        send_event(id, replay.is_paused ? (struct event){EVENT_SKIPPED, .cpu_ns = MS(INTERVAL_MS)}
                                        : (struct event){EVENT_SAMPLE, .sample.value = MS(INTERVAL_MS)});
    }
}

static inline void send_exit(uint64_t id, unsigned cpu_ms, unsigned children_ms) {
    send_event(id, (struct event){EVENT_EXIT, .exit = {MS(cpu_ms), MS(children_ms), 0}});
}

static inline void send_reaped(uint64_t reaper, uint64_t id, unsigned total_ms, int wait_status) {
    replay.is_gone[id] = true;
    send_event(reaper, (struct event){EVENT_REAPED, .reaped = {MS(total_ms), PID(id), wait_status}});
}

// An exit with no teardown.
static inline void send_end(uint64_t reaper, uint64_t id, unsigned cpu_ms, unsigned children_ms) {
    send_exit(id, cpu_ms, children_ms);
    send_reaped(reaper, id, cpu_ms + children_ms, 0);
}

static inline void replay_finish(void) { recorder_finish(replay.recorder, replay.now_ns, 0); }

static inline struct seen_process seen_process(uint64_t id) {
    VECTOR_EACH (process, &replay.processes)
        if (process->id == id) return *process;
    fail_msg("no process %d", (int)id);
    return (struct seen_process){0};
}

// The sum of a process's samples with that stack. Zero and NULL stand for any.
static inline uint64_t seen_ns(uint64_t id, const char *stack) {
    int64_t sum = 0;
    VECTOR_EACH (sample, &replay.samples)
        if ((!id || sample->process_id == id) && (!stack || strcmp(sample->stack, stack) == 0))
            sum += sample->value;
    return (uint64_t)sum;
}

static inline uint64_t seen_note(const char *name) {
    return map_get(&replay.notes, map_key_of_string(0, name));
}

#endif
