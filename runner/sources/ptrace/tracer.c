#include "sources/ptrace/tracer.h"

#include "base/clock.h"
#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#define SEARCH_AT_LEAST_EVERY_NS (100 * NS_PER_MS)
#define SETTLE_STEP_US 200

enum { MIN_REST_PER_WORK = 4 }; // With very many threads it polls less often, and each sample weighs more.

struct tracer {
    const struct tracer_options *options;
    VECTOR(struct target *) targets; // Parents before their children.
    struct map targets_by_pid;
    struct map stopping; // From a tid to its process's pid.
    struct map others;   // The other processes, as of the last search.
    long last_pid;
    uint64_t last_id, next_poll_ns, next_search_ns;
};

static struct target *find(const struct tracer *tracer, pid_t pid) {
    return map_get_pointer(&tracer->targets_by_pid, MAP_KEY(pid, 0));
}

// Its end is for the supervisor to report.
static bool is_runners_child(const struct tracer *tracer, pid_t pid) {
    return pid == tracer->options->main_pid && tracer->options->request->main_process == MAIN_CHILD;
}

static void add(struct tracer *tracer, pid_t pid, uint64_t id, uint64_t parent_id, bool is_older) {
    struct target *target = target_create(tracer->options, pid, id, parent_id, is_older);
    VECTOR_PUSH(&tracer->targets, target);
    map_put_pointer(&tracer->targets_by_pid, MAP_KEY(pid, 0), target);
}

// Adds those of the candidates whose parent is a target, and removes them from the list. False if there was
// none.
static bool adopt_children(struct tracer *tracer, pid_list *candidates, bool are_older) {
    size_t left = 0, count = candidates->count;
    VECTOR_EACH (pid, candidates) {
        struct proc_stat status;
        const struct target *parent = proc_read_stat(*pid, 0, &status) ? find(tracer, status.parent) : NULL;
        if (parent && (status.letter != 'Z' || !are_older))
            add(tracer, *pid, tracer->last_id += 2, parent->id, are_older);
        else
            candidates->items[left++] = *pid;
    }
    candidates->count = left;
    return left < count;
}

// Each pid is examined once, when it first appears.
static void search_for_children(struct tracer *tracer, bool are_older) {
    long last_pid = proc_last_pid();
    if (!tracer->options->request->follows_children ||
        (last_pid == tracer->last_pid && clock_now_ns() < tracer->next_search_ns))
        return;
    bool is_quiet = last_pid == tracer->last_pid;
    tracer->last_pid = last_pid;
    // A pid is given out shortly before its process is listed, so the next poll searches again.
    tracer->next_search_ns = is_quiet ? clock_now_ns() + SEARCH_AT_LEAST_EVERY_NS : 0;
    pid_list all = {0}, candidates = {0};
    struct map known = {0};
    proc_list(0, &all);
    VECTOR_EACH (pid, &all) {
        if (!map_get(&tracer->others, MAP_KEY(*pid, 0)) && !find(tracer, *pid) && *pid != getpid())
            VECTOR_PUSH(&candidates, *pid);
        map_put(&known, MAP_KEY(*pid, 0), true);
    }
    while (adopt_children(tracer, &candidates, are_older)) continue;
    map_free(&tracer->others);
    tracer->others = known;
    VECTOR_FREE(&candidates);
    VECTOR_FREE(&all);
}

struct tracer *tracer_create(const struct tracer_options *options) {
    struct tracer *tracer = memory_zeroed(1, sizeof *tracer);
    *tracer = (struct tracer){.options = options, .last_pid = -1, .last_id = options->request->main_id};
    bool is_older = options->request->main_process == MAIN_FOREIGN;
    add(tracer, options->main_pid, options->request->main_id, 0, is_older);
    search_for_children(tracer, is_older);
    return tracer;
}

