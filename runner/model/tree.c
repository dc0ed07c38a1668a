#include "model/tree.h"

#include "base/command_line.h"
#include "base/excess.h"
#include "base/memory.h"
#include "model/accounts.h"
#include "model/commands.h"
#include "model/leftovers.h"
#include "model/start_up.h"
#include "model/thread_accounts.h"
#include "model/threads.h"
#include "model/titles.h"
#include "model/verdicts.h"

#include <sys/param.h>

static void clear_exec(struct process *process) {
    free(process->exec.name);
    free(process->exec.command);
    free(process->exec.refusal);
    shortfall_free(&process->exec.shortfall);
    process->exec = (struct pending_exec){0};
}

// Copies both strings, and drops the title.
static void rename_program(struct program *program, const char *name, const char *command) {
    free(program->name);
    free(program->command);
    titles_free(&program->title);
    program->name = memory_copy_string(name);
    program->command = memory_copy_string(command);
}

// Either part may be NULL.
static void set_not_sampled(struct program *program, const char *reason, const char *further) {
    char *text = reason && further   ? memory_format("%s, and %s", reason, further)
                 : reason || further ? memory_copy_string(reason ? reason : further)
                                     : NULL;
    free(program->not_sampled);
    program->not_sampled = text;
}

static struct program *create_program(struct model *model, struct process *process, uint64_t start_ns) {
    struct program *program = memory_zeroed(1, sizeof *program + model->slot_count * sizeof *program->slots);
    program->process = process;
    program->references = 1;
    program->start_ns = start_ns;
    program->account.read = pauses_read(&model->pauses, model->now_ns);
    process->references++;
    return program;
}

static void tell_program(struct model *model, const struct program *program) {
    model->observer.on_program(model->observer.context, program);
}

static void end_program(struct model *model, struct program *program, uint64_t time_ns) {
    threads_end_all(model, program, time_ns);
    model->observer.on_program_end(model->observer.context, program);
}

struct process *tree_add(struct model *model, uint64_t id, struct process *parent) {
    struct process *process = memory_zeroed(1, sizeof *process);
    *process = (struct process){.id = id,
                                .serial = ++model->last_serial,
                                .references = 1,
                                .start_ns = model->now_ns,
                                .state = PROCESS_RUNNING,
                                .status = STATUS_UNKNOWN};
    if (parent) {
        process->parent_id = parent->id;
        process->pid_namespace = parent->pid_namespace;
    }
    if (parent && parent->is_confirmed) {
        process->parent = parent;
        parent->references++;
    }
    process->program = create_program(model, process, process->start_ns);
    process->program->is_placeholder = true;
    process->program->is_placed = parent && parent->program->is_placed;
    rename_program(process->program, parent ? parent->program->name : "?",
                   parent ? parent->program->command : "?");
    if (parent) titles_inherit(process->program, parent->program);
    map_put_pointer(&model->processes, MAP_KEY(id, 0), process);
    return process;
}

static void publish(struct model *model, const struct process *process) {
    model->observer.on_process(model->observer.context, process);
    tell_program(model, process->program);
}

void tree_confirm(struct model *model, struct process *process) {
    if (process->is_confirmed) return;
    process->is_confirmed = true;
    publish(model, process);
}

void tree_publish_again(struct model *model) {
    if (model->main) publish(model, model->main);
    process_list list = model_list_processes(model);
    VECTOR_EACH (process, &list)
        if ((*process)->is_confirmed && !(*process)->is_main) publish(model, *process);
    VECTOR_FREE(&list);
}

void tree_set_pid(struct model *model, struct process *process, uint64_t pid_namespace, int pid) {
    if (process->pid_key.second) return;
    process->pid_key = MAP_KEY(pid_namespace, pid);
    process->pid = pid;
    if (!process->own_pid) process->own_pid = pid;

    // Whoever had that pid before is gone.
    struct process *earlier = map_get_pointer(&model->processes_by_pid, process->pid_key);
    if (earlier && !earlier->gone_ns) earlier->gone_ns = model->now_ns;
    map_put_pointer(&model->processes_by_pid, process->pid_key, process);
}

static void release(struct model *model, struct process *process) {
    model_release_program(model, process->program);
    process->program = NULL;
    model_release_process(model, process);
}

void tree_remove(struct model *model, struct process *process) {
    if (map_get_pointer(&model->processes_by_pid, process->pid_key) == process)
        map_remove(&model->processes_by_pid, process->pid_key);
    map_remove(&model->processes, MAP_KEY(process->id, 0));
    model->observer.on_last_samples(model->observer.context, process->program);
    end_program(model, process->program, 0);
    clear_exec(process);
    model_release_process(model, process->parent);
    process->parent = NULL;
    if (!process->is_main) release(model, process);
}

