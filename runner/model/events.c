#include "model/events.h"

#include "model/accounts.h"
#include "model/causes.h"
#include "model/clock_readings.h"
#include "model/endings.h"
#include "model/thread_accounts.h"
#include "model/thread_names.h"
#include "model/threads.h"
#include "model/titles.h"
#include "model/tree.h"

static const struct note_wording note_samples_dropped = {
    "samples_dropped", "sample was", "samples were",
    "dropped because tickprof could not keep up; that time is under [unsampled]. A longer --interval helps."};

static const struct note_wording note_events_dropped = {
    "events_dropped", "event was", "events were",
    "dropped because tickprof could not keep up, so processes, threads or names may be missing."};

static const struct note_wording note_tasks_dropped = {"tasks_dropped", "task was", "tasks were",
                                                       "not counted: too many were open at once."};

static const struct note_wording note_stray = {
    "events_without_process", "sample or event was", "samples and events were",
    "left out because the start of the process that sent them was lost."};

static const struct note_wording gap_notes[WIRE_GAP_COUNT] = {
    [WIRE_GAP_NO_TIMER] =
        {"threads_without_timer", "thread", "threads",
         "could not get a timer or a signal stack (see ulimit -i and -v); that time is under "
         "[unsampled]."},
    [WIRE_GAP_OWN_SIGPROF] = {"threads_holding_sigprof", "thread was", "threads were",
                              "not sampled while keeping the program's own SIGPROF pending."},
    [WIRE_GAP_SECCOMP] = {"threads_under_seccomp", "thread was", "threads were",
                          "not sampled because the program's seccomp filter forbids it."},
    [WIRE_GAP_USER_CHANGED] = {"user_changed", "process was", "processes were",
                               "no longer sampled after changing user, for lack of a way to reach tickprof."},
    [WIRE_GAP_MEMORY_LIMIT] =
        {"memory_limited", "process was", "processes were",
         "no longer sampled once a limit on memory (ulimit -v or -l) left no room for it."},
    [WIRE_GAP_TOO_MANY_WAITERS] = {"waiters_without_room", "thread had", "threads had",
                                   "waits that went unobserved, since too many threads were alive at once."},
};

void model_note_stray_event(struct model *model) { notes_count(&model->notes, &note_stray, 1); }

void model_note_losses(struct model *model, const struct losses *losses) {
    if (losses->dropped_samples) model->dropped_until_ns = UINT64_MAX; // Until the end of this batch.
    notes_count(&model->notes, &note_samples_dropped, losses->dropped_samples);
    notes_count(&model->notes, &note_events_dropped, losses->dropped_events);
    notes_count(&model->notes, &note_tasks_dropped, losses->dropped_tasks);
    notes_count(&model->notes, &note_damaged, losses->damaged);
}

void model_catch_up(struct model *model, uint64_t time_ns) {
    titles_catch_up(model, time_ns);
    clock_readings_catch_up(model, time_ns);
}

void model_end_batch(struct model *model, const struct batch *batch) {
    clock_readings_catch_up(model, model->now_ns);
    model_set_paused(model, batch->is_paused);
    if (model->dropped_until_ns > model->now_ns) model->dropped_until_ns = model->now_ns;
    clock_readings_poll(model);
}

struct program *model_sender_of(struct model *model, const struct event *event) {
    struct process *process = model_find(model, event->process_id);
    if (!process) return NULL;
    tree_confirm(model, process);
    return process->program;
}

void model_on_sample(struct model *model, struct program *program, int tid) {
    thread_names_on_sample(model, program, tid);
    titles_poll(model, program);
}

