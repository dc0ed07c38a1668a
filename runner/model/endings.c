#include "model/endings.h"

#include "base/clock.h"
#include "base/excess.h"
#include "model/final_cpu.h"
#include "model/liveness.h"
#include "model/threads.h"
#include "model/tree.h"

#include <sys/param.h>
#include <sys/wait.h>

#define FAILED_EXEC_CPU_NS (10 * NS_PER_MS) // An exec that fails takes far less.

static const struct note_wording note_end_unseen = {
    "ends_unseen", "process", "processes",
    "ended where no profiled process saw it, so the exit status and the last CPU time are unknown."};

static uint64_t exit_total_ns(const struct process *process) {
    return process->exit.has_come ? process->exit.cpu_ns + process->exit.children_cpu_ns : 0;
}

static void uncount_exit(struct process *parent, const struct process *child) {
    if (parent)
        parent->account.exited_children_ns = excess(parent->account.exited_children_ns, exit_total_ns(child));
}

void endings_on_exit(struct model *model, struct process *process, const struct exit_event *exit) {
    struct process *parent = model_find(model, process->parent_id);
    uncount_exit(parent, process);
    process->exit =
        (struct exit_report){true, exit->code, model->now_ns, exit->cpu_ns, exit->children_cpu_ns};
    if (parent) parent->account.exited_children_ns += exit_total_ns(process);
}

static void tell_ending(struct model *model, struct process *process, const struct ending *ending) {
    process->state = ending->state;
    process->status = ending->status;
    if (ending->state != PROCESS_RUNNING) process->end_ns = MAX(ending->time_ns, process->start_ns);
    model->observer.on_process(model->observer.context, process);
}

static void end_process(struct model *model, struct process *process, const struct ending *ending) {
    bool runs_on = ending->state == PROCESS_RUNNING;
    tree_confirm(model, process);
    model->observer.on_last_samples(model->observer.context, process->program);
    tree_accept_silent_exec(model, process,
                            runs_on ? "had not reached tickprof when the run ended"
                                    : "never reached tickprof (it ended in the loader, or is in a sandbox)");
    struct program *program = process->program;
    if (ending->state == PROCESS_KILLED && program->account.has_timers && model->source.signals_program)
        suspects_on_death(&model->suspects, &model->notes, program->name, ending->status, program->is_placed);
    final_cpu_settle(model, process, ending);
    model->observer.on_process_end(model->observer.context, program,
                                   process->exit.has_come ? process->exit.time_ns : ending->time_ns);
    threads_end_all(model, program, runs_on ? 0 : ending->time_ns);
    tell_ending(model, process, ending);
    tree_remove(model, process);
}

static struct ending ending_of(int wait_status, uint64_t time_ns, uint64_t total_cpu_ns) {
    bool killed = WIFSIGNALED(wait_status);
    return (struct ending){.state = killed ? PROCESS_KILLED : PROCESS_EXITED,
                           .status = killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status),
                           .time_ns = time_ns,
                           .total_cpu_ns = total_cpu_ns};
}

void endings_tell_main(struct model *model, int wait_status) {
    struct ending ending = ending_of(wait_status, model->now_ns, 0);
    if (model->main) tell_ending(model, model->main, &ending);
}

// For a child that sent nothing: that of a vfork whose exec failed, or one made without libc.
static void end_silent_child(struct model *model, struct process *reaper, int pid, struct ending ending) {
    uint64_t id = (model->now_ns << 24 ^ (uint64_t)pid << 1) | 2; // Even, unlike those that processes choose.
    if (model_find(model, id)) return;
    bool has_own_usage = !reaper || final_cpu_is_of_one_child(model, reaper, ending.total_cpu_ns);
    struct process *process = tree_add(model, id, reaper);
    tree_set_pid(model, process, reaper ? reaper->pid_namespace : 0, pid);
    if (has_own_usage) {
        uint64_t earliest_ns = reaper ? reaper->start_ns : model->run->start_ns;
        process->start_ns = MAX(excess(model->now_ns, ending.total_cpu_ns), earliest_ns);
        process->program->start_ns = process->program->account.read.time_ns = process->start_ns;
    } else {
        ending.total_cpu_ns = 0, ending.own_cpu_ns = 1; // Its time is in its reaper's account.
    }
    if (reaper) {
        reaper->account.reaped_children_ns += ending.total_cpu_ns;
        reaper->account.silent_children_ns += ending.total_cpu_ns;
        if (!ending.total_cpu_ns) ending.own_cpu_ns = 1;
    }
    end_process(model, process, &ending);
}

// A debugger hears of an end first, but the usage goes to the parent, or to whoever has adopted the process.
static bool gets_usage(const struct model *model, const struct process *reaper,
                       const struct process *process) {
    const struct process *parent = model_find(model, process->parent_id);
    if (!reaper) return true;
    if (process == reaper || process->is_main) return false;
    return parent == reaper || !parent || parent->exit.has_come || parent->gone_ns ||
           (process_outer_pid(parent) && !model->probe.is_running(process_outer_pid(parent)));
}

