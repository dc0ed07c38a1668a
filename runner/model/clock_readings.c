#include "model/clock_readings.h"

#include "base/clock.h"
#include "base/excess.h"
#include "model/accounts.h"
#include "model/causes.h"
#include "model/endings.h"
#include "model/final_cpu.h"
#include "model/thread_accounts.h"
#include "model/thread_names.h"
#include "model/threads.h"
#include "model/tree.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define PERIOD_NS (50 * NS_PER_MS)
#define CHILDREN_PERIOD_NS (200 * NS_PER_MS)

// The budget, as the time that must pass for each reading. A clock takes about 1 us and a file in /proc 15,
// so each kind uses at most 0.3% of a core.
#define PER_CLOCK_NS (500 * NS_PER_US)
#define PER_FILE_NS (5 * NS_PER_MS)
#define SAVED_UP_NS NS_PER_SECOND
enum { THREADS_PER_CLOCK = 32 }; // The kernel sums a process's clock over its threads.

#define NEW_THREAD_NS (500 * NS_PER_US) // A hook announces a thread before it has used that.
#define EXITING_NS (200 * NS_PER_MS)    // A thread may be listed that long after it has reported its end.

static bool is_readable(const struct model *model, const struct process *process) {
    const struct program *program = process->program;

    // Until an attach has succeeded, it is not known how much of the clock is older than the run.
    if (model->source.has_older_processes && process->is_main && program->is_placeholder) return false;
    return process_outer_pid(process) && !process->exit.has_come && !process->gone_ns &&
           (process->exec.name || !program->is_placeholder || program->account.has_timers);
}

static void spend_files(struct model *model, uint64_t now_ns, size_t count) {
    uint64_t *spent_until_ns = &model->clocks.files_spent_until_ns;
    *spent_until_ns = MAX(*spent_until_ns, excess(now_ns, SAVED_UP_NS)) + count * PER_FILE_NS;
}

// The samples of the time by which the events lag behind are still to come.
static bool falls_short(const struct model *model, const struct process *process,
                        const struct clock_reading *reading) {
    const struct program *program = process->program;
    const struct program_account *account = &program->account;
    uint64_t used_ns = excess(reading->cpu_ns, process->account.read_cpu_ns);
    if (process->exec.name || !used_ns) return false;
    if (account->threads_fall_short) return true;
    uint64_t window_ns = MAX(excess(reading->read_ns, account->read.time_ns), 1);
    double lag_share = fmin(1, (double)excess(reading->read_ns, model->now_ns) / (double)window_ns);
    uint64_t cpu_ns = reading->cpu_ns - (uint64_t)((double)used_ns * lag_share);
    uint64_t examined_ns =
        account->shortfall.cpu_ns - shortfall_since_ns(&account->shortfall, account->threads_read_ns);
    return accounts_rest_ns(program, cpu_ns) >
           (int64_t)(examined_ns + causes_chance_ns(model, program->threads.count) / 2);
}

static void read_threads(struct model *model, const struct process *process, struct clock_reading *reading) {
    pid_t pid = process_outer_pid(process);
    model->probe.list_threads(pid, &reading->threads);
    size_t files = 1 + reading->threads.count;
    VECTOR_EACH (each, &reading->threads) {
        const struct thread *thread =
            process->pid_namespace ? NULL : threads_find(process->program, each->tid);
        if (thread && (each->cpu_ns == thread->account.read_cpu_ns ||
                       thread_accounts_lack_ns(thread, each->cpu_ns) <= causes_step_ns(model)))
            continue;
        model->probe.examine_thread(pid, each);
        files++;
    }
    reading->cpu_ns = MAX(reading->cpu_ns, model->probe.cpu_ns(pid));
    reading->read_ns = model->probe.now_ns();
    spend_files(model, reading->read_ns, files);
}

