#include "model/thread_accounts.h"

#include "base/clock.h"
#include "base/excess.h"
#include "domain/frame.h"
#include "model/causes.h"
#include "model/labels.h"
#include "model/leftovers.h"

#include <sys/param.h>

#define HOLD_NS NS_PER_SECOND          // For time with a certain cause.
#define FINDING_HOLDS_NS NS_PER_SECOND // A thread that was found blocking is taken to go on with that.

// Beside the fine clock, one tick can make up for about so many, as preload/handler/weight.c decides.
enum { FINE_BACKLOG_STEPS = 14 };

void thread_accounts_begin(struct thread *thread) {
    const struct program *program = thread->program;
    struct thread_account *account = &thread->account;
    thread->is_followed = true;
    account->is_stranger = false;
    account->finding = CAUSE_UNKNOWN;
    if (account->read_ns || program->account.is_late) return;

    // An exec keeps the thread's clock, which is the process's only if that has never had another thread.
    bool is_first = thread->tid == program->process->own_pid;
    account->has_base = !is_first || !program->process->account.has_had_threads;
    account->base_ns = is_first && account->has_base ? program->account.timers_cpu_ns : 0;
}

static uint64_t counted_ns(const struct thread *thread) {
    const struct thread_account *account = &thread->account;
    return account->base_ns + thread->sampled_ns + thread->skipped_ns + account->unsampled_ns;
}

uint64_t thread_accounts_lack_ns(const struct thread *thread, uint64_t cpu_ns) {
    return excess(cpu_ns, counted_ns(thread));
}

// The next tick may stand for what the thread has lacked since then.
static uint64_t tick_reach_ns(const struct thread_account *account) {
    return account->is_fine ? account->fine_since_ns : account->last_tick_ns;
}

static void label(struct model *model, struct thread *thread, struct stretch stretch) {
    thread->account.unsampled_ns += stretch.cpu_ns;
    thread->program->account.unsampled_ns += stretch.cpu_ns;
    if (stretch.end_ns > tick_reach_ns(&thread->account)) thread->account.labelled_ahead_ns += stretch.cpu_ns;
    labels_put(model, thread, LABEL_UNSAMPLED, stretch);
}

static struct stretch take_oldest(struct model *model, struct thread *thread, uint64_t whole_ns) {
    struct stretch stretch = shortfall_take_oldest(&thread->account.shortfall);
    if (!stretch.cause) stretch.cause = causes_of_thread(model, thread, whole_ns);
    return stretch;
}

void thread_accounts_label_all(struct model *model, struct thread *thread) {
    uint64_t whole_ns = thread->account.shortfall.cpu_ns;
    while (thread->account.shortfall.cpu_ns) label(model, thread, take_oldest(model, thread, whole_ns));
}

bool thread_accounts_is_due(const struct model *model, const struct shortfall *shortfall) {
    if (!shortfall->cpu_ns) return false;
    const struct stretch *oldest = shortfall->stretches.items;
    if (cause_is_certain(oldest->cause)) return oldest->end_ns + HOLD_NS < model->now_ns;
    return shortfall->stretches.count > SHORTFALL_MAX_STRETCHES / 2 &&
           shortfall->cpu_ns - oldest->cpu_ns > causes_chance_ns(model, 1);
}

static bool awaits_tick(const struct model *model, const struct thread_account *account) {
    const struct stretch *oldest = account->shortfall.stretches.items;
    return account->is_fine && !cause_is_certain(oldest->cause) &&
           account->shortfall.cpu_ns - oldest->cpu_ns < FINE_BACKLOG_STEPS * causes_step_ns(model);
}

void thread_accounts_label_due(struct model *model, struct thread *thread) {
    struct shortfall *shortfall = &thread->account.shortfall;
    if (thread->program->account.is_idle) shortfall_sharpen(shortfall, model->now_ns);
    while (thread_accounts_is_due(model, shortfall) && !awaits_tick(model, &thread->account))
        label(model, thread, take_oldest(model, thread, shortfall->cpu_ns));
}

// A sample makes up for all that the thread has missed, so what it lacks was spent after its last one.
static uint64_t silent_since_ns(const struct model *model, const struct thread *thread) {
    const struct thread_account *account = &thread->account;
    uint64_t known_ns = MAX(account->read_ns, account->is_stranger ? 0 : thread->start_ns);
    return model->dropped_until_ns > known_ns ? known_ns : MAX(known_ns, account->last_tick_ns);
}

