#include "recorder/samples.h"

#include "base/clock.h"
#include "base/memory.h"
#include "recorder/code.h"
#include "recorder/generated.h"
#include "recorder/handed_files.h"
#include "recorder/languages.h"
#include "recorder/large_stacks.h"
#include "recorder/stack_nodes.h"
#include "recorder/stacks.h"
#include "recorder/tasks.h"
#include "recorder/threads.h"
#include "recorder/unoptimised_time.h"
#include "recorder/waits.h"

#include <signal.h>
#include <string.h>

#define LOOK_FOR_CALLERS_EVERY_NS (50 * NS_PER_MS)

enum { MAX_WAITING_SAMPLES = 1024 }; // Of one program.

static void count_incomplete(struct notes *notes, enum unwind_end end) {
    static const enum note causes[] = {[UNWIND_STACK_CUT] = NOTE_STACK_CUT,
                                       [UNWIND_UNKNOWN_CODE] = NOTE_STACK_UNKNOWN_CODE,
                                       [UNWIND_NO_RULE] = NOTE_STACK_NO_RULE,
                                       [UNWIND_TOO_DEEP] = NOTE_STACK_TOO_DEEP};
    if (end != UNWIND_COMPLETE) notes->counts[causes[end]]++;
}

static void store_crash(struct recorder *recorder, const struct wire_fault *crash,
                        const struct sample_row *where) {
    bool names_address =
        crash->signal_code > 0 && crash->signal_code != SI_KERNEL && crash->address <= INT64_MAX;
    writer_add_crash(recorder->writer,
                     &(struct crash_row){where->thread_id, where->stack_id, where->time_ns, crash->signal,
                                         names_address ? (int64_t)crash->address : ROW_UNKNOWN});
}

static bool is_in_library(const struct woven_frame *frame, const char *prefix) {
    const struct mapping *mapping = frame->native && !frame->location_id ? frame->native->mapping : NULL;
    return mapping && mapping->image &&
           strncmp(basename(image_path(mapping->image)), prefix, strlen(prefix)) == 0;
}

// A hook that only stands between the program and libc says nothing. Nor does the code that sent a wait's
// stack.
static void drop_hooks(struct woven_stack *stack, bool is_wait) {
    size_t kept = 0, own = 0;
    while (own + 1 < stack->frames.count && is_in_library(&stack->frames.items[own], "libtickprof")) own++;
    for (size_t index = is_wait ? own : 0; index < stack->frames.count; index++)
        if (index <= own || !is_in_library(&stack->frames.items[index], "libtickprof-waits"))
            stack->frames.items[kept++] = stack->frames.items[index];
    stack->frames.count = kept;
}

static void store(struct recorder *recorder, struct process *process, const struct wire_sample *sample,
                  const struct unwound_stack *native) {
    struct program *program = &process->program;
    const struct woven_stack *stack = languages_weave(recorder, program, sample, native);
    struct event_sample parts;
    event_read_sample(sample, &parts);
    if (recorder->run.analyses & ANALYSIS_THREADING) drop_hooks(&recorder->woven, parts.wait);
    struct thread *thread = threads_get(recorder, program, sample->record.tid);
    struct sample_row row = {.time_ns = model_run_time(recorder, sample->record.time_ns),
                             .metric_id = recorder->metric_ids[WIRE_METRIC_cpu],
                             .value = (int64_t)sample->value,
                             .thread_id = threads_row_id(recorder, program, thread),
                             .stack_id = stack_nodes_store(recorder, process, &sample->record, stack),
                             .kind = thread->has_samples ? SAMPLE_PERIODIC : SAMPLE_FIRST,
                             .scope_id = tasks_scope_of(recorder, sample)};
    if (sample->record.type == WIRE_CRASH) {
        store_crash(recorder, parts.fault, &row);
        return;
    }
    large_stacks_learn(recorder, process, sample, stack, native);
    thread->last_stack_id = row.stack_id;
    if (parts.wait) {
        waits_on_sample(recorder, program, thread, parts.wait, stack, &row);
        return;
    }
    writer_put_sample(recorder->writer, &row);
    if (!recorder->main_thread_id) recorder->main_thread_id = row.thread_id;
    thread->sampled_ns += (uint64_t)row.value;
    thread->active_ns = sample->record.time_ns;
    count_incomplete(&recorder->notes, stack->end);
    unoptimised_time_note(recorder, stack->frames.items[0].location_id ? NULL : stack->frames.items[0].native,
                          &row);
    program->sampled_ns += (uint64_t)row.value;
    if (!thread->has_samples) recorder->first_samples_ns += (uint64_t)row.value;
    thread->has_samples = true;
}

