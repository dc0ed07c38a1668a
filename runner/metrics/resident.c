// Each process's resident memory over time, as /proc shows it: a level on its first thread, which falls to
// zero when its program ends.
#include "base/clock.h"
#include "base/memory.h"
#include "metrics/ops.h"
#include "model/labels.h"
#include "model/threads.h"
#include "os/inner_pids.h"
#include "os/process_memory.h"

#include <string.h>
#include <sys/param.h>

#define LABEL_RESIDENT "[resident memory]"

#define BUSY_PERIOD_NS (8 * NS_PER_MS)
#define IDLE_PERIOD_NS (250 * NS_PER_MS)
#define BUSY_CPU_NS (4 * NS_PER_MS)  // Since its last reading; or else a sample.
#define FORK_AGE_NS (50 * NS_PER_MS) // A younger child is most likely about to exec.

// The budget, as the time that must pass for each file. One takes about 5 us, so busy processes, idle ones
// and the search in namespaces each use at most 0.25% of a core. So does going through the processes.
#define PER_FILE_NS (2 * NS_PER_MS)
#define PER_PROCESS_NS (20 * NS_PER_US)
enum { LISTED_PER_FILE = 32 };   // Entries of /proc that cost as much as a file.
enum { MAX_FILES_OF_SCAN = 64 }; // That count: the first scan reads the whole machine, once.

// A change gets a row once it is above both.
enum { LEAST_CHANGE_BYTES = 32 << 10, LEAST_CHANGE_PARTS = 128 };

struct reading {
    uint64_t time_ns;
    struct process_memory memory;
};

// In a program's slot.
struct gauge {
    pid_t found_pid;                               // For one whose outer pid the model lacks.
    uint64_t read_ns, read_cpu_ns, last_sample_ns; // The last two as the model had them then.
    VECTOR(struct reading) early; // Readings are from the present, so they wait for the events to catch up.
    uint64_t level_bytes;         // The sum of its rows...
    uint64_t row_ns;              // ...and the time of the last.
};

struct resident {
    const struct metric_context *context;
    uint64_t next_poll_ns, next_scan_ns;
    size_t busy_count; // At the last poll.
    struct inner_pids inner_pids;
};

static void *create(const struct metric_context *context) {
    return memory_copy(&(struct resident){.context = context}, sizeof(struct resident));
}

static void destroy(void *state) {
    inner_pids_free(&((struct resident *)state)->inner_pids);
    free(state);
}

static struct gauge *gauge_of(const struct resident *resident, struct program *program) {
    void **slot = &program->slots[resident->context->slot];
    if (!*slot) *slot = memory_zeroed(1, sizeof(struct gauge));
    return *slot;
}

static void put_level(const struct resident *resident, struct program *program, uint64_t bytes,
                      uint64_t time_ns) {
    const struct metric_context *context = resident->context;
    struct gauge *gauge = gauge_of(resident, program);
    if (bytes == gauge->level_bytes) return;
    gauge->row_ns = MAX(gauge->row_ns, time_ns); // An end can be dated back.
    struct sample sample = {.metric = context->metric,
                            .value = (int64_t)bytes - (int64_t)gauge->level_bytes,
                            .thread =
                                threads_publish(context->model, labels_first_thread(context->model, program)),
                            .stack = catalog_label_stack(context->catalog, LABEL_RESIDENT),
                            .kind = SAMPLE_CLOCK,
                            .time_ns = gauge->row_ns};
    context->sink->put_sample(context->sink, &sample);
    gauge->level_bytes = bytes;
}

static void take_readings(const struct resident *resident, struct program *program, uint64_t until_ns) {
    struct gauge *gauge = gauge_of(resident, program);
    size_t done = 0;
    VECTOR_EACH (reading, &gauge->early) {
        if (reading->time_ns > until_ns) break;
        uint64_t bytes = reading->memory.resident_bytes, level = gauge->level_bytes;
        if (MAX(bytes, level) - MIN(bytes, level) > MAX(LEAST_CHANGE_BYTES, level / LEAST_CHANGE_PARTS))
            put_level(resident, program, bytes, reading->time_ns);
        program->most_anonymous_bytes = MAX(program->most_anonymous_bytes, reading->memory.anonymous_bytes);
        done++;
    }
    if (!done) return;
    gauge->early.count -= done;
    memmove(gauge->early.items, gauge->early.items + done, gauge->early.count * sizeof *gauge->early.items);
}

static void end_level(const struct resident *resident, struct program *program, uint64_t end_ns) {
    take_readings(resident, program, end_ns);
    gauge_of(resident, program)->early.count = 0;
    put_level(resident, program, 0, end_ns);
}

static pid_t pid_of(const struct resident *resident, const struct process *process) {
    const struct gauge *gauge = process->program->slots[resident->context->slot];
    return process_outer_pid(process) ? process_outer_pid(process) : gauge ? gauge->found_pid : 0;
}

