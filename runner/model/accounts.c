#include "model/accounts.h"

#include "base/clock.h"
#include "base/excess.h"
#include "domain/frame.h"
#include "model/causes.h"
#include "model/labels.h"
#include "model/leftovers.h"
#include "model/thread_accounts.h"
#include "model/threads.h"

#include <math.h>
#include <sys/param.h>

#define LEAST_SCALE 0.001 // A sample never vanishes.

enum { NOTEWORTHY_PART = 20 }; // A program is unexplained from one such part of its time.

bool accounts_admit(struct model *model, uint64_t cpu_ns) {
    bool fits = cpu_ns <= excess(model->now_ns, model->run->start_ns) + 2 * causes_step_ns(model);
    if (!fits) notes_count(&model->notes, &note_damaged, 1);
    return fits;
}

static void count_sample(struct thread *thread, uint64_t cpu_ns, uint64_t time_ns) {
    struct program_account *account = &thread->program->account;
    uint64_t since_ns = MAX(account->last_sample_ns, account->read.time_ns);
    if (excess(time_ns, since_ns) > account->silence.end_ns - account->silence.start_ns)
        account->silence = (struct stretch){since_ns, time_ns, .cpu_ns = 0};
    account->last_sample_ns = MAX(account->last_sample_ns, time_ns);
    account->sampled_ns += cpu_ns;
    thread->last_sample_ns = MAX(thread->last_sample_ns, time_ns);
    thread->has_samples = true;
    thread->account.is_stranger = false;
}

static uint64_t take_tick(struct model *model, struct thread *thread, uint64_t cpu_ns, uint64_t time_ns) {
    cpu_ns = thread_accounts_take_tick(model, thread, cpu_ns);
    thread->account.last_tick_ns = MAX(thread->account.last_tick_ns, time_ns);
    return cpu_ns;
}

// As preload/handler/pace.c decides.
static bool is_large(const struct sample_event *event) {
    enum { LARGE_STACK_BYTES = 128 * 1024, LARGE_RUNTIME_BYTES = 4 * 1024 };
    size_t size = 0;
    for (size_t index = 0; index < event->window_count; index++) size += event->windows[index].size;
    return size >= LARGE_STACK_BYTES || event->runtime_frames_size >= LARGE_RUNTIME_BYTES;
}

enum sample_kind accounts_add_sample(struct model *model, struct thread *thread,
                                     const struct sample_event *event, uint64_t time_ns, int64_t *value) {
    uint64_t cpu_ns = (uint64_t)event->value;
    bool is_estimate = !thread->has_samples && !event->is_fine && !model->source.is_system;
    if (event->is_fine) thread_accounts_on_fine_sample(thread, time_ns);
    thread->account.is_paced = cpu_ns > causes_step_ns(model) && is_large(event);
    if (!event->is_fine) cpu_ns = take_tick(model, thread, cpu_ns, time_ns);
    count_sample(thread, cpu_ns, time_ns);
    thread->sampled_ns += cpu_ns;
    *value = (int64_t)cpu_ns;
    if (!is_estimate) return SAMPLE_PERIODIC;
    model->account.first_samples_ns += cpu_ns;
    return SAMPLE_FIRST;
}

void accounts_add_skipped(struct model *model, struct thread *thread, uint64_t cpu_ns) {
    cpu_ns = take_tick(model, thread, cpu_ns, model->now_ns);
    count_sample(thread, cpu_ns, model->now_ns);
    thread->program->process->account.paused_ns += (int64_t)cpu_ns;
    thread->skipped_ns += cpu_ns;
}

void accounts_add_kernel_work(struct model *model, struct thread *thread, uint64_t cpu_ns) {
    if (model->pauses.last_switch.is_paused) {
        accounts_add_skipped(model, thread, cpu_ns);
        return;
    }
    uint64_t start_ns = excess(model->now_ns, cpu_ns);
    cpu_ns = take_tick(model, thread, cpu_ns, model->now_ns);
    thread->program->account.sampled_ns += cpu_ns;
    thread->sampled_ns += cpu_ns;
    labels_put(model, thread, LABEL_IO_WORKER, (struct stretch){start_ns, model->now_ns, .cpu_ns = cpu_ns});
}

