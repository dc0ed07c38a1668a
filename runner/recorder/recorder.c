#include "recorder/recorder.h"

#include "base/clock.h"
#include "base/command_line.h"
#include "base/memory.h"
#include "recorder/accounts.h"
#include "recorder/code.h"
#include "recorder/endings.h"
#include "recorder/generated.h"
#include "recorder/handed_files.h"
#include "recorder/languages.h"
#include "recorder/locks.h"
#include "recorder/pauses.h"
#include "recorder/samples.h"
#include "recorder/stack_nodes.h"
#include "recorder/stacks.h"
#include "recorder/tasks.h"
#include "recorder/thread_states.h"
#include "recorder/threads.h"
#include "recorder/tree.h"
#include "recorder/waits.h"

#include <sys/utsname.h>

#define COMMIT_EVERY_NS (400 * NS_PER_MS)
#define SWEEP_EVERY_NS NS_PER_SECOND

// Free its command and host.
static struct run_row describe_run(const struct recorder_options *options) {
    struct utsname machine = {0};
    uname(&machine);
    uint64_t start_unix_ns = clock_read_ns(CLOCK_REALTIME) - (clock_now_ns() - options->start_ns);
    return (struct run_row){.id = options->run_id,
                            .tool_version = TICKPROF_VERSION,
                            .command = command_line_join(options->command),
                            .host = memory_copy_string(machine.nodename),
                            .start_unix_ns = (int64_t)start_unix_ns,
                            .interval_ns = options->interval_ns,
                            .tick_ns = options->tick_ns,
                            .cpu_ns = ROW_UNKNOWN,
                            .rank = options->rank,
                            .analyses = options->analyses,
                            .architecture = "x86_64",
                            .source = options->capabilities.source_name};
}

uint32_t recorder_announce(struct writer *writer, const struct recorder_options *options,
                           struct error *error) {
    struct run_row run = describe_run(options);
    writer_put_run(writer, &run);
    free((char *)run.command);
    free((char *)run.host);
    return writer_commit(writer, error) ? run.id : 0;
}

struct recorder *recorder_create(struct writer *writer, const struct recorder_options *options) {
    struct recorder *recorder = memory_zeroed(1, sizeof *recorder);
    recorder->writer = writer;
    recorder->start_ns = recorder->now_ns = options->start_ns;
    recorder->main_id = options->main_id;
    recorder->is_traced = !options->capabilities.sees_every_process;
    recorder->is_attached = options->capabilities.has_older_processes;
    recorder->data_limit_bytes = options->data_limit_bytes;
    recorder->next_sweep_ns = options->start_ns + SWEEP_EVERY_NS;
    recorder->images = image_cache_create();
    recorder->stacks = stacks_create(writer, options->search_folders);

    recorder->run = describe_run(options);
    writer_put_run(writer, &recorder->run);
    struct metric_row cpu = {.run_id = recorder->run.id,
                             .metric = {METRIC_NAME_CPU, "CPU", METRIC_NANOSECONDS, METRIC_SUM}};
    struct metric_row wait = {.run_id = recorder->run.id,
                              .metric = {METRIC_NAME_WAIT, "Wait", METRIC_NANOSECONDS, METRIC_SUM}};
    writer_put_metric(writer, &cpu);
    if (options->analyses & ANALYSIS_THREADING) writer_put_metric(writer, &wait);
    recorder->metric_ids[WIRE_METRIC_cpu] = cpu.id;
    recorder->metric_ids[WIRE_METRIC_wait] = wait.id;
    pauses_switch(recorder, options->starts_paused);
    tree_add_main(recorder, options);
    return recorder;
}

void recorder_free(struct recorder *recorder) {
    if (!recorder) return;
    for (const struct map_entry *entry; (entry = map_next(&recorder->processes, NULL));)
        tree_remove(recorder, entry->pointer);
    map_free(&recorder->processes);
    map_free(&recorder->processes_by_pid);
    map_free(&recorder->own_times);
    map_free(&recorder->own_first_times);
    stack_nodes_free(recorder);
    VECTOR_FREE(&recorder->observing);
    VECTOR_FREE(&recorder->earlier_switches);
    VECTOR_FREE(&recorder->ended_waiters);
    VECTOR_FREE(&recorder->woven.frames);
    VECTOR_FREE(&recorder->notes.named);
    tasks_free(recorder);
    stacks_free(recorder->stacks);
    image_cache_free(recorder->images);
    free((char *)recorder->run.command);
    free((char *)recorder->run.host);
    free(recorder);
}

