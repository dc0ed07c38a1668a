#include "model/final_cpu.h"

#include "base/clock.h"
#include "base/excess.h"
#include "domain/frame.h"
#include "model/accounts.h"
#include "model/causes.h"
#include "model/labels.h"
#include "model/liveness.h"
#include "model/tree.h"

#include <sys/param.h>

#define CHILDREN_ROUNDING_NS (20 * NS_PER_MS)

static const struct note_wording note_unseen_children = {
    "children_unseen", "process", "processes",
    "started children past every hook, which had ended before they were found; their time is under "
    "[unsampled]."};

static uint64_t children_ns(const struct process *process) {
    return process->account.reaped_children_ns + process->account.exited_children_ns;
}

static uint64_t own_counted_ns(const struct process *process) {
    return MAX(accounts_counted_ns(process->program), process->account.read_cpu_ns);
}

uint64_t final_cpu_counted_ns(const struct process *process) {
    return MAX(own_counted_ns(process), process->last_cpu_ns) + children_ns(process);
}

// The clock is read a little after `now_ns`, and what the process may have used since does not count.
uint64_t final_cpu_read_clock(const struct model *model, const struct process *process) {
    if (model->source.is_system) return accounts_counted_ns(process->program);
    uint64_t cpu_ns = process_outer_pid(process) ? model->probe.cpu_ns(process_outer_pid(process)) : 0;
    uint64_t late_ns = excess(model->probe.now_ns(), model->now_ns) * process->program->threads.count;
    uint64_t counted_ns = accounts_counted_ns(process->program);
    return cpu_ns <= counted_ns ? cpu_ns : counted_ns + excess(cpu_ns - counted_ns, late_ns);
}

// The most that the process's clock is known to have shown.
static uint64_t known_cpu_ns(const struct process *process) {
    return MAX(process->program->account.timers_cpu_ns,
               process->exit.has_come ? process->exit.cpu_ns : process->account.read_cpu_ns);
}

// Of descendants that are gone without a report, which `ancestor` may have collected unseen. One that did
// report its exit has accounted for those below it.
static uint64_t vanished_ns(const struct model *model, const struct process *ancestor) {
    uint64_t sum_ns = 0;
    MAP_EACH (entry, &model->processes) {
        const struct process *process = entry->pointer, *above = process;
        for (size_t depth = 0; above && above != ancestor && !above->exit.has_come && depth < MAX_TREE_DEPTH;
             depth++)
            above = model_find(model, above->parent_id);
        if (process != ancestor && above == ancestor && liveness_is_gone(model, process, model->probe.exists))
            sum_ns += final_cpu_counted_ns(process);
    }
    return sum_ns;
}

// Of a process that was killed. Whether it collected the children that it was not seen to wait for shows only
// in the size of the total.
static uint64_t own_part_of_total(const struct model *model, const struct process *process,
                                  uint64_t total_ns) {
    const struct program_account *account = &process->program->account;
    uint64_t cpu_ns = excess(total_ns, process->account.reaped_children_ns);
    uint64_t counted_ns = own_counted_ns(process);
    uint64_t noise_ns = causes_step_ns(model) * account->thread_count;
    uint64_t others_ns = process->account.exited_children_ns;
    if (cpu_ns > counted_ns + others_ns + noise_ns) others_ns += vanished_ns(model, process);
    if (cpu_ns + noise_ns >= counted_ns + others_ns) return excess(cpu_ns, others_ns);
    bool collected_some = account->has_timers && cpu_ns > counted_ns + noise_ns;
    return collected_some ? counted_ns : cpu_ns;
}

// The process's own clock at its end. Where nothing tells, the samples do, and the total is a lower bound.
static uint64_t own_cpu_ns(struct model *model, const struct process *process, const struct ending *ending) {
    if (model->source.is_system) return accounts_counted_ns(process->program);
    uint64_t cpu_ns = ending->own_cpu_ns;
    if (ending->total_cpu_ns && process->exit.has_come) {
        cpu_ns = excess(ending->total_cpu_ns, process->exit.children_cpu_ns);
    } else if (ending->total_cpu_ns) {
        cpu_ns = own_part_of_total(model, process, ending->total_cpu_ns);
    } else if (!cpu_ns && !process->exit.has_come) {
        cpu_ns = own_counted_ns(process);
        model->account.is_lower_bound = true;
    }
    return MAX(cpu_ns, known_cpu_ns(process));
}

static bool descends_from(const struct model *model, const struct process *process,
                          const struct process *ancestor) {
    for (size_t depth = 0; process && depth < MAX_TREE_DEPTH; depth++)
        if ((process = model_find(model, process->parent_id)) == ancestor) return true;
    return false;
}

// A debugger also "reaps" threads, with the usage of their whole process. And a child may have collected the
// time of processes that are known.
bool final_cpu_is_of_one_child(const struct model *model, const struct process *reaper, uint64_t cpu_ns) {
    if (reaper->account.exited_children_ns) return false;
    MAP_EACH (entry, &model->processes) {
        const struct process *process = entry->pointer;
        bool is_plain = process->program->account.has_timers && !process->account.has_had_threads &&
                        !process->exec.name && !process->gone_ns;
        if (!is_plain && descends_from(model, process, reaper)) return false;
    }
    pid_t pid = process_outer_pid(reaper);
    if (!pid || !model->probe.children_cpu_ns) return false;
    return model->probe.children_cpu_ns(pid) + CHILDREN_ROUNDING_NS >=
               reaper->account.reaped_children_ns + cpu_ns ||
           !model->probe.exists(pid);
}

