#include "recorder/endings.h"

#include "base/clock.h"
#include "os/process_status.h"
#include "recorder/accounts.h"
#include "recorder/samples.h"
#include "recorder/thread_states.h"
#include "recorder/threads.h"
#include "recorder/tree.h"

#include <sys/wait.h>

// A parent reports a child a moment after it has reaped it, and may be kept off the CPU in between.
#define REPORT_GRACE_NS (3 * NS_PER_SECOND)

enum { MAX_DEPTH = 64 }; // Of a walk up the tree, in which forged events can make a cycle.

struct ending {
    enum process_state state;
    int64_t status;
    uint64_t time_ns;
    uint64_t total_cpu_ns; // With its reaped children, as wait gives it; zero where unknown.
    uint64_t own_cpu_ns;   // Of a process that still runs; zero where unknown.
};

static uint64_t exit_total_ns(const struct process *process) {
    return process->has_exited ? process->exit_cpu_ns + process->exit_children_ns : 0;
}

void endings_on_exit(struct recorder *recorder, struct process *process, const struct wire_exit *ending) {
    struct process *parent = model_find(recorder, process->parent_id);
    if (parent) parent->exited_children_ns = model_excess(parent->exited_children_ns, exit_total_ns(process));
    process->has_exited = true;
    process->exit_ns = ending->record.time_ns;
    process->exit_code = (int)ending->code;
    process->exit_cpu_ns = ending->cpu_ns;
    process->exit_children_ns = ending->children_cpu_ns;
    if (parent) parent->exited_children_ns += exit_total_ns(process);
}

// In another pid namespace a process cannot be asked after. It is gone if that namespace's first process is.
static bool is_gone(const struct recorder *recorder, const struct process *process, bool (*exists)(pid_t)) {
    for (size_t depth = 0; process && depth < MAX_DEPTH; depth++) {
        if (process->gone_ns) return true;
        if (model_outer_pid(process)) return !exists(model_outer_pid(process));
        if (process->has_exited) return true;
        uint64_t above = process->pid_namespace && process->pid_namespace != process->id
                             ? process->pid_namespace
                             : process->parent_id;
        process = model_find(recorder, above);
    }
    return true;
}

// What has been counted for a process and its children, short of a reading of its clock.
static uint64_t counted_ns(const struct process *process) {
    return process->program.timers_cpu_ns + process->program.sampled_ns + process->reaped_children_ns +
           process->exited_children_ns;
}

// Of descendants that are gone without a word, which `ancestor` may have collected unseen. One that did say
// goodbye has accounted for those below it.
static uint64_t vanished_ns(const struct recorder *recorder, const struct process *ancestor) {
    uint64_t sum_ns = 0;
    MAP_EACH (entry, &recorder->processes) {
        const struct process *process = entry->pointer, *above = process;
        for (size_t depth = 0; above && above != ancestor && !above->has_exited && depth < MAX_DEPTH; depth++)
            above = model_find(recorder, above->parent_id);
        if (process != ancestor && above == ancestor && is_gone(recorder, process, process_status_exists))
            sum_ns += counted_ns(process);
    }
    return sum_ns;
}

// The process's own clock at its end. Where nothing tells, the samples do, and the total is a lower bound.
static uint64_t final_cpu_ns(struct recorder *recorder, const struct process *process,
                             const struct ending *ending) {
    uint64_t known_ns = accounts_known_cpu_ns(process), cpu_ns = ending->own_cpu_ns;
    uint64_t sampled_ns = process->program.timers_cpu_ns + process->program.sampled_ns;
    if (ending->total_cpu_ns && process->has_exited) {
        cpu_ns = model_excess(ending->total_cpu_ns, process->exit_children_ns);
    } else if (ending->total_cpu_ns) {
        // Whether it collected the children that we did not see it wait for shows only in the size of the
        // total.
        cpu_ns = model_excess(ending->total_cpu_ns, process->reaped_children_ns);
        uint64_t noise_ns = (uint64_t)recorder->run.interval_ns * process->program.thread_count;
        uint64_t children_ns = process->exited_children_ns;
        if (cpu_ns > sampled_ns + children_ns + noise_ns) children_ns += vanished_ns(recorder, process);
        if (cpu_ns + noise_ns >= sampled_ns + children_ns)
            cpu_ns = model_excess(cpu_ns, children_ns);
        else if (process->program.has_timers && cpu_ns > sampled_ns + noise_ns)
            cpu_ns = sampled_ns; // It collected only some of them.
    } else if (!cpu_ns && !process->has_exited) {
        cpu_ns = sampled_ns;
        recorder->run.cpu_is_lower_bound = true;
    }
    return cpu_ns > known_ns ? cpu_ns : known_ns;
}