static void take_from_program(struct model *model, struct program *program, const struct event *event) {
    struct process *process = program->process;
    switch (event->type) {
    case EVENT_FORK: tree_on_fork(model, process, &event->child); break;
    case EVENT_CHILD: tree_on_child(model, process, &event->child); break;
    case EVENT_EXIT: endings_on_exit(model, process, &event->exit); break;
    case EVENT_REAPED: endings_on_reaped(model, process, &event->reaped); break;
    case EVENT_THREAD_BEGIN: thread_accounts_begin(threads_get(model, program, event->tid)); break;
    case EVENT_THREAD_END:
        if (threads_find(program, event->tid))
            accounts_on_thread_end(model, threads_find(program, event->tid), event->cpu_ns);
        threads_on_end(model, program, event->tid, event->cpu_ns);
        break;
    case EVENT_THREAD_NAME:
        thread_names_set(model, program, event->tid, event->name, NAME_FROM_KERNEL, model->now_ns);
        break;
    case EVENT_INHERITED_NAME:
        thread_names_set(model, program, event->tid, event->name, NAME_INHERITED, model->now_ns);
        break;
    case EVENT_TITLE: titles_on_text(model, program, event->name); break;
    case EVENT_SKIPPED:
        if (accounts_admit(model, event->cpu_ns))
            accounts_add_skipped(model, threads_get(model, program, event->tid), event->cpu_ns);
        break;
    case EVENT_KERNEL_WORK:
        accounts_add_kernel_work(model, threads_get(model, program, event->tid), event->cpu_ns);
        break;
    case EVENT_GAP:
        causes_on_gap(program, event->tid, event->gap);
        notes_count(&model->notes, &gap_notes[event->gap], 1);
        break;
    default: break;
    }
}

static void take_from_sender(struct model *model, const struct event *event) {
    struct process *process = model_find(model, event->process_id);
    if (event->type == EVENT_REAPED && event->process_id == EVENT_FROM_RUNNER) {
        endings_on_reaped(model, NULL, &event->reaped);
    } else if (!process) {
        model_note_stray_event(model);
    } else if (event->type == EVENT_EXEC_FAILED) {
        tree_on_exec_failed(model, process);
    } else {
        tree_confirm(model, process);
        take_from_program(model, process->program, event);
    }
}

// The runner may have found these out after the process's end, or before it is known to exist.
static void take_from_runner(struct model *model, const struct event *event) {
    struct process *process = model_find(model, event->process_id);
    if (!process) return;
    switch (event->type) {
    case EVENT_RUN_QUEUE: threads_on_run_queue(model, process->program, event->tid, event->delay_ns); break;
    case EVENT_CLOCK: process->last_cpu_ns = event->cpu_ns; break;
    case EVENT_GONE: endings_on_gone(model, process, &event->gone); break;
    case EVENT_LAST_CLOCKS: endings_on_last_clocks(model, process, &event->last_clocks); break;
    case EVENT_LOCATED: tree_on_located(model, process, event->outer_pid); break;
    default: tree_on_refusal(model, process, event->name);
    }
}

bool model_take_event(struct model *model, const struct event *event) {
    switch (event->type) {
    case EVENT_PAUSE:
    case EVENT_RESUME: model_set_paused(model, event->type == EVENT_PAUSE); return true;
    case EVENT_EXEC: tree_on_exec(model, event); return true;
    case EVENT_BEGIN:
    case EVENT_BEGIN_FORKED: tree_on_begin(model, event); return true;
    case EVENT_FORK:
    case EVENT_CHILD:
    case EVENT_EXEC_FAILED:
    case EVENT_EXIT:
    case EVENT_REAPED:
    case EVENT_THREAD_BEGIN:
    case EVENT_THREAD_END:
    case EVENT_THREAD_NAME:
    case EVENT_INHERITED_NAME:
    case EVENT_TITLE:
    case EVENT_SKIPPED:
    case EVENT_KERNEL_WORK:
    case EVENT_GAP: take_from_sender(model, event); return true;
    case EVENT_RUN_QUEUE:
    case EVENT_CLOCK:
    case EVENT_GONE:
    case EVENT_LAST_CLOCKS:
    case EVENT_LOCATED:
    case EVENT_REFUSED: take_from_runner(model, event); return true;
    default: return false;
    }
}
