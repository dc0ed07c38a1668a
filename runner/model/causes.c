#include "model/causes.h"

#include "base/clock.h"
#include "base/excess.h"
#include "model/threads.h"

#include <math.h>
#include <string.h>

#define MAX_THREAD_EXIT_NS (300 * NS_PER_US)
#define PLACING_NS (100 * NS_PER_MS) // By then a late sampler has reached the threads that work.

uint64_t causes_chance_ns(const struct model *model, uint64_t thread_count) {
    return (uint64_t)((double)causes_step_ns(model) * (2 + 2 * sqrt((double)thread_count)));
}

void causes_on_gap(struct program *program, int tid, enum wire_gap_cause gap) {
    static const enum unsampled_cause causes[WIRE_GAP_COUNT] = {[WIRE_GAP_NO_TIMER] = CAUSE_NO_TIMER,
                                                                [WIRE_GAP_OWN_SIGPROF] = CAUSE_OWN_SIGPROF,
                                                                [WIRE_GAP_SECCOMP] = CAUSE_SECCOMP,
                                                                [WIRE_GAP_USER_CHANGED] = CAUSE_USER_CHANGED,
                                                                [WIRE_GAP_MEMORY_LIMIT] = CAUSE_MEMORY_LIMIT};
    if (!causes[gap]) return;
    program->account.gap = causes[gap];
    program->account.has_gap = true;
    struct thread *thread = threads_find(program, tid);
    if (thread) thread->account.has_gap = true;
}

enum unsampled_cause causes_of_all(const struct model *model, const struct program *program,
                                   uint64_t since_ns) {
    if (program->not_sampled) return CAUSE_PROGRAM;
    if (model->takes_no_samples) return CAUSE_STOPPED;
    if (!program->account.has_timers) return CAUSE_HIDDEN_CHILDREN;
    return model->dropped_until_ns > since_ns ? CAUSE_DROPPED : CAUSE_UNKNOWN;
}

// What holds whatever the thread does.
static enum unsampled_cause standing_cause(const struct thread *thread) {
    const struct program_account *program = &thread->program->account;
    if (thread->account.is_stranger && strncmp(thread->name.text, "iou-", strlen("iou-")) == 0)
        return CAUSE_IO_WORKER;

    // The gap of a new thread may have been reported by the one that made it.
    bool may_lack_timer = thread->account.is_stranger || (thread->program->is_placed && !thread->has_samples);
    bool has_gap = thread->account.has_gap ||
                   (program->gap == CAUSE_NO_TIMER ? may_lack_timer : program->gap != CAUSE_OWN_SIGPROF);
    if (program->gap && has_gap) return program->gap;
    if (!thread->account.is_stranger) return CAUSE_UNKNOWN;
    return program->is_late ? CAUSE_LATE_SAMPLER : CAUSE_HIDDEN_THREADS;
}

static uint64_t key_of(const struct program *program) { return map_key_of_string(0, program->name).first; }

// A tracer's stops cut every turn short, so there only the kernel's own count tells of ticks without samples.
static bool has_lost_ticks(const struct program *program, uint64_t ticks_ns) {
    uint64_t counted_ns = program->account.timers_cpu_ns + program->account.sampled_ns;
    return excess(ticks_ns, counted_ns) > excess(program->process->account.read_cpu_ns, counted_ns) / 2;
}

// A thread whose turns are longer than a tick must have met ticks.
static enum unsampled_cause cause_in(const struct model *model, const struct thread *thread,
                                     const struct thread_reading *reading) {
    const struct thread_account *account = &thread->account;
    uint64_t cpu_ns = excess(reading->cpu_ns, account->read_cpu_ns);
    uint64_t turns = excess(reading->turns, account->read_turns);
    if (reading->is_dying) return CAUSE_DYING;
    if (account->is_paced) return CAUSE_PACED;
    if (reading->holds_tick && !model->source.shields_calls) return CAUSE_BLOCKED;
    if (reading->holds_tick) return CAUSE_SIGNAL_LOST;
    if (reading->ignores_sigprof && !thread->program->is_placed) return CAUSE_IGNORED;
    if (reading->is_traced && has_lost_ticks(thread->program, reading->process_ticks_ns)) return CAUSE_TRACER;
    if (account->is_fine) return CAUSE_KERNEL_BETWEEN_TICKS;
    if (turns && cpu_ns / turns < (uint64_t)model->run->tick_ns * 9 / 10) return CAUSE_BETWEEN_TICKS;
    return reading->is_traced ? CAUSE_TRACER : CAUSE_SIGNAL_LOST;
}

