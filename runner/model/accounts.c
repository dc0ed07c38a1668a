#include "model/accounts.h"

#include "base/excess.h"
#include "domain/frame.h"
#include "model/threads.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define LEAST_SCALE 0.001 // A sample never vanishes.

enum { NOTEWORTHY_PART = 20 }; // Unexplained time gets a note from one such part of its program's.

static const struct note_wording note_unexplained = {
    "time_unexplained", "program", "programs",
    "used more CPU time than the samples show: on threads that were started past libc and soon ended, with "
    "signals blocked, or between kernel ticks. It is under [unsampled]."};

bool accounts_admit(struct model *model, uint64_t cpu_ns) {
    bool fits = cpu_ns <= excess(model->now_ns, model->run->start_ns) + 2 * (uint64_t)model->run->interval_ns;
    if (!fits) notes_count(&model->notes, &note_damaged, 1);
    return fits;
}

static void set_carrier(struct model *model, struct thread *thread) {
    thread->references++;
    model_release_thread(model, model->account.carrier);
    model->account.carrier = thread;
}

static void tell_label(struct model *model, const struct thread *thread, const char *label, uint64_t cpu_ns,
                       uint64_t time_ns) {
    model->observer.on_label(model->observer.context,
                             &(struct labelled_time){thread, label, MODE_UNKNOWN, cpu_ns, time_ns, time_ns});
}

enum sample_kind accounts_add_sample(struct model *model, struct thread *thread,
                                     const struct sample_event *event, uint64_t time_ns, int64_t *value) {
    uint64_t cpu_ns = (uint64_t)(*value = event->value);
    if (!model->account.carrier) set_carrier(model, thread);
    thread->program->account.sampled_ns += cpu_ns;
    thread->sampled_ns += cpu_ns;
    thread->last_sample_ns = MAX(thread->last_sample_ns, time_ns);
    if (thread->has_samples) return SAMPLE_PERIODIC;
    thread->has_samples = true;
    model->account.first_samples_ns += cpu_ns;
    return SAMPLE_FIRST;
}

void accounts_add_skipped(struct model *model, struct thread *thread, uint64_t cpu_ns) {
    thread->program->account.sampled_ns += cpu_ns;
    thread->program->process->account.paused_ns += (int64_t)cpu_ns;
    thread->skipped_ns += cpu_ns;
    thread->last_sample_ns = model->now_ns;
    thread->has_samples = true;
}

void accounts_add_kernel_work(struct model *model, struct thread *thread, uint64_t cpu_ns) {
    if (model->pauses.last_switch.is_paused) {
        accounts_add_skipped(model, thread, cpu_ns);
        return;
    }
    thread->program->account.sampled_ns += cpu_ns;
    thread->sampled_ns += cpu_ns;
    tell_label(model, threads_publish(model, thread), LABEL_IO_WORKER, cpu_ns, model->now_ns);
}

void accounts_leave_out_older(struct process *process, uint64_t cpu_ns, uint64_t children_cpu_ns) {
    process->program->account.timers_cpu_ns = cpu_ns;
    process->account.paused_ns += (int64_t)cpu_ns;
    process->account.reaped_children_ns += children_cpu_ns;
}

static double paused_share_since(const struct model *model, struct pause_reading earlier) {
    return pauses_share(earlier, pauses_read(&model->pauses, model->now_ns));
}

static double paused_share_of(const struct model *model, const struct program *program, const char *label) {
    if (strcmp(label, LABEL_START_UP) == 0) return program->account.began.is_paused;
    if (strcmp(label, LABEL_TEARDOWN) == 0) return model->pauses.last_switch.is_paused;
    return paused_share_since(model, program->account.last_settled);
}

void accounts_add_label(struct model *model, struct program *program, const char *label, uint64_t cpu_ns,
                        uint64_t time_ns) {
    struct process *process = program->process;
    uint64_t paused_ns = (uint64_t)((double)cpu_ns * paused_share_of(model, program, label));
    process->account.paused_ns += (int64_t)paused_ns;
    if (!(cpu_ns = excess(cpu_ns, paused_ns))) return;
    struct thread *thread = threads_get(model, program, process->own_pid);
    if (!thread->is_published) thread->start_ns = program->start_ns;
    threads_publish(model, thread);
    if (process->is_main || !model->account.carrier) set_carrier(model, thread);
    tell_label(model, thread, label, cpu_ns, MAX(time_ns, model->account.closed_until_ns));
}