void accounts_on_estimates(struct model *model, struct thread *thread) {
    uint64_t cpu_ns = thread->account.settled_ns;
    thread->account.settled_ns = 0;
    thread->account.unsampled_ns -= cpu_ns;
    thread->sampled_ns += cpu_ns;
    thread->program->account.relabelled_ns += cpu_ns;
    unsampled_note_take_back(&model->account.unsampled, thread, cpu_ns);
}

void accounts_on_thread_end(struct model *model, struct thread *thread, uint64_t cpu_ns) {
    struct program *program = thread->program;
    if (thread->tid == program->process->own_pid) return;
    program->account.last_end_ns = model->now_ns;
    program->account.ends_with_clock += cpu_ns > 0;
    program->account.ends_without_clock += !cpu_ns && thread->is_followed;

    // Its clock means nothing while samples are held back.
    thread_accounts_close(model, thread, program->defers_ends ? 0 : cpu_ns);
}

void accounts_leave_out_older(struct process *process, uint64_t cpu_ns, uint64_t children_cpu_ns) {
    process->program->account.timers_cpu_ns = cpu_ns;
    process->account.paused_ns += (int64_t)cpu_ns;
    process->account.reaped_children_ns += children_cpu_ns;
}

int64_t accounts_rest_ns(const struct program *program, uint64_t cpu_ns) {
    int64_t rest_ns =
        (int64_t)MAX(cpu_ns, program->account.timers_cpu_ns) - (int64_t)accounts_counted_ns(program);
    MAP_EACH (entry, &program->threads)
        rest_ns -= (int64_t)((const struct thread *)entry->pointer)->account.shortfall.cpu_ns;
    return rest_ns;
}

// When, since the last reading, the program has spent that much without samples.
static struct stretch find_stretch(const struct model *model, const struct program *program, uint64_t cpu_ns,
                                   uint64_t end_ns) {
    const struct program_account *account = &program->account;
    struct stretch whole = {MIN(account->read.time_ns, end_ns), end_ns, cpu_ns,
                            .cause = causes_of_all(model, program, account->read.time_ns)};
    if (account->is_late && account->read.time_ns <= program->start_ns && !model->source.has_older_processes)
        whole.start_ns = MIN(whole.start_ns, excess(end_ns, cpu_ns));

    struct stretch silent = whole;
    silent.start_ns = MIN(MAX(whole.start_ns, account->last_sample_ns), end_ns);
    bool has_dropped = whole.cause == CAUSE_DROPPED;
    if (has_dropped && account->silence.end_ns - account->silence.start_ns > end_ns - silent.start_ns)
        silent.start_ns = account->silence.start_ns, silent.end_ns = account->silence.end_ns;
    uint64_t threads = has_dropped ? MAX(program->threads.count, 1) : program->threads.count <= 1;
    uint64_t room_ns = (silent.end_ns - silent.start_ns + (uint64_t)model->run->tick_ns) * threads;
    return cpu_ns <= room_ns ? silent : whole;
}

// On the fine clock, any later sample may make up for what a thread lacked. Returns what is left.
static uint64_t cancel_on_fine_threads(struct program *program, uint64_t surplus_ns) {
    MAP_EACH (entry, &program->threads) {
        struct thread_account *account = &((struct thread *)entry->pointer)->account;
        if (account->is_fine) surplus_ns -= shortfall_cancel(&account->shortfall, surplus_ns, 0);
    }
    return surplus_ns;
}

