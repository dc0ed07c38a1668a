// How processes begin: fork, spawn and exec. endings.h has the rest of their lives.
//
// Events can be lost or forged, so every function here copes with any order.
#ifndef TICKPROF_RECORDER_TREE_H
#define TICKPROF_RECORDER_TREE_H

#include "recorder/model.h"

void tree_add_main(struct recorder *recorder, const struct recorder_options *options);

// A child of `parent`, or of the main process, that may yet turn out not to exist.
struct process *tree_add(struct recorder *recorder, uint64_t id, const struct process *parent);

// The process exists: gives it its rows.
void tree_confirm(struct recorder *recorder, struct process *process);
void tree_set_pid(struct recorder *recorder, struct process *process, uint64_t pid_namespace, int pid);

// Forgets a process, without a word to the profile.
void tree_remove(struct recorder *recorder, struct process *process);

void tree_on_fork(struct recorder *recorder, struct process *parent, const struct wire_child *child);
void tree_on_child(struct recorder *recorder, struct process *parent, const struct wire_child *child);
void tree_on_exec(struct recorder *recorder, const struct wire_program *exec);
void tree_on_exec_failed(struct recorder *recorder, struct process *process);
void tree_on_begin(struct recorder *recorder, const struct wire_program *begin);

// The pending exec has happened, but its program will not be heard from. `if_expected` is the reason to give
// if it should have been.
void tree_accept_silent_exec(struct recorder *recorder, struct process *process, const char *if_expected);

// Ends the process's program at `cpu_ns` on its clock.
void tree_settle_program(struct recorder *recorder, struct process *process, uint64_t cpu_ns);

#endif