void endings_on_reaped(struct model *model, struct process *reaper, const struct reaped_event *reaped) {
    struct ending ending = ending_of(reaped->wait_status, model->now_ns, reaped->cpu_ns);
    struct process *process =
        map_get_pointer(&model->processes_by_pid, MAP_KEY(reaper ? reaper->pid_namespace : 0, reaped->pid));
    if (!process && !model->source.is_system) end_silent_child(model, reaper, reaped->pid, ending);
    if (!process || !gets_usage(model, reaper, process)) return;

    if (ending.total_cpu_ns) {
        uncount_exit(model_find(model, process->parent_id), process);
        if (reaper) reaper->account.reaped_children_ns += ending.total_cpu_ns;
    } else if (reaper && !process->exit.has_come) {
        reaper->account.exited_children_ns += final_cpu_counted_ns(process);
    }
    // A zombie may have waited long for its parent.
    if (process->exit.has_come && process->exit.time_ns + NS_PER_SECOND < ending.time_ns)
        ending.time_ns = process->exit.time_ns;
    end_process(model, process, &ending);
}

void endings_on_last_clocks(struct model *model, struct process *process,
                            const struct last_clocks_event *clocks) {
    endings_on_exit(model, process, &(struct exit_event){clocks->cpu_ns, clocks->children_cpu_ns, 0});
    end_process(model, process, &(struct ending){PROCESS_RUNNING, STATUS_UNKNOWN, model->now_ns, 0, 0});
}

void endings_on_gone(struct model *model, struct process *process, const struct gone_event *gone) {
    process->gone_ns = model->now_ns;
    process->has_kernels_report = true;
    process->wait_status = gone->wait_status;
    if (gone->cpu_ns) process->last_cpu_ns = gone->cpu_ns;
}

static void end_unreaped(struct model *model, struct process *process) {
    struct ending ending = {PROCESS_EXITED, process->exit.code, process->exit.time_ns, 0, 0};
    if (!process->exit.has_come) {
        uint64_t end_ns = process->gone_ns ? process->gone_ns : model->now_ns;
        bool has_status = process->has_kernels_report && process->wait_status >= 0;
        ending = has_status ? ending_of(process->wait_status, end_ns, 0)
                            : (struct ending){PROCESS_ENDED, STATUS_UNKNOWN, end_ns, 0, 0};
        ending.own_cpu_ns = process->last_cpu_ns;
        if (!has_status && !model->takes_no_samples && !model->source.is_system)
            notes_count(&model->notes, &note_end_unseen, 1);
        struct process *parent = model_find(model, process->parent_id);
        if (parent) parent->account.exited_children_ns += final_cpu_counted_ns(process);
    }
    end_process(model, process, &ending);
}

void endings_accept_overdue_exec(struct model *model, struct process *process) {
    const struct pending_exec *exec = &process->exec;
    if (exec->verdict == WIRE_SAMPLED && !exec->refusal) return;
    bool may_be_placed =
        model->source.places_sampler && wire_verdict_is_placeable(exec->verdict) && !exec->refusal;
    bool has_worked = !process->account.has_had_threads && exec->shortfall.cpu_ns > FAILED_EXEC_CPU_NS;
    if ((has_worked && !may_be_placed) || model->now_ns > exec->time_ns + ENDINGS_GRACE_NS)
        tree_accept_silent_exec(model, process, NULL);
}

// Here and below, the youngest go first, so that a child ends before its parent.
void endings_sweep(struct model *model) {
    process_list list = model_list_processes(model);
    for (size_t index = list.count; index-- > 0;) {
        struct process *process = list.items[index];
        if (process->is_main) continue;
        if (!process->gone_ns && liveness_is_gone(model, process, model->probe.exists))
            process->gone_ns = model->probe.now_ns();
        if (!process->gone_ns || model->now_ns < process->gone_ns + ENDINGS_GRACE_NS) continue;
        if (process->pid || model->source.is_system)
            end_unreaped(model, process);
        else
            tree_remove(model, process);
    }
    VECTOR_FREE(&list);
}

void endings_close_all(struct model *model, bool main_runs_on) {
    process_list list = model_list_processes(model);
    for (size_t index = list.count; index-- > 0;) {
        struct process *process = list.items[index];
        bool is_known_to_run = process->is_main && main_runs_on && !process->gone_ns;
        if (!process->pid && !model->source.is_system)
            tree_remove(model, process);
        else if (process->exit.has_come ||
                 (!is_known_to_run && liveness_is_gone(model, process, model->probe.is_running)))
            end_unreaped(model, process);
        else
            end_process(model, process,
                        &(struct ending){PROCESS_RUNNING, STATUS_UNKNOWN, model->now_ns, 0,
                                         final_cpu_read_clock(model, process)});
    }
    VECTOR_FREE(&list);
}