void tree_free(struct model *model) {
    process_list list = model_list_processes(model);
    VECTOR_EACH (process, &list) tree_remove(model, *process);
    VECTOR_FREE(&list);
    leftovers_free(model);
    unsampled_note_free(&model->account.unsampled);
    VECTOR_EACH (reading, &model->clocks.readings) VECTOR_FREE(&reading->threads);
    VECTOR_FREE(&model->clocks.readings);
    if (model->main) release(model, model->main);
    titles_catch_up(model, UINT64_MAX);
    VECTOR_FREE(&model->title_readings);
    map_free(&model->processes);
    map_free(&model->processes_by_pid);
    pauses_free(&model->pauses);
    notes_free(&model->notes);
    free(model->suspects.advice);
}

void tree_add_main(struct model *model, uint64_t id, int pid, char *const *command,
                   enum wire_verdict verdict) {
    struct process *process = model->main = tree_add(model, id, NULL);
    process->is_main = true;
    process->exec = (struct pending_exec){command_name(command[0], command), command_line_join(command),
                                          verdict, .time_ns = model->now_ns};
    rename_program(process->program, process->exec.name, process->exec.command);
    tree_set_pid(model, process, 0, pid);
    tree_confirm(model, process);
    bool may_be_placed = model->source.places_sampler && wire_verdict_is_placeable(verdict);
    if (verdict != WIRE_SAMPLED && !may_be_placed) tree_accept_silent_exec(model, process, NULL);
}

void tree_on_fork(struct model *model, struct process *parent, const struct child_event *child) {
    if (model_find(model, child->id)) return;
    struct process *process = tree_add(model, child->id, parent);
    model->observer.on_fork(model->observer.context, parent->program, process->program);
}

void tree_on_child(struct model *model, struct process *parent, const struct child_event *child) {
    struct process *process = model_find(model, child->id);
    if (!process || process->parent_id != parent->id) return;
    if (child->pid <= 0) {
        if (!process->is_confirmed) tree_remove(model, process);
        return;
    }
    tree_set_pid(model, process, parent->pid_namespace, child->pid);
    tree_confirm(model, process);
}

static struct process *find_or_add(struct model *model, const struct event *event) {
    const struct program_event *program = &event->program;
    struct process *process = model_find(model, event->process_id);
    if (!process) process = tree_add(model, event->process_id, model_find(model, program->parent_id));
    if (!program->pid) return process;
    if (program->starts_pid_namespace)
        process->pid_namespace = process->id;
    else
        tree_set_pid(model, process, process->pid_namespace, program->pid);
    process->own_pid = program->pid;
    if (!process->pid) process->pid = program->pid;
    return process;
}

void tree_on_exec(struct model *model, const struct event *event) {
    const struct program_event *exec = &event->program;
    struct process *process = find_or_add(model, event);
    clear_exec(process);
    process->exec = (struct pending_exec){command_name_of_event(exec), command_line_of_event(exec),
                                          exec->verdict, model->now_ns, .cpu_ns = exec->cpu_ns};
    if (!process->is_confirmed) rename_program(process->program, process->exec.name, process->exec.command);
}

void tree_on_exec_failed(struct model *model, struct process *process) {
    if (process->is_confirmed)
        clear_exec(process);
    else
        tree_remove(model, process);
}

void tree_settle_program(struct model *model, struct process *process, uint64_t cpu_ns, uint64_t end_ns) {
    struct program *program = process->program;
    model->observer.on_last_samples(model->observer.context, program);
    accounts_settle_program(model, program, cpu_ns, end_ns, NULL);
    start_up_label(model, program);
}

// What has been read since the exec is the new program's.
static void open_account(struct model *model, struct process *process, uint64_t cpu_ns, uint64_t time_ns) {
    struct program_account *account = &process->program->account;
    struct pending_exec *exec = &process->exec;
    shortfall_free(&account->shortfall);
    *account = (struct program_account){.timers_cpu_ns = cpu_ns,
                                        .start_up = account->start_up,
                                        .before_exec = account->before_exec,
                                        .shortfall = exec->shortfall,
                                        .read = exec->read};
    if (!exec->read.time_ns) {
        account->read = pauses_read(&model->pauses, time_ns);
        account->read.time_ns = MIN(account->read.time_ns, time_ns);
    }
    process->account.read_cpu_ns = MAX(cpu_ns, exec->read_cpu_ns);
    exec->shortfall = (struct shortfall){0};
}