// Its parent's clock for children will show all of its time, also that from before the run.
static void remove_at(struct tracer *tracer, size_t index, bool has_ended) {
    struct target *target = tracer->targets.items[index], *parent = find(tracer, target->status.parent);
    bool is_reaped_by_runner = has_ended && is_runners_child(tracer, target->pid);
    if (!is_reaped_by_runner) target_send_last_clocks(target, has_ended);
    if (parent && has_ended)
        parent->children_baseline_ns += target->baseline_ns + target->children_baseline_ns;
    map_remove(&tracer->targets_by_pid, MAP_KEY(target->pid, 0));
    tracer->targets.count--;
    memmove((void *)&tracer->targets.items[index], (void *)&tracer->targets.items[index + 1],
            (tracer->targets.count - index) * sizeof(void *));
    target_free(target);
}

// An exec gives its thread the process's id, and removes the thread that had it. wait reports neither.
static void recheck_stop(struct tracer *tracer, pid_t pid, pid_t tid) {
    map_remove(&tracer->stopping, MAP_KEY(tid, 0));
    if (stop_repeat_request(tid))
        map_put(&tracer->stopping, MAP_KEY(tid, 0), (uint64_t)pid);
    else if (stop_repeat_request(pid))
        map_put(&tracer->stopping, MAP_KEY(pid, 0), (uint64_t)pid);
}

static void recheck_stops(struct tracer *tracer) {
    VECTOR(struct map_entry) awaited = {0};
    MAP_EACH (entry, &tracer->stopping) VECTOR_PUSH(&awaited, *entry);
    VECTOR_EACH (entry, &awaited) recheck_stop(tracer, (pid_t)entry->number, (pid_t)entry->key.first);
    VECTOR_FREE(&awaited);
}

static bool has_traced_thread(const struct tracer *tracer, pid_t pid) {
    MAP_EACH (entry, &tracer->stopping)
        if (entry->number == (uint64_t)pid) return true;
    return false;
}

// That is how stat hides a process. Other refusals pass: an exit, or a debugger.
static bool is_hidden(pid_t pid, pid_t tid) {
    struct proc_stat status;
    return proc_read_stat(pid, tid, &status) && status.stack_start == 0 && status.code_start == 1;
}

// The start varies, since it may not get to the end.
static void request_stops(struct tracer *tracer, struct target *target, const pid_list *due) {
    for (size_t index = 0; index < due->count; index++) {
        pid_t tid = due->items[(target->poll_count + index) % due->count];
        if (map_get(&tracer->stopping, MAP_KEY(tid, 0))) continue;
        if (!stop_can_overlap() && has_traced_thread(tracer, target->pid)) return;
        target_expect_stop(target, tid);
        if (stop_request(tid)) {
            map_put(&tracer->stopping, MAP_KEY(tid, 0), (uint64_t)target->pid);
        } else if (errno == EAGAIN) {
            recheck_stop(tracer, target->pid, tid);
            return;
        } else if (errno == EPERM && is_hidden(target->pid, tid)) {
            target_give_up(target);
        }
    }
}

// Children first, so that they end before their parents.
static void poll_targets(struct tracer *tracer, bool takes_samples) {
    bool is_paused = collector_state(tracer->options->collector) == COLLECTOR_PAUSED;
    pid_list due = {0};
    for (size_t index = tracer->targets.count; index-- > 0; due.count = 0) {
        if (!target_poll(tracer->targets.items[index], is_paused, &due))
            remove_at(tracer, index, true);
        else if (takes_samples)
            request_stops(tracer, tracer->targets.items[index], &due);
    }
    VECTOR_FREE(&due);
}

// The wait varies at random, so that it cannot fall into step with the program.
uint64_t tracer_poll(struct tracer *tracer) {
    uint64_t start_ns = clock_now_ns();
    if (!tracer->targets.count) return UINT64_MAX;
    if (start_ns < tracer->next_poll_ns) return tracer->next_poll_ns;
    uint64_t used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    search_for_children(tracer, false);
    recheck_stops(tracer);
    poll_targets(tracer, true);
    used_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - used_ns;
    uint64_t wait_ns =
        MAX((uint64_t)tracer->options->request->interval_ns, used_ns * (1 + MIN_REST_PER_WORK));
    return tracer->next_poll_ns =
               start_ns + wait_ns * 3 / 4 + wire_hash(0, &start_ns, sizeof start_ns) % (wait_ns / 2);
}

