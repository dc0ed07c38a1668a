#include "model/periods.h"

#include "model/accounts.h"
#include "model/endings.h"
#include "model/final_cpu.h"
#include "model/start_up.h"
#include "model/tree.h"

// Whether what the clock shows beyond the samples is this program's unsampled time. It may instead be that of
// samples that are held back, or of a start-up that has not been reported yet.
static bool can_use_clock(const struct process *process) {
    const struct program *program = process->program;
    return !program->defers_ends && !process->exec.name && !process->exit.has_come && !process->gone_ns &&
           (!program->is_placeholder || program->account.has_timers);
}

static void settle_live_process(struct model *model, struct process *process) {
    endings_accept_overdue_exec(model, process);
    struct program *program = process->program;
    if (can_use_clock(process)) accounts_settle_so_far(model, program, final_cpu_read_clock(model, process));
    if (!tree_can_take_over(program)) start_up_label(model, program);
    accounts_book(model, process,
                  accounts_counted_ns(program) - program->account.start_up.cpu_ns -
                      program->account.before_exec.cpu_ns);
}

struct period periods_settle(struct model *model) {
    process_list list = model_list_processes(model);
    VECTOR_EACH (process, &list)
        if ((*process)->is_confirmed && ((*process)->pid || model->source.is_system))
            settle_live_process(model, *process);
    VECTOR_FREE(&list);
    return accounts_close_period(model, false);
}

struct period periods_settle_last(struct model *model, bool main_runs_on) {
    endings_close_all(model, main_runs_on);
    return accounts_close_period(model, true);
}
