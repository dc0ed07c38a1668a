#include "metrics/step/activity.h"

#include "base/clock.h"
#include "base/excess.h"

#include <sys/param.h>

#define CROWDED_DELAY 0.2 // For each second of CPU time.

static pid_t find_outer_tid(const struct thread *thread, pid_t pid) {
    const struct process *process = thread->program->process;
    if (!process->pid_namespace) return thread->tid;
    if (thread->tid == process->own_pid) return pid;
    pid_list tids = {0};
    pid_t found = 0;
    proc_list(pid, &tids);
    VECTOR_EACH (tid, &tids)
        if (!found && proc_read_own_id(*tid) == thread->tid) found = *tid;
    VECTOR_FREE(&tids);
    return found;
}

bool activity_read(struct activity *activity, const struct thread *thread) {
    struct activity before = *activity;
    activity->pid = process_outer_pid(thread->program->process);
    if (activity->pid && !activity->tid) activity->tid = find_outer_tid(thread, activity->pid);
    if (!activity->tid || !proc_read_schedule(activity->pid, activity->tid, &activity->schedule))
        activity->schedule = before.schedule;
    activity->read_ns = clock_now_ns();

    uint64_t elapsed_ns = activity->read_ns - before.read_ns;
    uint64_t cpu_ns = excess(activity->schedule.cpu_ns, before.schedule.cpu_ns);
    uint64_t delay_ns = excess(activity->schedule.delay_ns, before.schedule.delay_ns);
    activity->running_share = cpu_ns ? (double)cpu_ns / (double)MAX(elapsed_ns, cpu_ns) : 0;
    activity->duty = cpu_ns ? (double)cpu_ns / (double)MAX(excess(elapsed_ns, delay_ns), cpu_ns) : 0;
    activity->is_crowded = (double)delay_ns > CROWDED_DELAY * (double)cpu_ns;
    return before.read_ns;
}