void causes_examine(struct model *model, struct thread *thread, const struct thread_reading *reading) {
    struct thread_account *account = &thread->account;
    if ((account->finding = standing_cause(thread))) return;
    if (causes_of_all(model, thread->program, account->read_ns)) return;
    account->finding = cause_in(model, thread, reading);
    account->found_ns = model->now_ns;
    if (account->finding == CAUSE_DYING) return;
    model->account.last_finding = account->finding;
    model->account.last_finding_key = key_of(thread->program);
}

// Threads that end before they can be examined are taken to be like one of their program that was.
static enum unsampled_cause finding_of_kin(const struct model *model, const struct program *program) {
    return model->account.last_finding_key == key_of(program) ? model->account.last_finding : CAUSE_UNKNOWN;
}

enum unsampled_cause causes_of_thread(const struct model *model, const struct thread *thread,
                                      uint64_t cpu_ns) {
    const struct thread_account *account = &thread->account;
    const struct program *program = thread->program;
    uint64_t step_ns = causes_step_ns(model);
    enum unsampled_cause cause = standing_cause(thread);
    if (cause) return cause;
    if (account->is_paced) return CAUSE_PACED;
    if (account->is_fine && cpu_ns < (uint64_t)model->run->interval_ns / 2) return CAUSE_AFTER_LAST_SAMPLE;
    if (account->is_fine && !cause_is_certain(account->finding)) return CAUSE_KERNEL_BETWEEN_TICKS;
    enum unsampled_cause odd_end = thread->has_samples                        ? CAUSE_AFTER_LAST_SAMPLE
                                   : thread->tid == program->process->own_pid ? CAUSE_SHORT_PROGRAM
                                                                              : CAUSE_SHORT_THREAD;
    if (cpu_ns <= step_ns + step_ns / 4) return odd_end;
    if (account->finding) return account->finding;
    if (program->account.is_killed && thread->has_samples && cpu_ns > causes_chance_ns(model, 1))
        return CAUSE_DYING;
    if ((cause = finding_of_kin(model, program))) return cause;

    // One that has run almost without a break must have met ticks.
    uint64_t silence_ns =
        excess(model->now_ns, thread->has_samples ? thread->last_sample_ns : thread->start_ns);
    return cpu_ns > 2 * step_ns && cpu_ns > silence_ns - silence_ns / 5 ? CAUSE_SIGNAL_LOST : odd_end;
}

enum unsampled_cause causes_of_rest(const struct model *model, const struct thread *first_thread,
                                    const struct stretch *stretch, uint64_t cpu_ns) {
    const struct program *program = first_thread->program;
    const struct program_account *account = &program->account;
    if (account->gap) return account->gap;
    if (account->is_late && stretch->start_ns < program->start_ns + PLACING_NS) return CAUSE_LATE_SAMPLER;

    // In a program with the preload, only threads that the scout has found end without a clock.
    if (account->has_strangers || (account->ends_without_clock && !program->is_placed))
        return account->is_late ? CAUSE_LATE_SAMPLER : CAUSE_HIDDEN_THREADS;
    if (account->ends_without_clock) {
        enum unsampled_cause cause = finding_of_kin(model, program);
        return cause_is_certain(cause) ? cause : CAUSE_SHORT_THREAD;
    }
    if (account->ends_with_clock > 1 && cpu_ns <= account->ends_with_clock * MAX_THREAD_EXIT_NS)
        return CAUSE_THREAD_EXITS;

    // It is on the process's clock, and on that of no thread that was announced.
    if (stretch->end_ns <= account->threads_read_ns &&
        cpu_ns > causes_chance_ns(model, program->threads.count))
        return CAUSE_HIDDEN_THREADS;
    return causes_of_thread(model, first_thread,
                            cpu_ns / (program->threads.count ? program->threads.count : 1));
}
