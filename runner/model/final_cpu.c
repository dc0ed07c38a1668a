#include "model/final_cpu.h"

#include "base/excess.h"
#include "domain/frame.h"
#include "model/accounts.h"
#include "model/liveness.h"
#include "model/tree.h"

#include <sys/param.h>

static const struct note_wording note_unseen_children = {
    "children_unseen", "process", "processes",
    "started children past every hook, which had ended before they were found; their time is under "
    "[unsampled]."};

static uint64_t children_ns(const struct process *process) {
    return process->account.reaped_children_ns + process->account.exited_children_ns;
}

uint64_t final_cpu_counted_ns(const struct process *process) {
    return MAX(accounts_counted_ns(process->program), process->last_cpu_ns) + children_ns(process);
}

// The clock is read a little after `now_ns`, and what the process may have used since does not count.
uint64_t final_cpu_read_clock(const struct model *model, const struct process *process) {
    uint64_t cpu_ns = process_outer_pid(process) ? model->probe.cpu_ns(process_outer_pid(process)) : 0;
    uint64_t late_ns = excess(model->probe.now_ns(), model->now_ns) * process->program->threads.count;
    uint64_t counted_ns = accounts_counted_ns(process->program);
    return cpu_ns <= counted_ns ? cpu_ns : counted_ns + excess(cpu_ns - counted_ns, late_ns);
}

// The most that the process's clock is known to have shown.
static uint64_t known_cpu_ns(const struct process *process) {
    return MAX(process->program->account.timers_cpu_ns, process->exit.has_come ? process->exit.cpu_ns : 0);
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
    uint64_t counted_ns = accounts_counted_ns(process->program);
    uint64_t noise_ns = (uint64_t)model->run->interval_ns * account->thread_count;
    uint64_t others_ns = process->account.exited_children_ns;
    if (cpu_ns > counted_ns + others_ns + noise_ns) others_ns += vanished_ns(model, process);
    if (cpu_ns + noise_ns >= counted_ns + others_ns) return excess(cpu_ns, others_ns);
    bool collected_some = account->has_timers && cpu_ns > counted_ns + noise_ns;
    return collected_some ? counted_ns : cpu_ns;
}

// The process's own clock at its end. Where nothing tells, the samples do, and the total is a lower bound.
static uint64_t own_cpu_ns(struct model *model, const struct process *process, const struct ending *ending) {
    uint64_t cpu_ns = ending->own_cpu_ns;
    if (ending->total_cpu_ns && process->exit.has_come) {
        cpu_ns = excess(ending->total_cpu_ns, process->exit.children_cpu_ns);
    } else if (ending->total_cpu_ns) {
        cpu_ns = own_part_of_total(model, process, ending->total_cpu_ns);
    } else if (!cpu_ns && !process->exit.has_come) {
        cpu_ns = accounts_counted_ns(process->program);
        model->account.is_lower_bound = true;
    }
    return MAX(cpu_ns, known_cpu_ns(process));
}

// Returns their time.
static uint64_t settle_unseen_children(struct model *model, struct process *process, uint64_t time_ns) {
    uint64_t interval_ns = (uint64_t)model->run->interval_ns;
    uint64_t unseen_ns = excess(process->exit.children_cpu_ns, children_ns(process));
    if (unseen_ns > interval_ns) unseen_ns = excess(unseen_ns, vanished_ns(model, process));
    accounts_add_label(model, process->program, LABEL_UNSAMPLED, unseen_ns, time_ns);
    if (unseen_ns > interval_ns && unseen_ns > process->exit.children_cpu_ns / 2)
        notes_count(&model->notes, &note_unseen_children, 1);
    return unseen_ns;
}

void final_cpu_settle(struct model *model, struct process *process, const struct ending *ending) {
    uint64_t cpu_ns = own_cpu_ns(model, process, ending);
    uint64_t exit_cpu_ns = process->exit.has_come && process->exit.cpu_ns ? known_cpu_ns(process) : cpu_ns;
    tree_settle_program(model, process, exit_cpu_ns);
    accounts_add_label(model, process->program, LABEL_TEARDOWN, cpu_ns - exit_cpu_ns, ending->time_ns);
    if (process->exit.has_come) cpu_ns += settle_unseen_children(model, process, ending->time_ns);
    accounts_book(model, process, cpu_ns);
    process->is_settled = true;
}
