// Each process's resident memory over time, as /proc shows it: a level on its first thread, which falls to
// zero when its program ends.
#include "base/clock.h"
#include "base/memory.h"
#include "metrics/ops.h"
#include "model/labels.h"
#include "model/threads.h"
#include "os/inner_pids.h"
#include "os/memory_poller.h"

#include <sys/param.h>

#define LABEL_RESIDENT "[resident memory]"

#define PERIOD_NS (8 * NS_PER_MS)
#define FORK_AGE_NS (50 * NS_PER_MS) // A younger child is most likely about to exec.

// The budget, as the time that must pass for each process that is gone through, and for each file that the
// search in namespaces reads.
#define PER_PROCESS_NS (50 * NS_PER_US)
#define PER_FILE_NS (4 * NS_PER_MS)
enum { LISTED_PER_FILE = 32 };   // Entries of /proc that cost as much as a file.
enum { MAX_FILES_OF_SCAN = 32 }; // That count: the first scan reads the whole machine, once.

// In a program's slot.
struct gauge {
    pid_t found_pid;               // For one whose outer pid the model lacks.
    struct polled_process *polled; // Or NULL.
    uint64_t level_bytes;          // The sum of its rows...
    uint64_t row_ns;               // ...and the time of the last.
};

struct resident {
    const struct metric_context *context;
    struct memory_poller *poller; // NULL until it is needed.
    uint64_t next_round_ns, next_scan_ns;
    struct inner_pids inner_pids;
};

static void *create(const struct metric_context *context) {
    return memory_copy(&(struct resident){.context = context}, sizeof(struct resident));
}

static void destroy(void *state) {
    struct resident *resident = state;
    memory_poller_free(resident->poller);
    inner_pids_free(&resident->inner_pids);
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

// Readings are from the present, so they wait until the events have caught up with them.
static void take_readings(const struct resident *resident, struct program *program, uint64_t until_ns) {
    const struct gauge *gauge = gauge_of(resident, program);
    if (!gauge->polled) return;
    memory_reading_list readings = memory_poller_take(resident->poller, gauge->polled, until_ns);
    VECTOR_EACH (reading, &readings) {
        if (resident->context->model->takes_no_samples) break;
        put_level(resident, program, reading->memory.resident_bytes, reading->time_ns);
        program->most_anonymous_bytes = MAX(program->most_anonymous_bytes, reading->memory.anonymous_bytes);
    }
    VECTOR_FREE(&readings);
}

static void stop_polling(const struct resident *resident, struct gauge *gauge) {
    if (gauge->polled) memory_poller_remove(resident->poller, gauge->polled);
    gauge->polled = NULL;
}

static void end_level(const struct resident *resident, struct program *program, uint64_t end_ns) {
    take_readings(resident, program, end_ns);
    stop_polling(resident, gauge_of(resident, program));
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
        resident->next_scan_ns = now_ns + MAX(files * PER_FILE_NS, PERIOD_NS);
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

static void start_polling(struct resident *resident, struct process *process, uint64_t now_ns) {
    struct gauge *gauge = gauge_of(resident, process->program);
    if (!pid_of(resident, process)) gauge->found_pid = locate(resident, process, now_ns);
    if (!resident->poller) resident->poller = memory_poller_create();
    if (resident->poller && pid_of(resident, process))
        gauge->polled = memory_poller_add(resident->poller, pid_of(resident, process));
}

static void answer(void *state, struct batch *batch) {
    (void)batch;
    struct resident *resident = state;
    struct model *model = resident->context->model;
    uint64_t now_ns = model->probe.now_ns();
    if (now_ns < resident->next_round_ns) return;
    resident->next_round_ns = now_ns + MAX(PERIOD_NS, model->processes.count * PER_PROCESS_NS);
    MAP_EACH (entry, &model->processes) {
        struct process *process = entry->pointer;
        uint64_t end_ns = process->exit.has_come ? process->exit.time_ns : process->gone_ns;
        if (end_ns) // It may be long before anyone reaps it.
            end_level(resident, process->program, end_ns);
        else if (gauge_of(resident, process->program)->polled)
            take_readings(resident, process->program,
                          process->exec.name ? process->exec.time_ns : model->now_ns);
        else if (is_readable(process, now_ns))
            start_polling(resident, process, now_ns);
    }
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
    if (*slot) stop_polling(state, *slot);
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