// A namespace's first process may itself be in an inner one, and is then found in an earlier round.
static pid_t locate(struct resident *resident, const struct process *process, uint64_t now_ns) {
    const struct process *init = model_find(resident->context->model, process->pid_key.first);
    if (!init || !pid_of(resident, init)) return 0;
    struct inner_pids *pids = &resident->inner_pids;
    if (now_ns >= resident->next_scan_ns) {
        size_t files = inner_pids_scan(pids);
        files = MIN(files, MAX_FILES_OF_SCAN) + pids->by_pid.count / LISTED_PER_FILE;
        resident->next_scan_ns = now_ns + MAX(files * PER_FILE_NS, BUSY_PERIOD_NS);
    }
    return inner_pids_find(pids, pid_of(resident, init), (pid_t)process->pid_key.second);
}

// Until its exec, the child of a vfork or a spawn shows its parent's memory.
static bool is_readable(const struct process *process, uint64_t now_ns) {
    const struct program *program = process->program;
    if (!process->is_confirmed || process->exec.name) return false;
    return !program->is_placeholder || program->has_published_threads ||
           (program->account.has_timers && now_ns > process->start_ns + FORK_AGE_NS);
}

static bool is_busy(const struct process *process, const struct gauge *gauge) {
    return process->program->account.last_sample_ns != gauge->last_sample_ns ||
           process->account.read_cpu_ns >= gauge->read_cpu_ns + BUSY_CPU_NS;
}

static void read_process(struct resident *resident, struct process *process, uint64_t now_ns) {
    struct gauge *gauge = gauge_of(resident, process->program);
    if (!pid_of(resident, process)) gauge->found_pid = locate(resident, process, now_ns);
    pid_t pid = pid_of(resident, process);
    if (!pid) return;
    struct reading reading = {0};
    const struct process_probe *probe = &resident->context->model->probe;
    bool is_known =
        process_memory_read(pid, &reading.memory) || !probe->is_running(pid); // A zombie has none.
    gauge->read_ns = reading.time_ns = probe->now_ns();
    gauge->read_cpu_ns = process->account.read_cpu_ns;
    gauge->last_sample_ns = process->program->account.last_sample_ns;
    if (is_known) VECTOR_PUSH(&gauge->early, reading);
}

// Idle processes have a budget of their own, so hundreds of them take nothing from one that works.
static void answer(void *state, struct batch *batch) {
    (void)batch;
    struct resident *resident = state;
    struct model *model = resident->context->model;
    uint64_t now_ns = model->probe.now_ns();
    if (now_ns < resident->next_poll_ns || model->takes_no_samples) return;
    uint64_t idle_period_ns = MAX(IDLE_PERIOD_NS, model->processes.count * PER_FILE_NS);
    uint64_t busy_period_ns = resident->busy_count * PER_FILE_NS;
    resident->busy_count = 0;
    MAP_EACH (entry, &model->processes) {
        struct process *process = entry->pointer;
        struct gauge *gauge = gauge_of(resident, process->program);
        uint64_t end_ns = process->exit.has_come ? process->exit.time_ns : process->gone_ns;
        if (end_ns) { // It may be long before anyone reaps it.
            end_level(resident, process->program, end_ns);
            continue;
        }
        if (!process->exec.name) take_readings(resident, process->program, model->now_ns);
        if (!is_readable(process, now_ns)) continue;
        resident->busy_count += is_busy(process, gauge);
        uint64_t period_ns = is_busy(process, gauge) ? busy_period_ns : idle_period_ns;
        if (!gauge->read_ns || now_ns >= gauge->read_ns + period_ns) read_process(resident, process, now_ns);
    }
    resident->next_poll_ns = now_ns + MAX(BUSY_PERIOD_NS, model->processes.count * PER_PROCESS_NS);
}

// The end of the first thread's row is that of its program.
static void on_thread_end(void *state, struct thread *thread, uint64_t end_ns) {
    const struct resident *resident = state;
    struct program *program = thread->program;
    if (!end_ns || thread->tid != program->process->own_pid) return;
    const struct exit_report *exit = &program->process->exit;
    end_level(resident, program, exit->has_come ? MIN(exit->time_ns, end_ns) : end_ns);
}

static void on_program_end(void *state, struct program *program) {
    void **slot = &program->slots[((struct resident *)state)->context->slot];
    if (*slot) VECTOR_FREE(&((struct gauge *)*slot)->early);
    free(*slot);
    *slot = NULL;
}

const struct metric_ops resident_ops = {
    .metric = {METRIC_NAME_RESIDENT, "Resident", METRIC_BYTES, METRIC_LEVEL},
    .analyses = ANALYSES_OF_HEAP,
    .create = create,
    .free = destroy,
    .on_thread_end = on_thread_end,
    .on_program_end = on_program_end,
    .answer = answer,
};
