#include "model/model.h"

static int compare_oldest_first(const void *left, const void *right) {
    return COMPARE((*(struct process *const *)left)->serial, (*(struct process *const *)right)->serial);
}

process_list model_list_processes(const struct model *model) {
    process_list list = {0};
    MAP_EACH (entry, &model->processes) VECTOR_PUSH(&list, entry->pointer);
    VECTOR_SORT(&list, compare_oldest_first);
    return list;
}

void model_set_paused(struct model *model, bool is_paused) {
    if (model->pauses.last_switch.is_paused == is_paused) return;
    if (!is_paused) model->observer.on_pause(model->observer.context, model->pauses.last_switch.time_ns);
    pauses_toggle(&model->pauses, model->now_ns);
}

static void free_object(struct model *model, void *object) {
    model->observer.on_free(model->observer.context, object);
    free(object);
}

void model_release_process(struct model *model, struct process *process) {
    if (!process || --process->references) return;
    shortfall_free(&process->account.unseen_children);
    free_object(model, process);
}

void model_release_program(struct model *model, struct program *program) {
    if (!program || --program->references) return;
    struct process *process = program->process;
    free(program->name);
    free(program->command);
    free(program->not_sampled);
    shortfall_free(&program->account.start_up);
    shortfall_free(&program->account.before_exec);
    shortfall_free(&program->account.shortfall);
    free(program->title.text);
    free(program->title.first_argument);
    free_object(model, program);
    model_release_process(model, process);
}

void model_release_thread(struct model *model, struct thread *thread) {
    if (!thread || --thread->references) return;
    struct program *program = thread->program;
    shortfall_free(&thread->account.shortfall);
    free_object(model, thread);
    model_release_program(model, program);
}