// A process collects a child's time only by running.
static void read_children(struct model *model, struct process *process, struct clock_reading *reading) {
    struct process_account *account = &process->account;
    if (reading->cpu_ns == account->cpu_at_children_ns ||
        reading->read_ns < MAX(account->children_asked_ns, process->start_ns) + CHILDREN_PERIOD_NS)
        return;
    reading->children_cpu_ns = model->probe.children_cpu_ns(process_outer_pid(process));
    reading->has_children = true;
    account->cpu_at_children_ns = reading->cpu_ns;
    account->children_asked_ns = reading->read_ns;
    spend_files(model, reading->read_ns, 1);
}

static int compare_longest_unread(const void *left_item, const void *right_item) {
    const struct process *left = *(struct process *const *)left_item,
                         *right = *(struct process *const *)right_item;
    return COMPARE(left->program->account.threads_read_ns, right->program->account.threads_read_ns);
}

static void read_process(struct model *model, struct process *process) {
    struct clock_reading reading = {process->id, .cpu_ns = model->probe.cpu_ns(process_outer_pid(process))};
    reading.read_ns = model->probe.now_ns();
    if (!reading.cpu_ns) return;
    bool has_budget = model->probe.list_threads && model->clocks.files_spent_until_ns < reading.read_ns;
    if (has_budget && falls_short(model, process, &reading)) read_threads(model, process, &reading);

    // The rest of the budget is kept for threads.
    if (has_budget && model->clocks.files_spent_until_ns + SAVED_UP_NS / 2 < reading.read_ns)
        read_children(model, process, &reading);
    VECTOR_PUSH(&model->clocks.readings, reading);
}

void clock_readings_poll(struct model *model) {
    uint64_t now_ns = model->probe.now_ns();
    if (model->source.is_system ||
        now_ns < MAX(model->clocks.next_poll_ns, model->run->start_ns + PERIOD_NS / 2))
        return;
    process_list list = {0};
    MAP_EACH (entry, &model->processes)
        if (is_readable(model, entry->pointer)) VECTOR_PUSH(&list, entry->pointer);
    VECTOR_SORT(&list, compare_longest_unread);
    size_t clocks = 0;
    VECTOR_EACH (process, &list) {
        read_process(model, *process);
        clocks += 1 + (*process)->program->threads.count / THREADS_PER_CLOCK;
    }
    VECTOR_FREE(&list);
    model->clocks.next_poll_ns = now_ns + MAX(PERIOD_NS, clocks * PER_CLOCK_NS);
}

// NULL for one that may be about to be announced.
static struct thread *thread_of(struct model *model, struct program *program,
                                const struct thread_reading *reading) {
    struct thread *thread = threads_find(program, reading->own_tid);
    if (thread || !reading->is_examined || reading->cpu_ns < NEW_THREAD_NS) return thread;
    thread = threads_get(model, program, reading->own_tid);
    thread->account.is_stranger = true;
    thread_names_set(model, program, thread->tid, reading->name, NAME_INHERITED, model->now_ns);

    // It may be one that has ended, so only what it uses from now on is its own.
    if (program->account.last_end_ns && model->now_ns < program->account.last_end_ns + EXITING_NS) {
        thread->account.has_base = true;
        thread->account.base_ns = thread->account.read_cpu_ns = reading->cpu_ns;
    }
    return thread;
}

// No event tells of their ends.
static void end_strangers(struct model *model, struct program *program) {
    VECTOR(int) gone = {0};
    MAP_EACH (entry, &program->threads) {
        const struct thread *thread = entry->pointer;
        if (thread->account.is_stranger && thread->account.read_ns < model->now_ns && !thread->sampled_ns)
            VECTOR_PUSH(&gone, thread->tid);
    }
    VECTOR_EACH (tid, &gone) {
        struct thread *thread = threads_find(program, *tid);
        thread_accounts_carry_on(thread, thread->account.read_ns, model->now_ns);
        thread_accounts_close(model, thread, 0);
        threads_on_end(model, program, *tid, 0);
    }
    VECTOR_FREE(&gone);
}

