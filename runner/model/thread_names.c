#include "model/thread_names.h"

#include "common/bare/kernel_name.h"
#include "model/threads.h"

#include <stdio.h>
#include <string.h>

void thread_names_on_sample(struct model *model, struct program *program, int tid) {
    struct thread *thread = threads_find(program, tid);
    if (!thread) return;
    thread->name.sample_count++;
    thread->name.last_sample_ns = model->now_ns;
}

// Some names only stand in until the real one is known: that of a new thread for the moment before it names
// itself, and the kernel's where a runtime has made the thread.
static bool has_earned_a_row(const struct thread *thread, uint64_t count, enum name_source successor) {
    bool is_first_thread = thread->tid == thread->program->process->own_pid;
    if (successor == NAME_FROM_RUNTIME && thread->name.source != successor && !is_first_thread) return false;
    return count > (thread->name.source == NAME_INHERITED);
}

void thread_names_set(struct model *model, struct program *program, int tid, const char *name,
                      enum name_source source, uint64_t time_ns) {
    struct thread *thread = threads_get(model, program, tid);
    struct thread_name *old = &thread->name;
    if (source < old->source) return;
    bool is_programs = !*name || (source != NAME_FROM_RUNTIME && strlen(name) <= KERNEL_NAME_LENGTH &&
                                  strncmp(name, program->name, KERNEL_NAME_LENGTH) == 0);
    if (is_programs) name = "";
    if (strncmp(old->text, name, sizeof old->text - 1) == 0) {
        if (!is_programs) old->source = source;
        return;
    }

    // A runtime's name can come with a sample, which is then the new name's first.
    bool has_first_sample = old->sample_count && old->last_sample_ns >= time_ns;
    if (has_earned_a_row(thread, old->sample_count - has_first_sample, source))
        model->observer.on_former_name(model->observer.context, threads_publish(model, thread), time_ns);
    *old = (struct thread_name){
        .source = source, .sample_count = has_first_sample, .last_sample_ns = old->last_sample_ns};
    snprintf(old->text, sizeof old->text, "%s", name);
    if (thread->is_published) model->observer.on_thread(model->observer.context, thread);
}