// The program's shortfall tells when. What that does not hold was spent after its last reading, if it fits.
// Returns how much has found no place.
static uint64_t add_lack(struct model *model, struct thread *thread, uint64_t cpu_ns,
                         enum unsampled_cause cause) {
    struct thread_account *account = &thread->account;
    struct program_account *program = &thread->program->account;
    uint64_t since_ns = silent_since_ns(model, thread), step_ns = causes_step_ns(model);
    struct shortfall_claim claim = {cpu_ns, since_ns, (uint64_t)model->run->tick_ns, cause};
    claim.cpu_ns -= shortfall_move(&program->shortfall, &account->shortfall, claim);

    uint64_t start_ns = MAX(since_ns, program->read.time_ns);
    bool is_trusted = account->has_base && program->has_timers;
    uint64_t room_ns = is_trusted ? excess(model->now_ns, start_ns) + step_ns : 0;
    if (claim.cpu_ns > room_ns) {
        struct shortfall_claim earlier = {claim.cpu_ns - room_ns, account->read_ns, claim.slack_ns, cause};
        if (!account->read_ns && thread->has_samples && earlier.cpu_ns > step_ns)
            earlier.cause = CAUSE_LATE_SAMPLER;
        claim.cpu_ns -= shortfall_move(&program->shortfall, &account->shortfall, earlier);
    }
    uint64_t labelled_ns = MIN(claim.cpu_ns, program->labelled_blindly_ns);
    program->labelled_blindly_ns -= labelled_ns;
    account->unsampled_ns += labelled_ns;
    claim.cpu_ns -= labelled_ns;

    struct stretch latest = {MIN(start_ns, MAX(since_ns, excess(model->now_ns, step_ns))), model->now_ns,
                             MIN(claim.cpu_ns, room_ns),
                             .cause = causes_of_all(model, thread->program, start_ns)};
    if (!latest.cause) latest.cause = cause;
    shortfall_add_across_pauses(&account->shortfall, latest, &model->pauses, program->read);
    return claim.cpu_ns - latest.cpu_ns;
}

// From the first on, ticks stand only for what the fine clock misses.
void thread_accounts_on_fine_sample(struct thread *thread, uint64_t time_ns) {
    struct thread_account *account = &thread->account;
    if (account->is_fine) return;
    account->is_fine = true;
    account->labelled_ahead_ns = 0;
    account->fine_since_ns = account->last_tick_ns = MAX(account->last_tick_ns, time_ns);
}

uint64_t thread_accounts_take_tick(struct model *model, struct thread *thread, uint64_t cpu_ns) {
    struct thread_account *account = &thread->account;
    uint64_t step_ns = causes_step_ns(model);
    uint64_t overrun_ns = excess(cpu_ns, account->is_fine ? (uint64_t)model->run->interval_ns : step_ns);
    uint64_t held_ns = shortfall_since_ns(&account->shortfall, tick_reach_ns(account));
    bool was_held_back = account->finding == CAUSE_BLOCKED || account->finding == CAUSE_IGNORED;
    if (was_held_back && overrun_ns > step_ns &&
        (held_ns || model->now_ns < account->found_ns + FINDING_HOLDS_NS)) {
        uint64_t wanted_ns = excess(overrun_ns, account->labelled_ahead_ns);
        shortfall_cancel(&account->shortfall, excess(held_ns, wanted_ns), tick_reach_ns(account));
        add_lack(model, thread, excess(wanted_ns, held_ns), account->finding);
        thread_accounts_label_all(model, thread);
    }
    uint64_t labelled_ns = MIN(overrun_ns, account->labelled_ahead_ns);
    shortfall_cancel(&account->shortfall, cpu_ns - labelled_ns, tick_reach_ns(account));
    account->labelled_ahead_ns = 0;
    return cpu_ns - labelled_ns;
}

static void update(struct model *model, struct thread *thread, uint64_t cpu_ns, enum unsampled_cause cause) {
    struct thread_account *account = &thread->account;
    uint64_t lack_ns = thread_accounts_lack_ns(thread, cpu_ns), held_ns = account->shortfall.cpu_ns;
    shortfall_cancel(&account->shortfall, excess(held_ns, lack_ns), 0);
    uint64_t homeless_ns = lack_ns > held_ns ? add_lack(model, thread, lack_ns - held_ns, cause) : 0;

    shortfall_sharpen(&account->shortfall, model->now_ns);

    // It is from before the program, or the run.
    if (!account->has_base) account->base_ns += homeless_ns;
    account->has_base = true;
    account->read_ns = model->now_ns;
    account->read_cpu_ns = cpu_ns;
}

