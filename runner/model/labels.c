#include "model/labels.h"

#include "base/excess.h"
#include "domain/frame.h"
#include "model/threads.h"

#include <math.h>
#include <sys/param.h>

void labels_put(struct model *model, struct thread *thread, const char *label, struct stretch stretch) {
    uint64_t paused_ns = (uint64_t)llround((double)stretch.cpu_ns * stretch.paused_share);
    thread->program->process->account.paused_ns += (int64_t)paused_ns;
    uint64_t cpu_ns = excess(stretch.cpu_ns, paused_ns);
    if (!cpu_ns) return;
    if (stretch.cause == CAUSE_DYING) {
        thread->program->account.relabelled_ns += stretch.cpu_ns;
        label = LABEL_TEARDOWN;
        stretch.cause = CAUSE_UNKNOWN;
    }
    uint64_t earliest_ns = MAX(model->account.closed_until_ns, model->run->start_ns);
    struct labelled_time time = {.thread = thread,
                                 .label = label,
                                 .cpu_ns = cpu_ns,
                                 .start_ns = MAX(stretch.start_ns, earliest_ns),
                                 .end_ns = MAX(stretch.end_ns, earliest_ns)};
    if (stretch.cause == CAUSE_KERNEL_BETWEEN_TICKS) time.mode = MODE_KERNEL;
    if (!thread->is_published && !thread->is_followed)
        thread->start_ns = MIN(thread->start_ns, MAX(time.start_ns, thread->program->start_ns));
    threads_publish(model, thread);
    if (stretch.cause) unsampled_note_add(&model->account.unsampled, thread, stretch.cause, cpu_ns);
    model->observer.on_label(model->observer.context, &time);
}

struct thread *labels_first_thread(struct model *model, struct program *program) {
    struct thread *thread = threads_get(model, program, program->process->own_pid);
    if (!thread->is_published) thread->start_ns = program->start_ns;
    return thread;
}