static void take_from_process(struct recorder *recorder, struct process *process,
                              const struct wire_record *record, struct batch_entry *entry) {
    const void *event = record;
    tree_confirm(recorder, process);
    switch (record->type) {
    case WIRE_SAMPLE:
    case WIRE_CRASH: samples_on_sample(recorder, process, event); break;
    case WIRE_SKIPPED: samples_on_skipped(recorder, process, event); break;
    case WIRE_SPAN: tasks_on_span(recorder, process, event); break;
    case WIRE_WAIT:
        waits_on_sum(recorder, &process->program, threads_get(recorder, &process->program, record->tid),
                     &((const struct wire_wait *)event)->sum);
        break;
    case WIRE_LOCK_NAME: locks_on_name(recorder, &process->program, event); break;
    case WIRE_JIT_CODE: generated_on_code(recorder, process, event); break;
    case EVENT_LAST_CLOCKS: endings_on_last_clocks(recorder, process, event); break;
    case WIRE_FORK: tree_on_fork(recorder, process, event); break;
    case WIRE_CHILD: tree_on_child(recorder, process, event); break;
    case WIRE_EXIT: endings_on_exit(recorder, process, event); break;
    case WIRE_REAPED: endings_on_reaped(recorder, process, event); break;
    case WIRE_THREAD_BEGIN: threads_get(recorder, &process->program, record->tid)->is_followed = true; break;
    case WIRE_THREAD_END: threads_on_end(recorder, process, event); break;
    case WIRE_THREAD_NAME: threads_on_name(recorder, process, event); break;
    case WIRE_RUNTIME: languages_on_event(recorder, process, event); break;
    case WIRE_CODE_REMOVE: code_on_remove(process, event); break;
    case WIRE_CODE_ADD:
        code_on_add(recorder, process, event, entry->descriptor);
        entry->descriptor = -1;
        break;
    case EVENT_FILE:
        handed_files_add(process, event, entry->descriptor);
        entry->descriptor = -1;
        break;
    case WIRE_GAP:
        process->program.has_gap |= ((const struct wire_gap *)event)->cause != WIRE_GAP_TOO_MANY_WAITERS;
        recorder->notes.counts[NOTE_FIRST_GAP + ((const struct wire_gap *)event)->cause]++;
        break;
    default: break;
    }
}

static void take_order(struct recorder *recorder, const struct wire_control *control) {
    if (control->order == WIRE_SET_MARK)
        tasks_add_own(recorder, TASK_MARK, control->name, recorder->now_ns);
    else if (control->order == WIRE_STOP)
        recorder->is_asked_to_stop = true;
    else
        pauses_switch(recorder, control->order == WIRE_PAUSE);
}

static void take_event(struct recorder *recorder, const struct wire_record *record,
                       struct batch_entry *entry) {
    const void *event = record;
    struct process *process = model_find(recorder, record->process_id);
    if (record->type == WIRE_CONTROL)
        take_order(recorder, event);
    else if (record->type == EVENT_TASK_TOTALS)
        tasks_on_totals(recorder, event);
    else if (record->process_id == EVENT_FROM_RUNNER)
        endings_on_reaped(recorder, NULL, event);
    else if (record->type == WIRE_EXEC)
        tree_on_exec(recorder, event);
    else if (record->type == WIRE_BEGIN || record->type == WIRE_BEGIN_FORKED)
        tree_on_begin(recorder, event);
    else if (record->type == EVENT_RUN_QUEUE)
        threads_on_run_queue(recorder, process, event);
    else if (record->type == WIRE_WAIT_STATE)
        thread_states_on_slot(recorder, process, event);
    else if (!process)
        recorder->notes.counts[NOTE_STRAY_EVENTS]++;
    else if (record->type == WIRE_EXEC_FAILED)
        tree_on_exec_failed(recorder, process);
    else if (!((record->type == WIRE_SAMPLE || record->type == WIRE_WAIT) && recorder->limit_reached))
        take_from_process(recorder, process, record, entry);
}

static void write_run(struct recorder *recorder) {
    recorder->run.elapsed_ns = model_run_time(recorder, recorder->now_ns);
    writer_put_run(recorder->writer, &recorder->run);
    notes_write(&recorder->notes, recorder->writer, recorder->run.id);
}

static void write_early_end(struct recorder *recorder, const char *name, const char *cause) {
    double seconds = (double)model_run_time(recorder, recorder->now_ns) / NS_PER_SECOND;
    char *message =
        memory_format("Collection ended after %.1f s, and the program ran on: %s.", seconds, cause);
    writer_put_note(recorder->writer, &(struct note_row){recorder->run.id, name, message, 1});
    free(message);
}