// The handler blocks its signal too, and on the fine clock a reading often finds it with the next one
// pending.
static bool is_in_handler(const struct model *model, const struct thread *thread,
                          const struct thread_reading *reading) {
    const struct thread_account *account = &thread->account;
    uint64_t missed_ns = excess(thread_accounts_lack_ns(thread, reading->cpu_ns), account->shortfall.cpu_ns);
    return account->is_fine && thread->last_sample_ns > account->read_ns &&
           missed_ns <= MAX(excess(reading->cpu_ns, account->read_cpu_ns) / 2, causes_step_ns(model));
}

void thread_accounts_take_reading(struct model *model, struct thread *thread,
                                  const struct thread_reading *reading) {
    struct thread_account *account = &thread->account;
    bool has_run = reading->cpu_ns > account->read_cpu_ns;
    bool is_short = thread_accounts_lack_ns(thread, reading->cpu_ns) + account->labelled_ahead_ns >
                    2 * causes_step_ns(model);
    uint64_t silence_ns = excess(model->now_ns, thread->account.last_tick_ns);
    bool is_silent = account->is_fine || silence_ns > 2 * causes_step_ns(model);
    bool is_examined = has_run && reading->is_examined && (account->is_stranger || (is_short && is_silent));
    struct thread_reading evidence = *reading;
    evidence.holds_tick &= !is_in_handler(model, thread, reading);
    if (is_examined) causes_examine(model, thread, &evidence);
    update(model, thread, reading->cpu_ns, is_examined ? account->finding : CAUSE_UNKNOWN);
    account->read_turns = reading->turns;
}

void thread_accounts_take_clock(struct model *model, struct thread *thread, uint64_t cpu_ns) {
    update(model, thread, cpu_ns, CAUSE_UNKNOWN);
}

void thread_accounts_carry_on(struct thread *thread, uint64_t read_ns, uint64_t end_ns) {
    struct shortfall *shortfall = &thread->account.shortfall;
    if (!shortfall->cpu_ns) return;
    struct stretch last = shortfall->stretches.items[shortfall->stretches.count - 1];
    if (last.end_ns < read_ns || last.end_ns <= thread->account.last_tick_ns) return;
    double pace = (double)last.cpu_ns / (double)MAX(last.end_ns - last.start_ns, 1);
    uint64_t cpu_ns = (uint64_t)(MIN(1, 2 * pace) * (double)excess(end_ns, read_ns));
    shortfall_move(&thread->program->account.shortfall, shortfall,
                   (struct shortfall_claim){cpu_ns, read_ns, .cause = last.cause});
    shortfall_sharpen(shortfall, UINT64_MAX);
}

static bool has_seen_pause(const struct model *model, uint64_t since_ns) {
    return model->pauses.last_switch.is_paused || model->pauses.last_switch.time_ns > since_ns;
}

void thread_accounts_leave_shortfall(struct model *model, struct thread *thread, struct stretch stretch,
                                     uint64_t since_ns) {
    thread->program->account.left_ns += (int64_t)stretch.cpu_ns;
    stretch.paused_share = 0;
    if (has_seen_pause(model, since_ns))
        thread->program->process->account.paused_ns += (int64_t)stretch.cpu_ns;
    else
        leftovers_add_shortfall(model, thread, stretch);
}

void thread_accounts_leave_surplus(struct model *model, struct program *program, uint64_t cpu_ns,
                                   uint64_t since_ns) {
    program->account.left_ns -= (int64_t)cpu_ns;
    if (has_seen_pause(model, since_ns))
        program->process->account.paused_ns -= (int64_t)cpu_ns;
    else
        leftovers_add_surplus(model, cpu_ns);
}

void thread_accounts_close(struct model *model, struct thread *thread, uint64_t cpu_ns) {
    struct thread_account *account = &thread->account;
    bool has_base = account->has_base;
    if (cpu_ns) thread_accounts_take_clock(model, thread, cpu_ns);
    uint64_t whole_ns = account->shortfall.cpu_ns;
    while (account->shortfall.cpu_ns) {
        struct stretch stretch = take_oldest(model, thread, whole_ns);
        if (cause_is_certain(stretch.cause) || whole_ns > causes_chance_ns(model, 1))
            label(model, thread, stretch);
        else
            thread_accounts_leave_shortfall(model, thread, stretch, thread->start_ns);
    }

    // Chance gives no more than one sample too many.
    uint64_t surplus_ns = cpu_ns && has_base ? excess(counted_ns(thread), cpu_ns) : 0;
    surplus_ns = MIN(surplus_ns, MIN(thread->sampled_ns + thread->skipped_ns, causes_step_ns(model)));
    thread_accounts_leave_surplus(model, thread->program, surplus_ns, thread->start_ns);
}