// Makes the program's own shortfall what the clock shows beyond all else. Returns any surplus.
static uint64_t update(struct model *model, struct program *program, uint64_t cpu_ns, uint64_t time_ns) {
    struct program_account *account = &program->account;
    int64_t rest_ns = accounts_rest_ns(program, cpu_ns);
    uint64_t lack_ns = (uint64_t)MAX(rest_ns, 0), held_ns = account->shortfall.cpu_ns;
    shortfall_cancel(&account->shortfall, excess(held_ns, lack_ns), 0);
    shortfall_add_across_pauses(&account->shortfall,
                                find_stretch(model, program, excess(lack_ns, held_ns), time_ns),
                                &model->pauses, account->read);
    account->read = pauses_read(&model->pauses, time_ns);
    account->silence = (struct stretch){0};
    shortfall_sharpen(&account->shortfall, time_ns);
    return rest_ns < 0 ? cancel_on_fine_threads(program, (uint64_t)-rest_ns) : 0;
}

void accounts_take_reading(struct model *model, struct program *program, uint64_t cpu_ns) {
    program->account.is_idle = cpu_ns == program->process->account.read_cpu_ns;
    program->process->account.read_cpu_ns = cpu_ns;
    update(model, program, cpu_ns, model->now_ns);
}

void accounts_take_reading_in_exec(struct model *model, struct process *process, uint64_t cpu_ns) {
    struct pending_exec *exec = &process->exec;
    uint64_t known_ns = MAX(exec->cpu_ns, process->account.read_cpu_ns);
    if (!exec->read.time_ns) exec->read = process->program->account.read;
    struct stretch stretch = {MAX(exec->time_ns, exec->read.time_ns), model->now_ns,
                              .cpu_ns = excess(cpu_ns, known_ns + exec->shortfall.cpu_ns)};
    shortfall_add_across_pauses(&exec->shortfall, stretch, &model->pauses, exec->read);
    shortfall_sharpen(&exec->shortfall, model->now_ns);
    exec->read = pauses_read(&model->pauses, model->now_ns);
    exec->read_cpu_ns = cpu_ns;
}

static struct stretch take_oldest(struct model *model, struct program *program) {
    struct program_account *account = &program->account;
    uint64_t whole_ns = account->shortfall.cpu_ns + account->rest_taken_ns;
    struct stretch stretch = shortfall_take_oldest(&account->shortfall);
    account->rest_taken_ns += stretch.cpu_ns;
    if (!stretch.cause) stretch.cause = account->has_timers ? 0 : causes_of_all(model, program, UINT64_MAX);
    if (!stretch.cause)
        stretch.cause = causes_of_rest(model, labels_first_thread(model, program), &stretch, whole_ns);
    return stretch;
}

static void label_rest(struct model *model, struct program *program, struct stretch stretch) {
    struct program_account *account = &program->account;
    account->unsampled_ns += stretch.cpu_ns;
    if (stretch.end_ns > account->threads_read_ns) account->labelled_blindly_ns += stretch.cpu_ns;
    labels_put(model, labels_first_thread(model, program), LABEL_UNSAMPLED, stretch);
}

// Until the threads have been read, the time may be that of one whose next sample makes up for it.
static bool is_due(const struct model *model, const struct program_account *account) {
    if (!thread_accounts_is_due(model, &account->shortfall)) return false;
    const struct stretch *oldest = account->shortfall.stretches.items;
    return cause_is_certain(oldest->cause) || !account->has_timers ||
           oldest->end_ns <= account->threads_read_ns;
}

void accounts_label_due(struct model *model, struct program *program) {
    while (is_due(model, &program->account)) label_rest(model, program, take_oldest(model, program));
    MAP_EACH (entry, &program->threads) thread_accounts_label_due(model, entry->pointer);
}

static bool has_reported_cause(const struct model *model, const struct program_account *account) {
    return !account->has_timers || account->has_gap || model->takes_no_samples;
}

// Over the program's whole life, with what has its label already.
static bool is_beyond_chance(const struct model *model, const struct program_account *account,
                             uint64_t cpu_ns, uint64_t least_ns) {
    uint64_t chance_ns =
        has_reported_cause(model, account) ? 0 : causes_chance_ns(model, account->thread_count);
    return excess(cpu_ns, account->timers_cpu_ns + account->sampled_ns + account->relabelled_ns) >
           MAX(chance_ns, least_ns);
}

