#include "model/threads.h"

#include "base/excess.h"
#include "base/memory.h"

#include <sys/param.h>

struct thread *threads_get(struct model *model, struct program *program, int tid) {
    struct thread *thread = threads_find(program, tid);
    if (thread) return thread;
    thread = memory_zeroed(1, sizeof *thread + model->slot_count * sizeof *thread->slots);
    thread->program = program;
    thread->references = 1;
    thread->tid = tid;
    thread->start_ns = model->now_ns;
    map_put_pointer(&program->threads, MAP_KEY(tid, 0), thread);
    program->references++;
    program->account.thread_count++;
    program->process->account.has_had_threads |= tid != program->process->own_pid;
    return thread;
}

static void tell_change(struct model *model, const struct thread *thread) {
    if (thread->is_published) model->observer.on_thread(model->observer.context, thread);
}

struct thread *threads_publish(struct model *model, struct thread *thread) {
    if (thread->is_published) return thread;
    thread->is_published = thread->program->has_published_threads = true;
    tell_change(model, thread);
    return thread;
}

void threads_on_run_queue(struct model *model, struct program *program, int tid, uint64_t delay_ns) {
    struct thread *thread = program->process->pid_namespace ? NULL : threads_find(program, tid);
    if (!thread) return;
    model->knows_run_queue = true;

    // A first reading may reach back before the run, or before the last exec.
    uint64_t more_ns = excess(delay_ns, thread->run_queue_ns);
    bool is_older = !thread->run_queue_ns &&
                    (model->source.has_older_processes || more_ns > excess(model->now_ns, program->start_ns));
    thread->run_queue_ns = delay_ns ? delay_ns : 1;
    if (is_older || model->pauses.last_switch.is_paused) return;
    thread->ready_ns += more_ns;
    model->run_queue_ns += more_ns;
}

static void end_thread(struct model *model, struct thread *thread, uint64_t time_ns) {
    model->observer.on_thread_end(model->observer.context, thread, time_ns);
    if (time_ns) {
        thread->end_ns = MAX(time_ns, thread->start_ns);
        tell_change(model, thread);
    }
    model_release_thread(model, thread);
}

void threads_on_end(struct model *model, struct program *program, int tid, uint64_t cpu_ns) {
    struct thread *thread = threads_find(program, tid);
    if (!thread) return;
    if (cpu_ns) thread->cpu_ns = cpu_ns;

    // The first thread stays, to carry the process's start-up and teardown.
    if (tid == program->process->own_pid) return;
    thread->has_own_clock = cpu_ns;
    if (program->defers_ends) {
        thread->deferred_end_ns = model->now_ns;
        VECTOR_PUSH(&program->deferred_tids, tid);
        return;
    }
    map_remove(&program->threads, MAP_KEY(tid, 0));
    end_thread(model, thread, model->now_ns);
}

void threads_defer_ends(struct program *program) { program->defers_ends = true; }

void threads_end_deferred(struct model *model, struct program *program) {
    program->defers_ends = false;
    VECTOR_EACH (tid, &program->deferred_tids) {
        struct thread *thread = threads_find(program, *tid);
        map_remove(&program->threads, MAP_KEY(*tid, 0));
        if (thread) end_thread(model, thread, thread->deferred_end_ns);
    }
    VECTOR_FREE(&program->deferred_tids);
}

void threads_end_all(struct model *model, struct program *program, uint64_t time_ns) {
    threads_end_deferred(model, program);
    MAP_EACH (entry, &program->threads) end_thread(model, entry->pointer, time_ns);
    map_free(&program->threads);
}