// Returns the process's CPU time, which includes that of children that have no row of their own.
static uint64_t settle(struct recorder *recorder, struct process *process, const struct ending *ending) {
    uint64_t cpu_ns = final_cpu_ns(recorder, process, ending);
    uint64_t exit_cpu_ns =
        process->has_exited && process->exit_cpu_ns ? accounts_known_cpu_ns(process) : cpu_ns;
    tree_settle_program(recorder, process, exit_cpu_ns);
    accounts_add_label(recorder, process, LABEL_TEARDOWN, cpu_ns - exit_cpu_ns, ending->time_ns);
    if (!process->has_exited) return cpu_ns;

    uint64_t unseen_ns =
        model_excess(process->exit_children_ns, process->reaped_children_ns + process->exited_children_ns);
    if (unseen_ns > (uint64_t)recorder->run.interval_ns)
        unseen_ns = model_excess(unseen_ns, vanished_ns(recorder, process));
    accounts_add_label(recorder, process, LABEL_UNSAMPLED, unseen_ns, ending->time_ns);
    bool matters =
        unseen_ns > (uint64_t)recorder->run.interval_ns && unseen_ns > process->exit_children_ns / 2;
    if (matters) recorder->notes.counts[recorder->is_traced ? NOTE_TRACER_MISSED : NOTE_UNSEEN_CHILDREN]++;
    return cpu_ns + unseen_ns;
}

static void end_process(struct recorder *recorder, struct process *process, const struct ending *ending) {
    bool running = ending->state == PROCESS_RUNNING;
    tree_confirm(recorder, process);
    samples_flush(recorder, process);
    tree_accept_silent_exec(recorder, process,
                            running ? "had not reached tickprof when the run ended"
                                    : "never reached tickprof (it ended in the loader, or is in a sandbox)");
    if (ending->state == PROCESS_KILLED && process->program.has_timers && !recorder->is_traced)
        suspects_on_death(&recorder->notes.suspects, process->program.row.name, ending->status);
    int64_t collected_ns = (int64_t)settle(recorder, process, ending);
    collected_ns -= process->paused_cpu_ns;
    uint64_t cpu_ns = collected_ns > 0 ? (uint64_t)collected_ns : 0;
    recorder->cpu_ns += cpu_ns;
    thread_states_close_all(recorder, &process->program,
                            process->has_exited ? process->exit_ns : ending->time_ns);
    threads_end_all(recorder, &process->program, running ? 0 : ending->time_ns);

    struct process_row *row = &process->row;
    row->state = ending->state;
    row->status = ending->status;
    row->cpu_ns = (int64_t)cpu_ns;
    if (!running) row->end_ns = model_end_time(recorder, row->start_ns, ending->time_ns);
    writer_put_process(recorder->writer, row);
    tree_remove(recorder, process);
}

// For a child that sent nothing: that of a vfork whose exec failed, or one made without libc.
static struct process *add_silent_child(struct recorder *recorder, const struct process *reaper, int pid) {
    uint64_t id =
        (recorder->now_ns << 24 ^ (uint64_t)pid << 1) | 2; // Even, unlike those that processes choose.
    if (model_find(recorder, id)) return NULL;
    struct process *process = tree_add(recorder, id, reaper);
    tree_set_pid(recorder, process, reaper ? reaper->pid_namespace : 0, pid);
    return process;
}

static struct ending ending_of(int wait_status, uint64_t time_ns, uint64_t total_cpu_ns) {
    bool killed = WIFSIGNALED(wait_status);
    return (struct ending){.state = killed ? PROCESS_KILLED : PROCESS_EXITED,
                           .status = killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status),
                           .time_ns = time_ns,
                           .total_cpu_ns = total_cpu_ns};
}

void endings_write_main(struct recorder *recorder, int wait_status) {
    if (recorder->outlasted) return;
    struct ending ending = ending_of(wait_status, recorder->now_ns, 0);
    struct process_row row = recorder->main_row;
    row.state = ending.state;
    row.status = ending.status;
    row.end_ns = model_end_time(recorder, row.start_ns, ending.time_ns);
    writer_put_process(recorder->writer, &row);
}