// What a failed commit lost cannot be referred to again, so from then on only the run's own row is written.
static bool commit(struct recorder *recorder, struct error *reason) {
    tasks_write(recorder);
    threads_write_run_queue(recorder);
    write_run(recorder);
    if (writer_commit(recorder->writer, reason)) return true;
    recorder->store_failed = recorder->run.cpu_is_lower_bound = true;
    recorder->run.cpu_ns = ROW_UNKNOWN;
    writer_recover(recorder->writer);
    write_run(recorder);
    write_early_end(recorder, "write_failed", reason->text);
    struct error ignored;
    writer_commit(recorder->writer, &ignored);
    return false;
}

static bool is_within_limit(struct recorder *recorder, struct error *reason) {
    if (!recorder->data_limit_bytes || recorder->limit_reached ||
        writer_size_bytes(recorder->writer) < recorder->data_limit_bytes)
        return true;
    recorder->limit_reached = true;
    error_set(reason, "the profile reached its --data-limit of %g MB",
              (double)recorder->data_limit_bytes / (1 << 20));
    write_early_end(recorder, "data_limit", reason->text);
    return false;
}

bool recorder_take(struct recorder *recorder, struct batch *batch, struct error *reason) {
    if (recorder->store_failed) return true;
    recorder->notes.counts[NOTE_SAMPLES_DROPPED] += batch->losses.dropped_samples;
    recorder->notes.counts[NOTE_EVENTS_DROPPED] += batch->losses.dropped_events;
    recorder->notes.counts[NOTE_TASKS_DROPPED] += batch->losses.dropped_tasks;
    recorder->notes.counts[NOTE_DAMAGED] += batch->losses.damaged;
    recorder->batch = batch;
    VECTOR_EACH (entry, &batch->entries) {
        // A stray write to the pool can upset the sender's clock.
        struct wire_record *record = batch_record(batch, entry);
        if (record->time_ns < recorder->start_ns || record->time_ns > batch->complete_until_ns)
            record->time_ns = batch->complete_until_ns;
        recorder->now_ns = record->time_ns;
        if (recorder->observing.count) samples_catch_up(recorder, record->time_ns);
        take_event(recorder, record, entry);
    }
    recorder->now_ns = batch->complete_until_ns;
    pauses_switch(recorder, batch->is_paused);
    samples_catch_up(recorder, recorder->now_ns);

    VECTOR_EACH (owner, &recorder->ended_waiters) VECTOR_PUSH(&batch->ended_waiters, *owner);
    recorder->ended_waiters.count = 0;
    recorder->batch = NULL;

    if (recorder->now_ns >= recorder->next_sweep_ns) {
        endings_sweep(recorder);
        thread_states_save_unfinished(recorder);
        symbolizer_inflate_ahead(stacks_symbolizer(recorder->stacks));
        recorder->next_sweep_ns = recorder->now_ns + SWEEP_EVERY_NS;
    }
    if (clock_now_ns() >= recorder->next_commit_ns || writer_watch_files(recorder->writer)) {
        if (!commit(recorder, reason)) return false;
        recorder->next_commit_ns = clock_now_ns() + COMMIT_EVERY_NS;
    }
    return is_within_limit(recorder, reason);
}

bool recorder_is_asked_to_stop(const struct recorder *recorder) { return recorder->is_asked_to_stop; }

void recorder_note_early_end(struct recorder *recorder, uint64_t end_ns, const char *cause) {
    recorder->now_ns = end_ns;
    write_early_end(recorder, "stopped", cause);
}

bool recorder_finish(struct recorder *recorder, uint64_t end_ns, int main_wait_status, struct error *reason) {
    recorder->now_ns = end_ns;
    recorder->run.finished = true;
    recorder->outlasted = main_wait_status == RECORDER_STILL_RUNNING;
    if (recorder->store_failed) {
        write_run(recorder);
        endings_write_main(recorder, main_wait_status);
        return true;
    }
    samples_catch_up(recorder, UINT64_MAX);
    endings_close_all(recorder);
    accounts_settle_run(recorder);
    pauses_switch(recorder, false);
    tasks_finish(recorder);
    recorder->run.cpu_ns = (int64_t)recorder->cpu_ns;
    if (commit(recorder, reason)) return true;
    endings_write_main(recorder, main_wait_status);
    return false;
}

bool recorder_add_lines(struct recorder *recorder, const struct pass_options *options, struct error *reason) {
    if (recorder->store_failed) return true;
    pass_run(recorder->writer, stacks_images(recorder->stacks), stacks_symbolizer(recorder->stacks), options);
    if (writer_commit(recorder->writer, reason)) return true;
    writer_recover(recorder->writer);
    return false;
}