static void take_threads(struct model *model, struct program *program, const struct clock_reading *reading) {
    struct program_account *account = &program->account;
    account->threads_fall_short = false;
    VECTOR_EACH (each, &reading->threads) {
        struct thread *thread = thread_of(model, program, each);
        if (!thread) continue;
        uint64_t held_ns = thread->account.shortfall.cpu_ns;
        thread_accounts_take_reading(model, thread, each);
        if (thread->account.shortfall.cpu_ns < held_ns + NEW_THREAD_NS) continue;
        account->has_strangers |= thread->account.is_stranger && !thread->sampled_ns;
        account->threads_fall_short |=
            thread->account.is_stranger || thread->account.shortfall.cpu_ns > held_ns + causes_step_ns(model);
    }
    end_strangers(model, program);
    account->threads_read_ns = model->now_ns;
}

static void take_reading(struct model *model, const struct clock_reading *reading) {
    struct process *process = model_find(model, reading->process_id);
    if (!process || !is_readable(model, process) || reading->cpu_ns < process->account.read_cpu_ns) return;
    if (process->is_confirmed) endings_accept_overdue_exec(model, process);
    struct program *program = process->program;
    if (reading->has_children) final_cpu_take_children(model, process, reading->children_cpu_ns);
    if (process->exec.name) {
        accounts_take_reading_in_exec(model, process, reading->cpu_ns);
    } else if (!program->defers_ends) {
        accounts_take_reading(model, program, reading->cpu_ns);
        if (reading->threads.count) take_threads(model, program, reading);
        accounts_label_due(model, program);
    }
}

void clock_readings_catch_up(struct model *model, uint64_t time_ns) {
    struct clock_readings *clocks = &model->clocks;
    uint64_t now_ns = model->now_ns;
    size_t done = 0;
    VECTOR_EACH (reading, &clocks->readings) {
        if (reading->read_ns > time_ns) break;
        model->now_ns = reading->read_ns;
        if (reading->read_ns <= now_ns) take_reading(model, reading);
        VECTOR_FREE(&reading->threads);
        done++;
    }
    model->now_ns = now_ns;
    if (!done) return;
    clocks->readings.count -= done;
    memmove(clocks->readings.items, clocks->readings.items + done,
            clocks->readings.count * sizeof *clocks->readings.items);
}

static uint64_t read_thread_clock(const struct model *model, const struct thread *thread) {
    const struct process *process = thread->program->process;
    pid_t pid = process_outer_pid(process);
    if (!pid || !model->probe.thread_cpu_ns) return 0;
    if (!process->pid_namespace) return model->probe.thread_cpu_ns(pid, thread->tid);
    thread_reading_list list = {0};
    uint64_t cpu_ns = 0;
    model->probe.list_threads(pid, &list);
    VECTOR_EACH (each, &list) {
        model->probe.examine_thread(pid, each);
        if (each->is_examined && each->own_tid == thread->tid) cpu_ns = each->cpu_ns;
    }
    VECTOR_FREE(&list);
    return cpu_ns;
}

bool clock_readings_settle_thread(struct model *model, struct thread *thread) {
    uint64_t cpu_ns = read_thread_clock(model, thread);
    if (!cpu_ns || thread->program->defers_ends) return false;

    // The clock is read after `now_ns`, and the thread is taken to have kept its pace since.
    const struct thread_account *account = &thread->account;
    uint64_t read_ns = model->probe.now_ns(), since_ns = MAX(account->read_ns, thread->start_ns);
    uint64_t used_ns = excess(cpu_ns, MAX(account->read_cpu_ns, account->base_ns));
    double pace = fmin(1, (double)used_ns / (double)MAX(excess(read_ns, since_ns), 1));
    thread_accounts_take_clock(model, thread,
                               excess(cpu_ns, (uint64_t)(pace * (double)excess(read_ns, model->now_ns))));
    thread_accounts_label_all(model, thread);
    thread->account.settled_ns = account->unsampled_ns;
    return true;
}
