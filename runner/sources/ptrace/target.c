#include "sources/ptrace/target.h"

#include "base/clock.h"
#include "base/excess.h"
#include "base/memory.h"
#include "os/process_status.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define FORK_GRACE_NS (20 * NS_PER_MS)

static void post(const struct target *target, struct event event) {
    event.process_id = target->id;
    collector_post(target->options->collector, &event);
}

static bool is_excluded(const struct target *target, const char *path, const char *name) {
    for (char *const *glob = target->options->request->excluded; glob && *glob; glob++)
        if (fnmatch(*glob, path, 0) == 0 || fnmatch(*glob, basename(path), 0) == 0 ||
            fnmatch(*glob, name, 0) == 0)
            return true;
    return false;
}

static void send_program(struct target *target, uint64_t cpu_ns) {
    char link[32], path[WIRE_MAX_PATH] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", target->pid);
    if (readlink(link, path, sizeof path - 1) < 0) *path = '\0';

    // The kernel's name is that of the script or link that was run, but cut short.
    const char *name = target->status.name;
    if (strlen(name) >= 15 && strncmp(basename(path), name, strlen(name)) == 0) name = basename(path);
    char arguments[WIRE_MAX_COMMAND];
    ssize_t result = proc_read(target->pid, 0, "cmdline", arguments, sizeof arguments);
    uint32_t size = (uint32_t)MAX(result, 0);
    target->is_sampled = !is_excluded(target, path, name);
    struct program_event program = {.parent_id = target->parent_id,
                                    .cpu_ns = cpu_ns,
                                    .path = name,
                                    .arguments = arguments,
                                    .arguments_size = size + (size && arguments[size - 1] != '\0'),
                                    .pid = target->pid,
                                    .verdict = target->is_sampled ? WIRE_SAMPLED : WIRE_EXCLUDED,
                                    .arguments_cut = size + 1 == sizeof arguments};
    post(target, (struct event){.type = EVENT_BEGIN, .tid = target->pid, .program = program});

    target->code.ranges.count = 0;
    MAP_EACH (entry, &target->threads) *((struct target_thread *)entry->pointer)->name = '\0';
}

static struct target_thread *thread_of(struct target *target, pid_t tid) {
    struct target_thread *thread = map_get_pointer(&target->threads, MAP_KEY(tid, 0));
    if (thread) return thread;
    map_put_pointer(&target->threads, MAP_KEY(tid, 0), thread = memory_zeroed(1, sizeof *thread));
    post(target, (struct event){.type = EVENT_THREAD_BEGIN, .tid = tid});
    return thread;
}

struct target *target_create(const struct tracer_options *options, pid_t pid, uint64_t id, uint64_t parent_id,
                             bool is_older) {
    struct target *target = memory_zeroed(1, sizeof *target);
    *target = (struct target){.options = options, .id = id, .parent_id = parent_id, .pid = pid};
    proc_read_stat(pid, 0, &target->status);
    send_program(target, 0);
    if (!is_older) return target;
    target->cpu_ns = target->baseline_ns = process_status_cpu_ns(pid);
    target->children_baseline_ns = target->status.children_cpu_ns;
    pid_list tids = {0};
    proc_list(pid, &tids);
    VECTOR_EACH (tid, &tids) {
        struct target_thread *thread = thread_of(target, *tid);
        struct proc_schedule schedule;
        if (proc_read_schedule(pid, *tid, &schedule))
            thread->cpu_ns = thread->counted_ns = thread->baseline_ns = schedule.cpu_ns;
    }
    VECTOR_FREE(&tids);
    return target;
}

void target_free(struct target *target) {
    MAP_EACH (entry, &target->threads) free(entry->pointer);
    map_free(&target->threads);
    VECTOR_FREE(&target->code.ranges);
    free(target);
}

// Notices an exec by where it has put the code and the stack. A process that is ending, or hidden, shows
// neither.
static bool read_status(struct target *target) {
    struct proc_stat before = target->status, now;
    if (!proc_read_stat(target->pid, 0, &now) || now.start_ns != before.start_ns) return false;
    target->status = now;
    if (!now.stack_start) {
        target->status.stack_start = before.stack_start;
        target->status.code_start = before.code_start;
    } else if (now.stack_start != before.stack_start || now.code_start != before.code_start) {
        if (before.stack_start) send_program(target, excess(target->cpu_ns, target->baseline_ns));
    }
    return now.letter != 'Z' || process_status_is_running(target->pid);
}

// Rounded, so that what is left over is as often too much as too little.
static uint32_t periods_earned(const struct target *target, const struct target_thread *thread) {
    uint64_t interval_ns = (uint64_t)target->options->request->interval_ns;
    return (uint32_t)(excess(thread->cpu_ns + interval_ns / 2, thread->counted_ns) / interval_ns);
}

static uint64_t take_cpu_ns(const struct target *target, struct target_thread *thread) {
    uint64_t cpu_ns = periods_earned(target, thread) * (uint64_t)target->options->request->interval_ns;
    thread->counted_ns += cpu_ns;
    return cpu_ns;
}

// An exec that is traced gains no privilege, and nothing shows that a running thread has entered one. Most
// come soon after a fork, while the child still has its parent's layout.
static bool is_likely_to_exec(const struct target *target) {
    struct proc_stat parent;
    return target->cpu_ns < FORK_GRACE_NS && proc_read_stat(target->status.parent, 0, &parent) &&
           parent.stack_start == target->status.stack_start && parent.code_start == target->status.code_start;
}

