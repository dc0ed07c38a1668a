#include "sources/ptrace/target.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/process_status.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define RECORD(event, kind, thread)                                                                          \
    { .size = sizeof(event), .type = (kind), .tid = (thread) }

#define FORK_GRACE_NS (20 * NS_PER_MS)

static uint64_t excess(uint64_t amount, uint64_t over) { return amount > over ? amount - over : 0; }

void target_post(const struct target *target, struct wire_record *record) {
    record->process_id = target->id;
    collector_post(target->options->collector, record);
}

static bool is_excluded(const struct target *target, const char *path, const char *name) {
    for (char *const *glob = target->options->excluded; glob && *glob; glob++)
        if (fnmatch(*glob, path, 0) == 0 || fnmatch(*glob, basename(path), 0) == 0 ||
            fnmatch(*glob, name, 0) == 0)
            return true;
    return false;
}

static void send_program(struct target *target, uint64_t cpu_ns) {
    struct {
        struct wire_program head;
        char text[WIRE_MAX_COMMAND];
    } event = {.head = {.parent_id = target->parent_id, .cpu_ns = cpu_ns, .pid = target->pid}};
    char link[32], path[WIRE_MAX_PATH] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", target->pid);
    if (readlink(link, path, sizeof path - 1) < 0) *path = '\0';

    // The kernel's name is that of the script or link that was run, but cut short.
    const char *name = target->status.name;
    if (strlen(name) >= 15 && strncmp(basename(path), name, strlen(name)) == 0) name = basename(path);
    size_t used = (size_t)snprintf(event.text, sizeof event.text, "%s", name) + 1;
    ssize_t size = proc_read(target->pid, 0, "cmdline", event.text + used, sizeof event.text - used);
    used += (size_t)MAX(size, 0);
    event.head.arguments_cut = used + 1 == sizeof event.text;
    event.head.text_size = (uint32_t)(used + (event.text[used - 1] != '\0'));
    event.head.verdict = is_excluded(target, path, name) ? WIRE_EXCLUDED : WIRE_SAMPLED;
    event.head.record = (struct wire_record){
        .size = (uint32_t)sizeof event.head + event.head.text_size, .type = WIRE_BEGIN, .tid = target->pid};
    target->is_sampled = event.head.verdict == WIRE_SAMPLED;
    target_post(target, &event.head.record);

    target->code.count = 0;
    MAP_EACH (entry, &target->threads) *((struct target_thread *)entry->pointer)->name = '\0';
}

static struct target_thread *thread_of(struct target *target, pid_t tid) {
    struct target_thread *thread = map_get_pointer(&target->threads, MAP_KEY(tid, 0));
    if (thread) return thread;
    map_put_pointer(&target->threads, MAP_KEY(tid, 0), thread = memory_zeroed(1, sizeof *thread));
    struct wire_record begin = RECORD(begin, WIRE_THREAD_BEGIN, tid);
    target_post(target, &begin);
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
    VECTOR_FREE(&target->code);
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
    uint64_t interval_ns = (uint64_t)target->options->interval_ns;
    return (uint32_t)(excess(thread->cpu_ns + interval_ns / 2, thread->counted_ns) / interval_ns);
}