// The old program ended at `cpu_ns`. The caller tells the observer of the new one.
static struct program *replace_program(struct model *model, struct process *process, uint64_t cpu_ns,
                                       const char *name, const char *command) {
    struct program *program = process->program;
    model->observer.on_last_samples(model->observer.context, program);
    cpu_ns = MAX(cpu_ns, program->account.timers_cpu_ns);
    if (model->source.is_system)
        cpu_ns = accounts_counted_ns(program);
    else if (program->account.unsampled_ns)
        cpu_ns = MAX(cpu_ns, MIN(process->account.read_cpu_ns, accounts_counted_ns(program)));
    uint64_t time_ns = process->exec.name ? process->exec.time_ns : model->now_ns;
    bool is_taken_over = tree_can_take_over(program) && process->exec.name;
    accounts_settle_program(model, program, cpu_ns, time_ns,
                            is_taken_over ? &program->account.before_exec : NULL);
    if (!is_taken_over || !tree_can_take_over(program)) start_up_label(model, program);
    end_program(model, program, time_ns);

    if (tree_can_take_over(program)) {
        program->is_placeholder = false;
    } else {
        process->program = create_program(model, process, MAX(time_ns, program->start_ns));
        model_release_program(model, program);
        program = process->program;
    }
    open_account(model, process, cpu_ns, time_ns);
    rename_program(program, name, command);
    clear_exec(process);
    process->exec_count++;
    process->exit.has_come = false;
    return program;
}

void tree_accept_silent_exec(struct model *model, struct process *process, const char *if_expected) {
    const struct pending_exec *exec = &process->exec;
    if (!exec->name) return;
    char *refusal = process->exec.refusal;
    const char *reason = exec->verdict != WIRE_SAMPLED ? verdict_text(exec->verdict)
                         : refusal                     ? NULL
                                                       : if_expected;
    bool is_missed = !refusal && model->source.places_sampler && wire_verdict_is_placeable(exec->verdict);
    process->exec.refusal = NULL;
    struct program *program = replace_program(model, process, exec->cpu_ns, exec->name, exec->command);
    set_not_sampled(program, reason, is_missed ? "was not reached in time to place a sampler" : refusal);
    free(refusal);
    tell_program(model, program);
}

// The main process has made its exec by now, and any other is about to try.
void tree_on_refusal(struct model *model, struct process *process, const char *cause) {
    if (!process->exec.name) {
        process->program->account.has_timers = false;
        set_not_sampled(process->program, NULL, cause);
        if (process->is_confirmed) tell_program(model, process->program);
        return;
    }
    free(process->exec.refusal);
    process->exec.refusal = memory_copy_string(cause);
    if (process->is_main && process->program->is_placeholder) tree_accept_silent_exec(model, process, NULL);
}

void tree_on_located(struct model *model, struct process *process, int outer_pid) {
    process->outer_pid = outer_pid;
    tree_set_pid(model, process, 0, outer_pid);
}

static void begin_new_program(struct model *model, struct process *process,
                              const struct program_event *begin) {
    // An excluded program does not read its clock, so its time runs until this one's timers.
    const struct pending_exec *exec = &process->exec;
    bool clock_was_read = exec->name && (exec->cpu_ns || !process->program->not_sampled);

    // The announced command is the one that the user knows: a script's, not its interpreter's. The name is
    // the one that --exclude is matched against, where the source sends that.
    bool is_announced = exec->name && *exec->name;
    char *name =
        is_announced && begin->is_placed ? memory_copy_string(exec->name) : command_name_of_path(begin->path);
    char *command = is_announced ? memory_copy_string(exec->command) : command_line_of_event(begin);
    uint64_t cpu_ns = clock_was_read   ? exec->cpu_ns
                      : begin->is_late ? accounts_counted_ns(process->program)
                                       : begin->cpu_ns;
    titles_on_begin(replace_program(model, process, cpu_ns, name, command), begin);
    free(name);
    free(command);
}

void tree_on_begin(struct model *model, const struct event *event) {
    const struct program_event *begin = &event->program;
    struct process *process = find_or_add(model, event);
    tree_confirm(model, process);
    if (begin->is_older) accounts_leave_out_older(process, begin->cpu_ns, begin->older_children_ns);
    if (event->type == EVENT_BEGIN) begin_new_program(model, process, begin);

    struct program *program = process->program;
    start_up_end(model, program, begin->cpu_ns);
    program->account.has_timers = begin->verdict == WIRE_SAMPLED;
    program->account.is_late |= begin->is_late;
    program->account.has_gap |= begin->is_late;
    if (event->type == EVENT_BEGIN) program->is_placed = begin->is_placed;
    set_not_sampled(program, verdict_text(begin->verdict), NULL);
    if (event->type == EVENT_BEGIN || program->not_sampled) tell_program(model, program);
    struct thread *thread = threads_get(model, program, process->own_pid);
    thread_accounts_begin(thread);
    thread->is_followed = program->account.has_timers;
}