void endings_on_reaped(struct recorder *recorder, struct process *reaper, const struct wire_reaped *reaped) {
    struct ending ending = ending_of(reaped->wait_status, reaped->record.time_ns, reaped->cpu_ns);
    struct process *process = map_get_pointer(&recorder->processes_by_pid,
                                              MAP_KEY(reaper ? reaper->pid_namespace : 0, reaped->pid));
    if (!process) {
        // A debugger also "reaps" threads. The time of a true child is in its reaper's account in any case.
        process = add_silent_child(recorder, reaper, reaped->pid);
        if (reaper) ending.total_cpu_ns = 0, ending.own_cpu_ns = 1;
        if (process) end_process(recorder, process, &ending);
        return;
    }
    // A debugger hears of the end first, but the usage goes to the parent.
    struct process *parent = model_find(recorder, process->parent_id);
    bool is_orphan =
        !parent || parent->has_exited || parent->gone_ns ||
        (model_outer_pid(parent) && parent != reaper && !process_status_is_running(model_outer_pid(parent)));
    if (process == reaper || (reaper && process->id == recorder->main_id)) return;
    if (reaper && parent != reaper && !is_orphan) return;

    if (ending.total_cpu_ns) {
        if (parent)
            parent->exited_children_ns = model_excess(parent->exited_children_ns, exit_total_ns(process));
        if (reaper) reaper->reaped_children_ns += ending.total_cpu_ns;
    } else if (reaper && !process->has_exited) {
        reaper->exited_children_ns += counted_ns(process);
    }
    // A zombie may have waited long for its parent.
    if (process->has_exited && process->exit_ns + NS_PER_SECOND < ending.time_ns)
        ending.time_ns = process->exit_ns;
    end_process(recorder, process, &ending);
}

void endings_on_last_clocks(struct recorder *recorder, struct process *process,
                            const struct event_last_clocks *clocks) {
    endings_on_exit(recorder, process,
                    &(struct wire_exit){clocks->record, clocks->cpu_ns, clocks->children_cpu_ns, 0});
    end_process(recorder, process,
                &(struct ending){clocks->has_ended ? PROCESS_ENDED : PROCESS_RUNNING, ROW_UNKNOWN,
                                 recorder->now_ns, 0, 0});
}

static void end_unreaped(struct recorder *recorder, struct process *process) {
    struct ending ending = {
        .state = PROCESS_EXITED, .status = process->exit_code, .time_ns = process->exit_ns};
    if (!process->has_exited) {
        ending = (struct ending){PROCESS_ENDED, ROW_UNKNOWN,
                                 process->gone_ns ? process->gone_ns : recorder->now_ns, 0, 0};
        if (!recorder->limit_reached) recorder->notes.counts[NOTE_END_UNSEEN]++;
        struct process *parent = model_find(recorder, process->parent_id);
        if (parent) parent->exited_children_ns += counted_ns(process);
    }
    end_process(recorder, process, &ending);
}

typedef VECTOR(struct process *) process_list;

// Younger ones first, so that a child ends before its parent.
static int by_age(const void *left, const void *right) {
    return COMPARE((*(struct process *const *)right)->row.start_ns,
                   (*(struct process *const *)left)->row.start_ns);
}

static process_list list_processes(const struct recorder *recorder) {
    process_list list = {0};
    MAP_EACH (entry, &recorder->processes) VECTOR_PUSH(&list, entry->pointer);
    VECTOR_SORT(&list, by_age);
    return list;
}

void endings_sweep(struct recorder *recorder) {
    process_list list = list_processes(recorder);
    VECTOR_EACH (entry, &list) {
        struct process *process = *entry;
        if (!process->program.observation.time_ns)
            address_space_forget(process->program.space, model_excess(recorder->now_ns, REPORT_GRACE_NS));
        if (process->id == recorder->main_id) continue;
        if (!process->gone_ns && is_gone(recorder, process, process_status_exists))
            process->gone_ns = clock_now_ns();
        if (!process->gone_ns || recorder->now_ns < process->gone_ns + REPORT_GRACE_NS) continue;
        if (process->row.pid)
            end_unreaped(recorder, process);
        else
            tree_remove(recorder, process);
    }
    VECTOR_FREE(&list);
}

// The clock is read a little after the run's end, and what the process may have used since does not count.
static uint64_t clock_at_end(const struct recorder *recorder, const struct process *process) {
    uint64_t cpu_ns = model_outer_pid(process) ? process_status_cpu_ns(model_outer_pid(process)) : 0;
    uint64_t late_ns = model_excess(clock_now_ns(), recorder->now_ns) * process->program.threads.count;
    uint64_t known_ns = process->program.timers_cpu_ns + process->program.sampled_ns;
    return cpu_ns <= known_ns ? cpu_ns : known_ns + model_excess(cpu_ns - known_ns, late_ns);
}

void endings_close_all(struct recorder *recorder) {
    process_list list = list_processes(recorder);
    VECTOR_EACH (entry, &list) {
        struct process *process = *entry;
        bool is_known_to_run = process->id == recorder->main_id && recorder->outlasted;
        if (!process->row.pid)
            tree_remove(recorder, process);
        else if (process->has_exited ||
                 (!is_known_to_run && is_gone(recorder, process, process_status_is_running)))
            end_unreaped(recorder, process);
        else
            end_process(recorder, process,
                        &(struct ending){PROCESS_RUNNING, ROW_UNKNOWN, recorder->now_ns, 0,
                                         clock_at_end(recorder, process)});
    }
    VECTOR_FREE(&list);
}
