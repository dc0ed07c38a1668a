#include "model/liveness.h"

// In another pid namespace a process cannot be asked after. It is gone if that namespace's first process is.
bool liveness_is_gone(const struct model *model, const struct process *process, bool (*exists)(pid_t pid)) {
    if (model->source.is_system) return process->gone_ns; // That source tells of every end.
    for (size_t depth = 0; process && depth < MAX_TREE_DEPTH; depth++) {
        if (process->gone_ns) return true;
        if (process_outer_pid(process)) return !exists(process_outer_pid(process));
        if (process->exit.has_come) return true;
        bool is_inner = process->pid_namespace && process->pid_namespace != process->id;
        process = model_find(model, is_inner ? process->pid_namespace : process->parent_id);
    }
    return true;
}
