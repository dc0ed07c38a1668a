#include "recorder/tree.h"

#include "base/command_line.h"
#include "base/memory.h"
#include "common/launch/loader_command.h"
#include "recorder/accounts.h"
#include "recorder/pauses.h"
#include "recorder/samples.h"
#include "recorder/threads.h"

#include <string.h>

static char *name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return memory_copy_string(slash && slash[1] ? slash + 1 : path);
}

// A program that is started through the loader goes by its own name.
static char *name_of_command(const char *path, char *const *arguments) {
    bool is_loader =
        strcmp(basename(path), "ld.so") == 0 || strstr(basename(path), "ld-linux") == basename(path);
    const char *program = is_loader ? loader_command_parse(arguments).program : NULL;
    return name_of(program ? program : path);
}

static char *name_of_event(const struct wire_program *event) {
    char *path = (char *)(event + 1);
    VECTOR(char *) arguments = {0};
    for (char *word = path + strlen(path) + 1; word < path + event->text_size; word += strlen(word) + 1)
        VECTOR_PUSH(&arguments, word);
    VECTOR_PUSH(&arguments, NULL);
    char *name = name_of_command(path, arguments.items);
    VECTOR_FREE(&arguments);
    return name;
}

static void clear_exec(struct process *process) {
    free(process->exec.name);
    free(process->exec.command);
    process->exec = (struct pending_exec){0};
}

// Takes both strings.
static void rename_program(struct program *program, char *name, char *command) {
    free((char *)program->row.name);
    free((char *)program->row.command);
    program->row.name = name;
    program->row.command = command;
}

struct process *tree_add(struct recorder *recorder, uint64_t id, const struct process *parent) {
    struct process *process = memory_zeroed(1, sizeof *process);
    process->id = id;
    process->row = (struct process_row){.run_id = recorder->run.id,
                                        .parent_id = recorder->main_row.id,
                                        .start_ns = model_run_time(recorder, recorder->now_ns),
                                        .end_ns = ROW_UNKNOWN,
                                        .status = ROW_UNKNOWN,
                                        .cpu_ns = ROW_UNKNOWN,
                                        .state = PROCESS_RUNNING};
    if (parent) {
        process->parent_id = parent->id;
        process->pid_namespace = parent->pid_namespace;
        if (parent->row.id) process->row.parent_id = parent->row.id;
    }
    struct program *program = &process->program;
    program->space = address_space_create();
    program->is_placeholder = true;
    program->began = pauses_read(recorder);
    program->row.start_ns = process->row.start_ns;
    rename_program(program, memory_copy_string(parent ? parent->program.row.name : "?"),
                   memory_copy_string(parent ? parent->program.row.command : "?"));
    map_put_pointer(&recorder->processes, MAP_KEY(id, 0), process);
    return process;
}

void tree_confirm(struct recorder *recorder, struct process *process) {
    if (process->row.id) return;
    writer_put_process(recorder->writer, &process->row);
    process->program.row.process_id = process->row.id;
    writer_put_program(recorder->writer, &process->program.row);
}

static void forget_pid(struct recorder *recorder, const struct process *process) {
    if (map_get_pointer(&recorder->processes_by_pid, process->pid_key) == process)
        map_remove(&recorder->processes_by_pid, process->pid_key);
}

void tree_set_pid(struct recorder *recorder, struct process *process, uint64_t pid_namespace, int pid) {
    if (process->pid_key.second) return;
    process->pid_key = MAP_KEY(pid_namespace, pid);
    process->row.pid = pid;
    if (!process->own_pid) process->own_pid = pid;

    // Whoever had that pid before is gone.
    struct process *earlier = map_get_pointer(&recorder->processes_by_pid, process->pid_key);
    if (earlier && !earlier->gone_ns) earlier->gone_ns = recorder->now_ns;
    map_put_pointer(&recorder->processes_by_pid, process->pid_key, process);
}

void tree_remove(struct recorder *recorder, struct process *process) {
    forget_pid(recorder, process);
    map_remove(&recorder->processes, MAP_KEY(process->id, 0));
    samples_flush(recorder, process);
    threads_end_all(recorder, &process->program, 0);
    address_space_free(process->program.space);
    rename_program(&process->program, NULL, NULL);
    clear_exec(process);
    free(process);
}

void tree_add_main(struct recorder *recorder, const struct recorder_options *options) {
    struct process *process = tree_add(recorder, options->main_id, NULL);
    rename_program(&process->program, name_of_command(options->command[0], options->command),
                   command_line_join(options->command));
    process->exec = (struct pending_exec){name_of_command(options->command[0], options->command),
                                          command_line_join(options->command), options->main_verdict,
                                          options->start_ns, 0};
    tree_set_pid(recorder, process, 0, options->main_pid);
    tree_confirm(recorder, process);
    recorder->main_row = process->row;
    if (options->main_verdict != WIRE_SAMPLED) tree_accept_silent_exec(recorder, process, NULL);
}

void tree_on_fork(struct recorder *recorder, struct process *parent, const struct wire_child *child) {
    if (model_find(recorder, child->child_id)) return;
    struct process *process = tree_add(recorder, child->child_id, parent);
    address_space_free(process->program.space);
    process->program.space = address_space_fork(parent->program.space);
}