static uint64_t take_cpu_ns(const struct target *target, struct target_thread *thread) {
    uint64_t cpu_ns = periods_earned(target, thread) * (uint64_t)target->options->interval_ns;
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

static void look_at_thread(struct target *target, pid_t tid, bool is_paused, pid_list *due) {
    struct target_thread *thread = thread_of(target, tid);
    struct proc_schedule schedule;
    if (!proc_read_schedule(target->pid, tid, &schedule)) return;
    uint64_t cpu_ns = schedule.cpu_ns;
    thread->turns = schedule.turns;
    thread->last_seen = target->look_count;
    if (cpu_ns == thread->cpu_ns) return;
    if (cpu_ns < thread->cpu_ns)
        thread->baseline_ns = thread->counted_ns = cpu_ns; // Another thread has its id now.
    thread->cpu_ns = cpu_ns;
    struct proc_stat status;
    if (!periods_earned(target, thread) || !proc_read_stat(target->pid, tid, &status)) return;
    if (strcmp(status.name, thread->name) != 0) {
        struct wire_thread_name named = {.record = RECORD(named, WIRE_THREAD_NAME, tid)};
        snprintf(named.name, sizeof named.name, "%s", status.name);
        snprintf(thread->name, sizeof thread->name, "%s", status.name);
        target_post(target, &named.record);
    }
    if (is_paused) {
        struct wire_skipped skipped = {RECORD(skipped, WIRE_SKIPPED, tid), take_cpu_ns(target, thread)};
        target_post(target, &skipped.record);
    } else if (status.letter == 'R' && !is_likely_to_exec(target)) {
        VECTOR_PUSH(due, tid);
    }
}

static void end_missing_threads(struct target *target, pid_list *scratch) {
    scratch->count = 0;
    MAP_EACH (entry, &target->threads)
        if (((struct target_thread *)entry->pointer)->last_seen != target->look_count)
            VECTOR_PUSH(scratch, (pid_t)entry->key.first);
    VECTOR_EACH (tid, scratch) {
        struct target_thread *thread = map_get_pointer(&target->threads, MAP_KEY(*tid, 0));
        struct proc_schedule ignored;
        if (proc_read_schedule(target->pid, *tid, &ignored))
            continue; // A listing can skip one as another ends.
        struct wire_thread_end end = {RECORD(end, WIRE_THREAD_END, *tid),
                                      thread->cpu_ns - thread->baseline_ns};
        target_post(target, &end.record);
        map_remove(&target->threads, MAP_KEY(*tid, 0));
        free(thread);
    }
}

bool target_look(struct target *target, bool is_paused, pid_list *due) {
    uint64_t cpu_ns = process_status_cpu_ns(target->pid);
    // A process whose clock stands still has done nothing. It may have been dying at the last look, though.
    if (cpu_ns && cpu_ns == target->cpu_ns && target->status.letter != 'R' && target->status.letter != 'Z')
        return true;
    bool is_alive = read_status(target);
    if (is_alive || target->status.letter == 'Z')
        target->cpu_ns = MAX(target->cpu_ns, cpu_ns ? cpu_ns : target->status.cpu_ns);
    if (!is_alive || !target->is_sampled) return is_alive;

    target->look_count++;
    pid_list tids = {0};
    proc_list(target->pid, &tids);
    VECTOR_EACH (tid, &tids) look_at_thread(target, *tid, is_paused, due);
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

void target_send_sample(struct target *target, struct wire_sample *sample, uint64_t instruction,
                        uint64_t cpu_ns) {
    struct target_thread *thread = map_get_pointer(&target->threads, MAP_KEY(sample->record.tid, 0));
    if (!thread) return;
    thread->cpu_ns = MAX(thread->cpu_ns, cpu_ns);
    if (!target_has_code_at(target, instruction) || clock_now_ns() >= target->next_code_look_ns) {
        read_status(target);
        target_look_at_code(target);
    }
    if (target->is_sampled && (sample->value = (int64_t)take_cpu_ns(target, thread)))
        target_post(target, &sample->record);
}

void target_give_up(struct target *target) {
    struct wire_gap gap = {RECORD(gap, WIRE_GAP, target->pid), WIRE_GAP_UNTRACEABLE};
    if (target->is_sampled) target_post(target, &gap.record);
    target->is_sampled = false;
}

void target_send_last_clocks(const struct target *target, bool has_ended) {
    struct event_last_clocks clocks = {
        RECORD(clocks, EVENT_LAST_CLOCKS, target->pid), excess(target->cpu_ns, target->baseline_ns),
        excess(target->status.children_cpu_ns, target->children_baseline_ns), has_ended};
    target_post(target, &clocks.record);
}
