#include "recorder/accounts.h"

#include "recorder/pauses.h"
#include "recorder/stacks.h"
#include "recorder/threads.h"

#include <math.h>
#include <string.h>

#define LEAST_SCALE 0.001 // A sample never vanishes.

static void add_row(struct recorder *recorder, uint32_t thread_id, const char *label, uint64_t cpu_ns,
                    uint64_t time_ns) {
    writer_put_sample(recorder->writer,
                      &(struct sample_row){.time_ns = model_run_time(recorder, time_ns),
                                           .metric_id = recorder->metric_ids[WIRE_METRIC_cpu],
                                           .value = (int64_t)cpu_ns,
                                           .thread_id = thread_id,
                                           .stack_id = stacks_store_label(recorder->stacks, label),
                                           .kind = SAMPLE_CLOCK});
}

static double paused_share_of(const struct recorder *recorder, const struct program *program,
                              const char *label) {
    if (strcmp(label, LABEL_START_UP) == 0) return program->began.is_paused;
    if (strcmp(label, LABEL_TEARDOWN) == 0) return recorder->last_switch.is_paused;
    return pauses_share_since(recorder, program->began);
}

void accounts_add_label(struct recorder *recorder, struct process *process, const char *label,
                        uint64_t cpu_ns, uint64_t time_ns) {
    struct program *program = &process->program;
    uint64_t paused_ns = (uint64_t)((double)cpu_ns * paused_share_of(recorder, program, label));
    process->paused_cpu_ns += (int64_t)paused_ns;
    if (!(cpu_ns = model_excess(cpu_ns, paused_ns))) return;
    struct thread *thread = threads_get(recorder, program, process->own_pid);
    if (!thread->row.id) thread->row.start_ns = program->row.start_ns;
    uint32_t thread_id = threads_row_id(recorder, program, thread);
    if (process->id == recorder->main_id || !recorder->main_thread_id) recorder->main_thread_id = thread_id;
    add_row(recorder, thread_id, label, cpu_ns, time_ns);
}

// Each thread's samples are off by less than an interval, in either direction.
static int64_t chance_limit_ns(const struct recorder *recorder, const struct program *program) {
    double by_threads = (double)recorder->run.interval_ns * (2 + 2 * sqrt((double)program->thread_count));
    return (int64_t)by_threads;
}

void accounts_settle_program(struct recorder *recorder, struct process *process, uint64_t cpu_ns) {
    struct program *program = &process->program;
    uint64_t running_ns = model_excess(cpu_ns, program->timers_cpu_ns);
    int64_t missing_ns = (int64_t)running_ns - (int64_t)program->sampled_ns;
    bool has_cause = !program->has_timers || program->has_gap || recorder->limit_reached;
    if (missing_ns <= (has_cause ? 0 : chance_limit_ns(recorder, program))) {
        *(pauses_share_since(recorder, program->began) > 0 ? &process->paused_cpu_ns : &recorder->drift_ns) +=
            missing_ns;
        return;
    }
    accounts_add_label(recorder, process, LABEL_UNSAMPLED, (uint64_t)missing_ns, recorder->now_ns);
    bool matters = (uint64_t)missing_ns > running_ns / 20 && !recorder->notes.counts[NOTE_SAMPLES_DROPPED];
    if (!has_cause && matters)
        recorder->notes.counts[recorder->is_traced ? NOTE_TRACER_MISSED : NOTE_UNEXPLAINED_TIME]++;
}

uint64_t accounts_known_cpu_ns(const struct process *process) {
    uint64_t known_ns = process->program.timers_cpu_ns;
    if (process->has_exited && process->exit_cpu_ns > known_ns) known_ns = process->exit_cpu_ns;
    return known_ns;
}

double accounts_first_sample_scale(const struct recorder *recorder) {
    if (recorder->drift_ns >= 0 || !recorder->first_samples_ns) return 1;
    return fmax(LEAST_SCALE, 1 + (double)recorder->drift_ns / (double)recorder->first_samples_ns);
}

void accounts_settle_run(struct recorder *recorder) {
    if (recorder->drift_ns > 0 && recorder->main_thread_id)
        add_row(recorder, recorder->main_thread_id, LABEL_UNSAMPLED, (uint64_t)recorder->drift_ns,
                recorder->now_ns);
    double scale = accounts_first_sample_scale(recorder);
    if (scale < 1) writer_scale_first_samples(recorder->writer, scale);
}