void tree_on_child(struct recorder *recorder, struct process *parent, const struct wire_child *child) {
    struct process *process = model_find(recorder, child->child_id);
    if (!process || process->parent_id != parent->id) return;
    if (child->pid <= 0) {
        if (!process->row.id) tree_remove(recorder, process);
        return;
    }
    tree_set_pid(recorder, process, parent->pid_namespace, (int)child->pid);
    tree_confirm(recorder, process);
}

static struct process *find_or_add(struct recorder *recorder, const struct wire_program *event) {
    struct process *process = model_find(recorder, event->record.process_id);
    if (!process)
        process = tree_add(recorder, event->record.process_id, model_find(recorder, event->parent_id));
    if (!event->pid) return process;
    if (event->starts_pid_namespace)
        process->pid_namespace = process->id;
    else
        tree_set_pid(recorder, process, process->pid_namespace, event->pid);
    process->own_pid = event->pid;
    if (!process->row.pid) process->row.pid = event->pid;
    return process;
}

void tree_on_exec(struct recorder *recorder, const struct wire_program *exec) {
    struct process *process = find_or_add(recorder, exec);
    clear_exec(process);
    process->exec = (struct pending_exec){name_of_event(exec), command_line_of(exec), exec->verdict,
                                          exec->record.time_ns, exec->cpu_ns};
    if (!process->row.id)
        rename_program(&process->program, memory_copy_string(process->exec.name),
                       memory_copy_string(process->exec.command));
}

void tree_on_exec_failed(struct recorder *recorder, struct process *process) {
    if (process->row.id)
        clear_exec(process);
    else
        tree_remove(recorder, process);
}

void tree_settle_program(struct recorder *recorder, struct process *process, uint64_t cpu_ns) {
    struct program *program = &process->program;
    samples_flush(recorder, process);
    accounts_settle_program(recorder, process, cpu_ns);
    if (program->is_placeholder && !program->has_thread_rows && process->exec.name) return; // The next one's.
    accounts_add_label(recorder, process, LABEL_START_UP, program->start_up_ns,
                       recorder->start_ns + (uint64_t)program->row.start_ns);
    program->start_up_ns = 0;
}

// The old program ended at `cpu_ns`. Takes both strings. The caller writes the row.
static void replace_program(struct recorder *recorder, struct process *process, uint64_t cpu_ns, char *name,
                            char *command) {
    struct program *program = &process->program;
    if (cpu_ns < program->timers_cpu_ns) cpu_ns = program->timers_cpu_ns;
    tree_settle_program(recorder, process, cpu_ns);
    uint64_t time_ns = process->exec.name ? process->exec.time_ns : recorder->now_ns;
    threads_end_all(recorder, program, time_ns);
    address_space_free(program->space);

    struct program_row row = program->row;
    if (!program->is_placeholder || program->has_thread_rows) {
        row.id = 0;
        row.start_ns = model_end_time(recorder, row.start_ns, time_ns);
    }
    *program = (struct program){.row = row,
                                .space = address_space_create(),
                                .timers_cpu_ns = cpu_ns,
                                .began = pauses_read(recorder),
                                .start_up_ns = program->start_up_ns};
    rename_program(program, name, command);
    clear_exec(process);
    process->has_exited = false;
}

void tree_accept_silent_exec(struct recorder *recorder, struct process *process, const char *if_expected) {
    struct pending_exec *exec = &process->exec;
    if (!exec->name) return;
    const char *reason = exec->verdict == WIRE_SAMPLED ? if_expected : notes_verdict_text(exec->verdict);
    replace_program(recorder, process, exec->cpu_ns, memory_copy_string(exec->name),
                    memory_copy_string(exec->command));
    process->program.row.not_sampled = reason;
    writer_put_program(recorder->writer, &process->program.row);
}

void tree_on_begin(struct recorder *recorder, const struct wire_program *begin) {
    struct process *process = find_or_add(recorder, begin);
    struct program *program = &process->program;
    tree_confirm(recorder, process);
    if (begin->record.type == WIRE_BEGIN) {
        // An excluded program does not read its clock, so its time runs until this one's timers.
        bool clock_was_read = process->exec.name && (process->exec.cpu_ns || !program->row.not_sampled);
        uint64_t ended_cpu_ns = clock_was_read ? process->exec.cpu_ns : begin->cpu_ns;

        // The announced command is the one the user knows: a script's, not its interpreter's. The library
        // sends the name that it matches --exclude against, where the tracer sees only the interpreter's.
        bool announced = process->exec.name && *process->exec.name;
        replace_program(recorder, process, ended_cpu_ns,
                        announced && recorder->is_traced ? memory_copy_string(process->exec.name)
                                                         : name_of((const char *)(begin + 1)),
                        announced ? memory_copy_string(process->exec.command) : command_line_of(begin));
    }
    uint64_t start_up_ns = model_excess(begin->cpu_ns, program->timers_cpu_ns);
    program->start_up_ns += start_up_ns;
    program->timers_cpu_ns += start_up_ns;
    program->has_timers = begin->verdict == WIRE_SAMPLED;
    program->row.not_sampled = notes_verdict_text(begin->verdict);
    if (begin->record.type == WIRE_BEGIN || program->row.not_sampled)
        writer_put_program(recorder->writer, &program->row);
    threads_get(recorder, program, process->own_pid)->is_followed = program->has_timers;
}