static void poll_thread(struct target *target, pid_t tid, bool is_paused, pid_list *due) {
    struct target_thread *thread = thread_of(target, tid);
    struct proc_schedule schedule;
    if (!proc_read_schedule(target->pid, tid, &schedule)) return;
    uint64_t cpu_ns = schedule.cpu_ns;
    thread->turns = schedule.turns;
    thread->last_seen = target->poll_count;
    if (cpu_ns == thread->cpu_ns) return;
    if (cpu_ns < thread->cpu_ns)
        thread->baseline_ns = thread->counted_ns = cpu_ns; // Another thread has its id now.
    thread->cpu_ns = cpu_ns;
    struct proc_stat status;
    if (!periods_earned(target, thread) || !proc_read_stat(target->pid, tid, &status)) return;
    if (strcmp(status.name, thread->name) != 0) {
        snprintf(thread->name, sizeof thread->name, "%s", status.name);
        post(target, (struct event){.type = EVENT_THREAD_NAME, .tid = tid, .name = thread->name});
    }
    if (is_paused) {
        post(target,
             (struct event){.type = EVENT_SKIPPED, .tid = tid, .cpu_ns = take_cpu_ns(target, thread)});
    } else if (status.letter == 'R' && !is_likely_to_exec(target)) {
        VECTOR_PUSH(due, tid);
    }
}

static void end_missing_threads(struct target *target, pid_list *scratch) {
    scratch->count = 0;
    MAP_EACH (entry, &target->threads)
        if (((struct target_thread *)entry->pointer)->last_seen != target->poll_count)
            VECTOR_PUSH(scratch, (pid_t)entry->key.first);
    VECTOR_EACH (tid, scratch) {
        struct target_thread *thread = map_get_pointer(&target->threads, MAP_KEY(*tid, 0));
        struct proc_schedule ignored;
        if (proc_read_schedule(target->pid, *tid, &ignored))
            continue; // A listing can skip one as another ends.
        uint64_t cpu_ns = thread->cpu_ns - thread->baseline_ns;
        post(target, (struct event){.type = EVENT_THREAD_END, .tid = *tid, .cpu_ns = cpu_ns});
        map_remove(&target->threads, MAP_KEY(*tid, 0));
        free(thread);
    }
}

bool target_poll(struct target *target, bool is_paused, pid_list *due) {
    uint64_t cpu_ns = process_status_cpu_ns(target->pid);
    // A process whose clock stands still has done nothing. It may have been dying at the last poll, though.
    if (cpu_ns && cpu_ns == target->cpu_ns && target->status.letter != 'R' && target->status.letter != 'Z')
        return true;
    bool is_alive = read_status(target);
    if (is_alive || target->status.letter == 'Z')
        target->cpu_ns = MAX(target->cpu_ns, cpu_ns ? cpu_ns : target->status.cpu_ns);
    if (!is_alive || !target->is_sampled) return is_alive;

    target->poll_count++;
    pid_list tids = {0};
    proc_list(target->pid, &tids);
    VECTOR_EACH (tid, &tids) poll_thread(target, *tid, is_paused, due);
    end_missing_threads(target, &tids);
    VECTOR_FREE(&tids);
    return true;
}

void target_expect_stop(struct target *target, pid_t tid) {
    struct target_thread *thread = map_get_pointer(&target->threads, MAP_KEY(tid, 0));
    if (thread) thread->asked_turns = thread->turns;
}

bool target_was_off_cpu(const struct target *target, pid_t tid, const struct proc_schedule *at_stop) {
    const struct target_thread *thread = map_get_pointer(&target->threads, MAP_KEY(tid, 0));
    return thread && thread->asked_turns != at_stop->turns;
}

void target_send_sample(struct target *target, pid_t tid, const struct stop_copy *copy, uint64_t cpu_ns) {
    struct target_thread *thread = map_get_pointer(&target->threads, MAP_KEY(tid, 0));
    if (!thread) return;
    thread->cpu_ns = MAX(thread->cpu_ns, cpu_ns);
    if (mapped_code_is_stale(&target->code, copy->registers[ARCH_REGISTER_PC])) {
        read_status(target);
        mapped_code_poll(&target->code, target->pid, target->id, target->options->collector);
    }
    if (!target->is_sampled) return;
    struct sample_event sample = {.metric = WIRE_METRIC_cpu,
                                  .value = (int64_t)take_cpu_ns(target, thread),
                                  .registers = copy->registers,
                                  .windows = &copy->stack,
                                  .window_count = 1};
    if (sample.value) post(target, (struct event){.type = EVENT_SAMPLE, .tid = tid, .sample = sample});
}

void target_give_up(struct target *target) {
    if (target->is_sampled)
        post(target, (struct event){.type = EVENT_GAP, .tid = target->pid, .gap = WIRE_GAP_UNTRACEABLE});
    target->is_sampled = false;
}

void target_send_last_clocks(const struct target *target, bool has_ended) {
    struct last_clocks_event clocks = {excess(target->cpu_ns, target->baseline_ns),
                                       excess(target->status.children_cpu_ns, target->children_baseline_ns),
                                       has_ended};
    post(target, (struct event){.type = EVENT_LAST_CLOCKS, .tid = target->pid, .last_clocks = clocks});
}