void accounts_settle_so_far(struct model *model, struct program *program, uint64_t cpu_ns) {
    if (cpu_ns < program->process->account.read_cpu_ns) cpu_ns = program->process->account.read_cpu_ns;
    update(model, program, cpu_ns, model->now_ns);
    if (!is_beyond_chance(model, &program->account, cpu_ns, 0)) return;
    while (program->account.shortfall.cpu_ns) label_rest(model, program, take_oldest(model, program));
    MAP_EACH (entry, &program->threads) thread_accounts_label_all(model, entry->pointer);
}

void accounts_settle_program(struct model *model, struct program *program, uint64_t cpu_ns, uint64_t end_ns,
                             struct shortfall *carried) {
    struct program_account *account = &program->account;
    // Readings may reach past an exec that no hook has reported.
    uint64_t read_ns = account->read.time_ns, surplus_ns = update(model, program, cpu_ns, end_ns);
    MAP_EACH (entry, &program->threads) {
        struct thread *thread = entry->pointer;
        if (cpu_ns < program->process->account.read_cpu_ns)
            surplus_ns -= shortfall_cancel(&thread->account.shortfall, surplus_ns, 0);
        thread_accounts_carry_on(thread, read_ns, end_ns);
        thread_accounts_close(model, thread, 0);
    }
    bool is_real = account->shortfall.cpu_ns >
                   causes_chance_ns(model, program->threads.count + account->ends_without_clock);
    if (carried && !is_real && !has_reported_cause(model, account)) {
        *carried = account->shortfall;
        account->shortfall = (struct shortfall){0};
    }
    while (account->shortfall.cpu_ns) {
        struct stretch stretch = take_oldest(model, program);
        if (is_real || cause_is_certain(stretch.cause))
            label_rest(model, program, stretch);
        else
            thread_accounts_leave_shortfall(model, labels_first_thread(model, program), stretch,
                                            program->start_ns);
    }
    thread_accounts_leave_surplus(model, program, surplus_ns, program->start_ns);

    uint64_t noteworthy_ns = excess(cpu_ns, account->timers_cpu_ns) / NOTEWORTHY_PART;
    model->account.unsampled.unexplained_programs += !has_reported_cause(model, account) &&
                                                     !model->dropped_until_ns &&
                                                     is_beyond_chance(model, account, cpu_ns, noteworthy_ns);
}

void accounts_book(struct model *model, struct process *process, uint64_t cpu_ns) {
    uint64_t booked_ns = (uint64_t)MAX((int64_t)cpu_ns - process->account.paused_ns, 0);
    model->account.booked_ns += booked_ns - process->account.booked_ns;
    process->account.booked_ns = booked_ns;
}

// Takes what it can off the surplus. Returns the scale of the first samples.
static double absorb_surplus(struct run_account *account) {
    uint64_t *surplus_ns = &account->leftovers.surplus_ns;
    if (!*surplus_ns || !account->first_samples_ns) return 1;
    double first_samples_ns = (double)account->first_samples_ns;
    double scale = fmax(LEAST_SCALE, 1 - (double)*surplus_ns / first_samples_ns);
    *surplus_ns = excess(*surplus_ns, (uint64_t)llround(first_samples_ns * (1 - scale)));
    return scale;
}

struct period accounts_close_period(struct model *model, bool is_last) {
    struct run_account *account = &model->account;
    leftovers_flush(model);
    double scale = absorb_surplus(account);
    uint64_t total_ns = account->booked_ns + (is_last ? 0 : account->leftovers.surplus_ns);
    struct period period = {.start_ns = MAX(account->closed_until_ns, model->run->start_ns),
                            .end_ns = model->now_ns,
                            .cpu_ns = excess(total_ns, account->closed_ns),
                            .first_sample_scale = scale,
                            .cpu_is_lower_bound = account->is_lower_bound};
    account->closed_ns += period.cpu_ns;
    account->closed_until_ns = period.end_ns;
    account->first_samples_ns = 0;
    account->is_lower_bound = false;
    unsampled_note_update(&account->unsampled, &model->notes, model->run, account->closed_ns);
    return period;
}