// Only their end is known, so they are taken to have run just before it.
static void update_unseen_children(struct model *model, struct process *process, uint64_t cpu_ns,
                                   uint64_t time_ns) {
    struct process_account *account = &process->account;
    uint64_t held_ns = account->unseen_children.cpu_ns, more_ns = excess(cpu_ns, held_ns);
    uint64_t since_ns = MAX(account->children_read.time_ns, process->start_ns);
    shortfall_cancel(&account->unseen_children, excess(held_ns, cpu_ns), 0);
    struct stretch stretch = {MAX(MIN(since_ns, excess(time_ns, more_ns)), process->start_ns), time_ns,
                              more_ns, .cause = CAUSE_HIDDEN_CHILDREN};
    shortfall_add_across_pauses(&account->unseen_children, stretch, &model->pauses, account->children_read);
    account->children_read = pauses_read(&model->pauses, time_ns);
}

void final_cpu_take_children(struct model *model, struct process *process, uint64_t children_cpu_ns) {
    if (children_cpu_ns || !process->account.unseen_children.cpu_ns)
        update_unseen_children(model, process, excess(children_cpu_ns, children_ns(process)), model->now_ns);
}

static void label_unseen_children(struct model *model, struct process *process, uint64_t cpu_ns,
                                  uint64_t time_ns) {
    // The kernel's count lags, so a little more than was read belongs to the same time.
    struct shortfall *unseen = &process->account.unseen_children;
    if (unseen->cpu_ns && cpu_ns > unseen->cpu_ns) {
        struct stretch last = unseen->stretches.items[unseen->stretches.count - 1];
        last.cpu_ns = MIN(cpu_ns - unseen->cpu_ns, CHILDREN_ROUNDING_NS);
        shortfall_add(unseen, last);
    }
    update_unseen_children(model, process, cpu_ns, time_ns);
    while (unseen->cpu_ns) {
        struct stretch stretch = shortfall_take_oldest(unseen);
        if (process->program->not_sampled) stretch.cause = CAUSE_PROGRAM;
        labels_put(model, labels_first_thread(model, process->program), LABEL_UNSAMPLED, stretch);
    }
}

// Returns their time.
static uint64_t settle_unseen_children(struct model *model, struct process *process) {
    uint64_t step_ns = causes_step_ns(model);
    uint64_t unseen_ns = excess(process->exit.children_cpu_ns, children_ns(process));
    if (unseen_ns > step_ns) unseen_ns = excess(unseen_ns, vanished_ns(model, process));
    label_unseen_children(model, process, unseen_ns, process->exit.time_ns);
    uint64_t silent_ns = unseen_ns + process->account.silent_children_ns;
    if (silent_ns > step_ns && silent_ns > process->exit.children_cpu_ns / 2)
        notes_count(&model->notes, &note_unseen_children, 1);
    return unseen_ns;
}

// It follows the exit at once, however long the process then waits to be reaped.
static void label_teardown(struct model *model, struct process *process, uint64_t cpu_ns, uint64_t end_ns) {
    if (!cpu_ns) return;
    uint64_t start_ns = MIN(process->exit.time_ns, end_ns);
    labels_put(model, labels_first_thread(model, process->program), LABEL_TEARDOWN,
               (struct stretch){start_ns, MIN(start_ns + 2 * cpu_ns, end_ns), cpu_ns,
                                .paused_share = model->pauses.last_switch.is_paused});
}

void final_cpu_settle(struct model *model, struct process *process, const struct ending *ending) {
    uint64_t cpu_ns = own_cpu_ns(model, process, ending);
    uint64_t exit_cpu_ns = process->exit.has_come && process->exit.cpu_ns ? known_cpu_ns(process) : cpu_ns;
    uint64_t end_ns = process->exit.has_come ? process->exit.time_ns
                      : process->gone_ns     ? MIN(process->gone_ns, ending->time_ns)
                                             : ending->time_ns;
    process->program->account.is_killed = ending->state == PROCESS_KILLED;

    // Without a report of its own, only the readings tell the children's part of the total.
    uint64_t unseen_ns = 0;
    if (!process->exit.has_come && ending->total_cpu_ns) {
        uint64_t read_ns = process->account.unseen_children.cpu_ns;
        unseen_ns =
            MIN(read_ns ? read_ns + CHILDREN_ROUNDING_NS : 0, excess(cpu_ns, own_counted_ns(process)));
        label_unseen_children(model, process, unseen_ns, end_ns);
    }
    tree_settle_program(model, process, exit_cpu_ns - unseen_ns, end_ns);
    label_teardown(model, process, cpu_ns - exit_cpu_ns, ending->time_ns);
    if (process->exit.has_come) cpu_ns += settle_unseen_children(model, process);
    accounts_book(model, process, cpu_ns);
    process->is_settled = true;
}
