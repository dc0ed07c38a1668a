#include "metrics/counters/places.h"

#include "model/threads.h"
#include "os/proc.h"

enum { MAX_GENERATIONS = 16 };

#define NONE UINT64_MAX

static uint64_t recall(struct map maps[2], struct map_key key) {
    uint64_t value = map_get(&maps[0], key);
    return value ? value : map_get(&maps[1], key);
}

static void age(struct map maps[2]) {
    map_free(&maps[1]);
    maps[1] = maps[0];
    maps[0] = (struct map){0};
}

void places_sweep(struct places *places) {
    age(places->own_ids);
    age(places->process_ids);
    age(places->ended_threads);
}

void places_free(struct places *places) {
    places_sweep(places);
    places_sweep(places);
}

// Zero where it is gone, or in the runner's namespace.
static int own_id_of(struct places *places, int pid, int id) {
    uint64_t own = recall(places->own_ids, MAP_KEY(id, 0));
    if (!own) own = proc_shares_namespace(pid, "pid") ? NONE : (uint64_t)proc_read_own_id(id);
    map_put(&places->own_ids[0], MAP_KEY(id, 0), own);
    return own == NONE ? 0 : (int)own;
}

static struct process *find_by_pid(const struct model *model, uint64_t pid_namespace, int pid) {
    struct process *process = map_get_pointer(&model->processes_by_pid, MAP_KEY(pid_namespace, pid));
    return process && !process->gone_ns ? process : NULL;
}

// The model knows the first process of a namespace by its parent's pid for it, and the others by their own.
static struct process *find_in_namespace(struct places *places, const struct model *model, int pid,
                                         int own_pid) {
    struct proc_stat status = {.parent = pid};
    for (int step = 0; step < MAX_GENERATIONS && proc_read_stat(status.parent, 0, &status); step++) {
        const struct process *ancestor = find_by_pid(model, 0, status.parent);
        if (!ancestor) ancestor = model_find(model, recall(places->process_ids, MAP_KEY(status.parent, 0)));
        if (ancestor && ancestor->pid_namespace) return find_by_pid(model, ancestor->pid_namespace, own_pid);
    }
    MAP_EACH (entry, &model->processes) {
        struct process *process = entry->pointer;
        if (process->outer_pid == pid && !process->gone_ns) return process;
    }
    return NULL;
}

struct process *places_find_process(struct places *places, const struct model *model, int pid) {
    if (pid <= 0) return NULL;
    struct process *process = find_by_pid(model, 0, pid);
    if (process || model->source.is_system) return process;
    process = model_find(model, recall(places->process_ids, MAP_KEY(pid, 0)));
    int own_pid = process ? 0 : own_id_of(places, pid, pid);
    if (own_pid) process = find_in_namespace(places, model, pid, own_pid);
    if (process) map_put(&places->process_ids[0], MAP_KEY(pid, 0), process->id);
    return process;
}

int places_find_tid(struct places *places, const struct process *process, int pid, int tid) {
    if (tid == pid) return process->own_pid;
    if (tid <= 0) return 0;
    if (process->pid_namespace) tid = own_id_of(places, pid, tid);
    bool has_ended =
        !threads_find(process->program, tid) && recall(places->ended_threads, MAP_KEY(process->id, tid));
    return has_ended ? 0 : tid;
}

void places_on_thread_end(struct places *places, const struct thread *thread) {
    map_put(&places->ended_threads[0], MAP_KEY(thread->program->process->id, thread->tid), true);
}