void accounts_label_start_up(struct model *model, struct program *program) {
    accounts_add_label(model, program, LABEL_START_UP, program->account.start_up_ns, program->start_ns);
    program->account.start_up_ns = 0;
}

static bool has_known_cause(const struct model *model, const struct program_account *account) {
    return !account->has_timers || account->has_gap || model->takes_no_samples;
}

// What the clock shows beyond the samples, over the program's whole life.
static int64_t missing_ns(const struct program_account *account, uint64_t cpu_ns) {
    return (int64_t)excess(cpu_ns, account->timers_cpu_ns) - (int64_t)account->sampled_ns;
}

// Each thread's samples are off by less than an interval, in either direction.
static bool is_beyond_chance(const struct model *model, const struct program_account *account,
                             uint64_t cpu_ns) {
    double limit_ns = (double)model->run->interval_ns * (2 + 2 * sqrt((double)account->thread_count));
    return missing_ns(account, cpu_ns) > (has_known_cause(model, account) ? 0 : (int64_t)limit_ns);
}

void accounts_settle_so_far(struct model *model, struct program *program, uint64_t cpu_ns) {
    struct program_account *account = &program->account;
    if (!is_beyond_chance(model, account, cpu_ns)) return;
    uint64_t more_ns = excess((uint64_t)missing_ns(account, cpu_ns), account->unsampled_ns);
    accounts_add_label(model, program, LABEL_UNSAMPLED, more_ns, model->now_ns);
    account->unsampled_ns += more_ns;
    account->last_settled = pauses_read(&model->pauses, model->now_ns);
}

void accounts_settle_program(struct model *model, struct program *program, uint64_t cpu_ns) {
    struct program_account *account = &program->account;
    bool is_unexplained = !has_known_cause(model, account) && !model->has_dropped_samples &&
                          is_beyond_chance(model, account, cpu_ns);
    uint64_t noteworthy_ns = excess(cpu_ns, account->timers_cpu_ns) / NOTEWORTHY_PART;
    if (is_unexplained && missing_ns(account, cpu_ns) > (int64_t)noteworthy_ns)
        notes_count(&model->notes, &note_unexplained, 1);

    accounts_settle_so_far(model, program, cpu_ns);
    int64_t chance_ns = missing_ns(account, cpu_ns) - (int64_t)account->unsampled_ns;
    if (paused_share_since(model, account->began) > 0)
        program->process->account.paused_ns += chance_ns;
    else
        model->account.drift_ns += chance_ns;
}

void accounts_book(struct model *model, struct process *process, uint64_t cpu_ns) {
    uint64_t booked_ns = (uint64_t)MAX((int64_t)cpu_ns - process->account.paused_ns, 0);
    model->account.booked_ns += booked_ns - process->account.booked_ns;
    process->account.booked_ns = booked_ns;
}

// Takes what it can off the drift. Returns the scale of the first samples.
static double absorb_drift(struct model *model) {
    struct run_account *account = &model->account;
    if (account->drift_ns > 0 && account->carrier) {
        tell_label(model, account->carrier, LABEL_UNSAMPLED, (uint64_t)account->drift_ns, model->now_ns);
        account->drift_ns = 0;
    }
    if (account->drift_ns >= 0 || !account->first_samples_ns) return 1;
    double first_samples_ns = (double)account->first_samples_ns;
    double scale = fmax(LEAST_SCALE, 1 + (double)account->drift_ns / first_samples_ns);
    account->drift_ns += llround(first_samples_ns * (1 - scale));
    return scale;
}

struct period accounts_close_period(struct model *model, bool is_last) {
    struct run_account *account = &model->account;
    double scale = absorb_drift(model);
    int64_t total_ns = (int64_t)account->booked_ns - (is_last ? 0 : account->drift_ns);
    struct period period = {.start_ns = MAX(account->closed_until_ns, model->run->start_ns),
                            .end_ns = model->now_ns,
                            .cpu_ns = excess((uint64_t)MAX(total_ns, 0), account->closed_ns),
                            .first_sample_scale = scale,
                            .cpu_is_lower_bound = account->is_lower_bound};
    account->closed_ns += period.cpu_ns;
    account->closed_until_ns = period.end_ns;
    account->first_samples_ns = 0;
    account->is_lower_bound = false;
    return period;
}