static bool should_wait(struct recorder *recorder, struct process *process,
                        const struct unwound_stack *stack) {
    struct program *program = &process->program;
    bool leaf_is_unknown = !stack->frames.items[0].mapping;
    if (!leaf_is_unknown && !stack->met_unknown_code && stack->end != UNWIND_UNKNOWN_CODE) return false;
    if (program->observation.time_ns) return program->observation.samples.count < MAX_WAITING_SAMPLES;
    if (!leaf_is_unknown && recorder->now_ns < program->next_look_ns) return false;
    code_observe(recorder, process);
    if (!program->observation.mappings.count)
        program->next_look_ns = recorder->now_ns + LOOK_FOR_CALLERS_EVERY_NS;
    return true;
}

// No thread can have run for longer than the run.
static bool is_possible(struct recorder *recorder, uint64_t cpu_ns) {
    bool fits =
        cpu_ns <= (uint64_t)(model_run_time(recorder, recorder->now_ns) + 2 * recorder->run.interval_ns);
    recorder->notes.counts[NOTE_DAMAGED] += !fits;
    return fits;
}

void samples_on_skipped(struct recorder *recorder, struct process *process,
                        const struct wire_skipped *skipped) {
    if (!is_possible(recorder, skipped->cpu_ns)) return;
    int64_t cpu_ns = (int64_t)skipped->cpu_ns;
    process->program.sampled_ns += (uint64_t)cpu_ns;
    process->paused_cpu_ns += cpu_ns;
    struct thread *thread = threads_get(recorder, &process->program, skipped->record.tid);
    thread->has_samples = true;
    thread->skipped_ns += (uint64_t)cpu_ns;
    thread->active_ns = skipped->record.time_ns;
}

void samples_on_sample(struct recorder *recorder, struct process *process, const struct wire_sample *sample) {
    if (sample->metric == WIRE_METRIC_cpu && !is_possible(recorder, sample->value)) return;
    struct program *program = &process->program;
    const struct unwound_stack *stack = stacks_unwind(recorder->stacks, program->space, sample);
    if (should_wait(recorder, process, stack))
        VECTOR_PUSH(&program->observation.samples, memory_copy(sample, sample->record.size));
    else
        store(recorder, process, sample, stack);
}

static void end_observation(struct recorder *recorder, struct process *process, bool still_true) {
    struct program *program = &process->program;
    code_apply_observation(program, still_true);
    VECTOR_EACH (sample, &program->observation.samples) {
        store(recorder, process, *sample, stacks_unwind(recorder->stacks, program->space, *sample));
        free(*sample);
    }
    VECTOR_FREE(&program->observation.samples);
    threads_end_waiting(recorder, program);
}

void samples_catch_up(struct recorder *recorder, uint64_t time_ns) {
    size_t done = 0;
    for (; done < recorder->observing.count; done++) {
        struct process *process = model_find(recorder, recorder->observing.items[done]);
        if (!process || !process->program.observation.time_ns) continue;
        if (process->program.observation.time_ns > time_ns) break;
        end_observation(recorder, process, !process->exec.name);
    }
    if (!done) return;
    recorder->observing.count -= done;
    memmove(recorder->observing.items, recorder->observing.items + done,
            recorder->observing.count * sizeof(uint64_t));
}

void samples_flush(struct recorder *recorder, struct process *process) {
    end_observation(recorder, process, false);
    generated_finish(recorder, process);
    languages_finish(&process->program);
    handed_files_close_before(&process->program, UINT64_MAX);
    large_stacks_forget(&process->program);
}
