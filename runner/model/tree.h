// How processes and programs begin: fork, spawn and exec. endings.h has the rest of their lives.
#ifndef TICKPROF_MODEL_TREE_H
#define TICKPROF_MODEL_TREE_H

#include "model/model.h"
#include "sources/event.h"

// `command` ends with NULL.
void tree_add_main(struct model *model, uint64_t id, int pid, char *const *command,
                   enum wire_verdict verdict);

// A process that may yet turn out not to exist. `parent` may be NULL.
struct process *tree_add(struct model *model, uint64_t id, struct process *parent);

// The process exists, so the observer hears of it.
void tree_confirm(struct model *model, struct process *process);

// Tells the observer of the main process and all live ones again, with their programs, each after its parent.
void tree_publish_again(struct model *model);

void tree_set_pid(struct model *model, struct process *process, uint64_t pid_namespace, int pid);

// Takes a process out of the tree, and settles nothing.
void tree_remove(struct model *model, struct process *process);

// The same for all, and frees the rest of what the model holds.
void tree_free(struct model *model);

void tree_on_fork(struct model *model, struct process *parent, const struct child_event *child);
void tree_on_child(struct model *model, struct process *parent, const struct child_event *child);
void tree_on_exec(struct model *model, const struct event *event);
void tree_on_exec_failed(struct model *model, struct process *process);
void tree_on_begin(struct model *model, const struct event *event);
void tree_on_refusal(struct model *model, struct process *process, const char *cause);
void tree_on_located(struct model *model, struct process *process, int outer_pid);

// The pending exec has happened, but its program will not be heard from. `if_expected` is the reason to give
// if it should have been.
void tree_accept_silent_exec(struct model *model, struct process *process, const char *if_expected);

// Settles the process's last program, which has ended at `cpu_ns` on its clock.
void tree_settle_program(struct model *model, struct process *process, uint64_t cpu_ns, uint64_t end_ns);

// Whether the process's next program would take over this one's object, and its start-up.
static inline bool tree_can_take_over(const struct program *program) {
    return program->is_placeholder && !program->has_published_threads;
}

#endif