// A thread that has been woken and waits for a CPU counts as running too. Its wait did not use the time,
// which is kept for its next sample. Returns as stop_release does.
static bool sample_and_release(struct tracer *tracer, struct target *target, pid_t tid, int wait_status,
                               const struct user_regs_struct *registers) {
    struct proc_schedule schedule;
    bool is_wanted = target && registers_are_64_bit(registers) &&
                     collector_state(tracer->options->collector) == COLLECTOR_RUNNING &&
                     proc_read_schedule(target->pid, tid, &schedule) &&
                     !(registers_follow_wait(registers) && target_was_off_cpu(target, tid, &schedule));
    struct stop_copy *copy = is_wanted ? stop_copy_thread(tid, registers, target->status.stack_start) : NULL;
    bool is_released = stop_release(tid, wait_status, registers);
    if (copy) target_send_sample(target, tid, copy, schedule.cpu_ns);
    if (target && !registers_are_64_bit(registers)) target_give_up(target);
    free(copy);
    return is_released;
}

// A thread that execs reports under its process's id, so a stop may come from one that was never asked.
bool tracer_on_wait(struct tracer *tracer, pid_t pid, int wait_status) {
    pid_t process = (pid_t)map_get(&tracer->stopping, MAP_KEY(pid, 0));
    map_remove(&tracer->stopping, MAP_KEY(pid, 0));
    bool is_own_child = is_runners_child(tracer, pid);
    if (!WIFSTOPPED(wait_status)) return process && !is_own_child;
    struct user_regs_struct registers;
    bool is_ours = registers_read(pid, &registers);
    if (is_ours && sample_and_release(tracer, find(tracer, process), pid, wait_status, &registers))
        return true;
    if (process) map_put(&tracer->stopping, MAP_KEY(pid, 0), (uint64_t)process); // It was killed in the stop.
    return is_ours || process;
}

void tracer_catch_up(struct tracer *tracer) { poll_targets(tracer, false); }

bool tracer_has_main(const struct tracer *tracer) { return find(tracer, tracer->options->main_pid); }

void tracer_finish(struct tracer *tracer) {
    poll_targets(tracer, false);
    while (tracer->targets.count) remove_at(tracer, tracer->targets.count - 1, false);
}

// Leaves the end of the runner's own child to the supervisor.
static void collect_report(struct tracer *tracer, pid_t tid) {
    siginfo_t report = {0};
    bool is_ours = waitid(P_PID, (id_t)tid, &report, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) == 0;
    bool is_own_child = is_runners_child(tracer, tid);
    int wait_status;
    if (!is_ours || (report.si_pid && report.si_code != CLD_TRAPPED && is_own_child))
        map_remove(&tracer->stopping, MAP_KEY(tid, 0));
    else if (report.si_pid && waitpid(tid, &wait_status, WNOHANG | __WALL) == tid)
        tracer_on_wait(tracer, tid, wait_status);
}

bool tracer_settle(struct tracer *tracer, int64_t limit_ns) {
    pid_list tids = {0};
    for (uint64_t end_ns = clock_now_ns() + (uint64_t)limit_ns;
         tracer->stopping.count && clock_now_ns() < end_ns; tids.count = 0) {
        recheck_stops(tracer);
        MAP_EACH (entry, &tracer->stopping) VECTOR_PUSH(&tids, (pid_t)entry->key.first);
        VECTOR_EACH (tid, &tids) collect_report(tracer, *tid);
        if (tracer->stopping.count) usleep(SETTLE_STEP_US);
    }
    VECTOR_FREE(&tids);
    return !tracer->stopping.count;
}

void tracer_free(struct tracer *tracer) {
    if (!tracer) return;
    VECTOR_EACH (target, &tracer->targets) target_free(*target);
    VECTOR_FREE(&tracer->targets);
    map_free(&tracer->targets_by_pid);
    map_free(&tracer->stopping);
    map_free(&tracer->others);
    free(tracer);
}
