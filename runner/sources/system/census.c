#include "sources/system/census.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "os/process_status.h"
#include "sources/system/portrait.h"
#include "sources/system_events.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

// A thread still runs after the kernel has reported its exit, to free its memory. So its end is told only
// once it has been quiet for this long.
#define LINGER_NS (100 * NS_PER_MS)
#define SWEEP_EVERY_NS (2 * NS_PER_SECOND) // For those whose exit was lost, or that have left the cgroup.

enum { NAME_BYTES = 16, MAX_LOOKS_FOR_CODE = 3 };

struct member {
    uint64_t id;
    int pid;
    struct portrait *portrait; // Of a program that the recorder has not heard of yet.
    bool is_announced;         // It has heard of the process.
    bool is_of_kernel;
    bool lacks_code; // Its mappings were neither reported nor found in /proc.
    int looks_for_code;
    bool awaits_first_exec; // The main process, while it is still the runner's fork.
    uint64_t last_ns;       // Of its last sample or exit.
};

struct task {
    uint64_t process_id;
    int pid;
    char name[NAME_BYTES];
    uint64_t exit_ns; // Zero while it lives. Samples after the exit move it on.
};

struct census {
    const struct source_request *request;
    struct batch *batch;
    struct map members, tasks; // By pid and by tid.
    struct map stand_ins;      // Their ids, by name.
    struct map coming_execs;   // The time of the last in this round, by pid.
    pid_list exited;           // Tids.
    uint64_t last_id, next_sweep_ns;
    bool has_begun;
};

struct census *census_create(const struct source_request *request) {
    return memory_copy(&(struct census){.request = request}, sizeof(struct census));
}

void census_free(struct census *census) {
    if (!census) return;
    MAP_EACH (entry, &census->members) {
        portrait_free(((struct member *)entry->pointer)->portrait);
        free(entry->pointer);
    }
    MAP_EACH (entry, &census->tasks) free(entry->pointer);
    map_free(&census->members);
    map_free(&census->tasks);
    map_free(&census->stand_ins);
    VECTOR_FREE(&census->exited);
    free(census);
}

static struct member *find_member(const struct census *census, int pid) {
    return map_get_pointer(&census->members, MAP_KEY(pid, 0));
}

static struct task *find_task(const struct census *census, int tid) {
    return map_get_pointer(&census->tasks, MAP_KEY(tid, 0));
}

// Odd, like the main process's random one.
static uint64_t next_id(struct census *census) { return 2 * ++census->last_id + 1; }

static bool is_main(const struct census *census, const struct member *member) {
    return member->id == census->request->main_id;
}

static void tell(struct census *census, const struct member *member, uint64_t time_ns, struct event event) {
    event.process_id = member->id;
    event.time_ns = time_ns;
    batch_add_copy(census->batch, &event);
}

static void announce(struct census *census, struct member *member, uint64_t time_ns) {
    struct portrait *portrait = member->portrait;
    if (!portrait) return;
    const struct member *parent = find_member(census, portrait->parent_pid);
    if (portrait->exec_ns && !map_get(&census->coming_execs, MAP_KEY(member->pid, 0)))
        portrait_read_arguments(portrait, member->pid);
    portrait_announce(portrait,
                      (struct event){.tid = member->pid,
                                     .time_ns = portrait->exec_ns ? portrait->exec_ns : time_ns,
                                     .process_id = member->id,
                                     .program = {.parent_id = parent && parent->is_announced ? parent->id : 0,
                                                 .pid = member->pid}},
                      census->batch);
    struct system_gap gap = {SYSTEM_GAP_UNREADABLE, .count = 1};
    if (portrait->is_unreadable)
        tell(census, member, time_ns, (struct event){EVENT_SYSTEM_GAP, .detail = {&gap, sizeof gap}});
    member->is_of_kernel = portrait->is_of_kernel;
    member->lacks_code = !portrait->code.count && !portrait->exec_ns;
    member->is_announced = true;
    member->portrait = NULL;
    portrait_free(portrait);
}

// The recorder hears of the main process's end from the runner, and knows nothing of it afterwards.
static void end_task(struct census *census, int tid, uint64_t time_ns) {
    struct task *task = find_task(census, tid);
    if (!task) return;
    const struct member *member = find_member(census, task->pid);
    const struct task *leader = find_task(census, task->pid);
    if (member && member->id == task->process_id && tid != task->pid &&
        !(is_main(census, member) && (!leader || leader->exit_ns)))
        tell(census, member, task->exit_ns ? task->exit_ns : time_ns,
             (struct event){EVENT_THREAD_END, .tid = tid});
    map_remove(&census->tasks, MAP_KEY(tid, 0));
    free(task);
}

static void end_member(struct census *census, struct member *member, uint64_t time_ns) {
    end_task(census, member->pid, time_ns);
    if (member->portrait && member->portrait->exec_ns) announce(census, member, time_ns);
    if (member->is_announced)
        tell(census, member, time_ns, (struct event){EVENT_GONE, .gone.wait_status = -1});
    map_remove(&census->members, MAP_KEY(member->pid, 0));
    portrait_free(member->portrait);
    free(member);
}

static struct member *add_member(struct census *census, int pid, uint64_t id) {
    struct member *member = memory_copy(&(struct member){.id = id, .pid = pid}, sizeof *member);
    map_put_pointer(&census->members, MAP_KEY(pid, 0), member);
    return member;
}

void census_expect_exec(struct census *census, int pid, uint64_t time_ns) {
    map_put(&census->coming_execs, MAP_KEY(pid, 0), time_ns);
}

static struct portrait *take_portrait(const struct census *census, int pid) {
    return map_get(&census->coming_execs, MAP_KEY(pid, 0)) ? portrait_of_unknown() : portrait_take(pid);
}

// One that is not known was there before, or has entered the cgroup.
static struct member *get_member(struct census *census, int pid) {
    struct member *member = find_member(census, pid);
    if (member) return member;
    member = add_member(census, pid, next_id(census));
    member->portrait = take_portrait(census, pid);
    return member;
}

void census_look_ahead(struct census *census, const pid_list *pids) {
    VECTOR_EACH (pid, pids) get_member(census, *pid);
}

static struct task *add_task(struct census *census, const struct member *member, int tid, const char *name,
                             uint64_t time_ns) {
    end_task(census, tid, time_ns);
    struct task *task =
        memory_copy(&(struct task){.process_id = member->id, .pid = member->pid}, sizeof *task);
    snprintf(task->name, sizeof task->name, "%s", name);
    map_put_pointer(&census->tasks, MAP_KEY(tid, 0), task);
    return task;
}

static void tell_name(struct census *census, const struct member *member, int tid, enum event_type type,
                      uint64_t time_ns) {
    const char *name = find_task(census, tid)->name;
    if (*name && !member->is_of_kernel)
        tell(census, member, time_ns, (struct event){type, tid, .name = name});
}

// The member must be announced.
static struct task *get_task(struct census *census, const struct member *member, int tid, uint64_t time_ns) {
    struct task *task = find_task(census, tid);
    if (task && task->process_id == member->id) return task;
    char name[NAME_BYTES + 1];
    ssize_t size = proc_read(member->pid, tid, "comm", name, sizeof name);
    if (size > 0) name[size - 1] = '\0';
    task = add_task(census, member, tid, name, time_ns);
    if (tid != member->pid) tell_name(census, member, tid, EVENT_THREAD_NAME, time_ns);
    return task;
}

static void look_for_code(struct census *census, struct member *member, uint64_t time_ns) {
    if (member->is_of_kernel || member->awaits_first_exec || member->looks_for_code == MAX_LOOKS_FOR_CODE)
        return;
    member->looks_for_code++;
    struct portrait *portrait = take_portrait(census, member->pid);
    VECTOR_EACH (code, &portrait->code)
        tell(census, member, time_ns, (struct event){EVENT_CODE_ADD, .code = *code});
    member->lacks_code = !portrait->code.count;
    portrait_free(portrait);
}

static struct member *get_announced(struct census *census, int pid, uint64_t time_ns) {
    struct member *member = get_member(census, pid);
    if (member->portrait)
        announce(census, member, time_ns);
    else if (member->lacks_code)
        look_for_code(census, member, time_ns);
    return member;
}

static void begin_process(struct census *census, const struct member *parent, int pid, uint64_t time_ns) {
    struct member *child = add_member(census, pid, next_id(census));
    child->is_announced = true;
    child->lacks_code = parent->lacks_code;
    tell(census, parent, time_ns, (struct event){EVENT_FORK, .child = {child->id, pid}});
    tell(census, child, time_ns,
         (struct event){EVENT_BEGIN_FORKED, pid,
                        .program = {.parent_id = parent->id, .pid = pid, .verdict = WIRE_SAMPLED}});
}

// A kernel thread is left until its first sample, by when it has its name.
static void on_fork(struct census *census, const struct change *change, uint64_t time_ns) {
    bool is_process = change->pid != change->parent_pid;
    struct member *earlier = is_process ? find_member(census, change->pid) : NULL;
    if (earlier && is_main(census, earlier) && !earlier->last_ns) {
        earlier->awaits_first_exec = true;
        return;
    }
    if (earlier) end_member(census, earlier, earlier->last_ns ? earlier->last_ns : time_ns);
    if (change->parent_pid <= 0) return;
    const struct member *parent = get_announced(census, change->parent_pid, time_ns);
    if (parent->is_of_kernel) return;
    char name[NAME_BYTES];
    memcpy(name, get_task(census, parent, change->parent_tid, time_ns)->name, sizeof name);
    if (is_process) begin_process(census, parent, change->pid, time_ns);
    const struct member *member = find_member(census, change->pid);
    add_task(census, member, change->tid, name, time_ns);
    if (is_process) return;
    tell(census, member, time_ns, (struct event){EVENT_THREAD_BEGIN, .tid = change->tid});
    tell_name(census, member, change->tid, EVENT_INHERITED_NAME, time_ns);
}

// What /proc would show of a newcomer is the new program already.
static void on_exec(struct census *census, const struct change *change, uint64_t time_ns) {
    struct member *member = find_member(census, change->pid);
    if (!member) member = add_member(census, change->pid, next_id(census));
    if (member->portrait && member->portrait->exec_ns) announce(census, member, time_ns);
    int parent_pid = member->portrait ? member->portrait->parent_pid : 0;
    portrait_free(member->portrait);
    member->portrait = member->awaits_first_exec ? NULL : portrait_begin(change->name, time_ns);
    if (member->portrait) member->portrait->parent_pid = parent_pid;
    member->awaits_first_exec = member->lacks_code = false;
    if (map_get(&census->coming_execs, MAP_KEY(change->pid, 0)) == time_ns)
        map_remove(&census->coming_execs, MAP_KEY(change->pid, 0));
    add_task(census, member, change->pid, change->name, time_ns);
}

static void on_name(struct census *census, const struct change *change, uint64_t time_ns) {
    struct member *member = get_member(census, change->pid);
    if (member->portrait && member->portrait->is_of_kernel) {
        end_member(census, member, time_ns);
        return;
    }
    announce(census, member, time_ns);
    struct task *task = find_task(census, change->tid);
    if (!task || task->process_id != member->id) task = add_task(census, member, change->tid, "", time_ns);
    snprintf(task->name, sizeof task->name, "%s", change->name);
    tell_name(census, member, change->tid, EVENT_THREAD_NAME, time_ns);
}

// An exec maps the program before it sets up the arguments.
static void on_mapping(struct census *census, const struct change *change, uint64_t time_ns) {
    struct member *member = get_member(census, change->pid);
    struct portrait *portrait = member->portrait;
    if (portrait && portrait->exec_ns) {
        portrait_add_code(portrait, &change->code);
        bool is_replaced = map_get(&census->coming_execs, MAP_KEY(member->pid, 0));
        if (is_replaced || portrait_read_arguments(portrait, member->pid)) announce(census, member, time_ns);
        return;
    }
    announce(census, member, time_ns);
    tell(census, member, time_ns, (struct event){EVENT_CODE_ADD, .code = change->code});
}

static void on_exit_of_task(struct census *census, const struct change *change, uint64_t time_ns) {
    struct member *member = get_announced(census, change->pid, time_ns);
    get_task(census, member, change->tid, time_ns)->exit_ns = member->last_ns = time_ns;
    VECTOR_PUSH(&census->exited, change->tid);
}

void census_take_change(struct census *census, const struct change *change, uint64_t time_ns) {
    if (change->pid <= 0 || change->tid <= 0) return;
    switch (change->type) {
    case CHANGE_FORK: on_fork(census, change, time_ns); break;
    case CHANGE_EXEC: on_exec(census, change, time_ns); break;
    case CHANGE_NAME: on_name(census, change, time_ns); break;
    case CHANGE_MAPPING: on_mapping(census, change, time_ns); break;
    case CHANGE_EXIT: on_exit_of_task(census, change, time_ns); break;
    }
}

void census_take_sample(struct census *census, int pid, int tid, const struct sample_event *sample,
                        uint64_t time_ns) {
    struct member *member = get_announced(census, pid, time_ns);
    struct task *task = get_task(census, member, tid, time_ns);
    member->last_ns = time_ns;
    if (task->exit_ns) task->exit_ns = time_ns;
    struct event event = {EVENT_SAMPLE, tid, time_ns, .process_id = member->id, .sample = *sample};
    if (member->lacks_code && (sample->kernel_frame_count || member->awaits_first_exec))
        perf_record_drop_user_part(&event.sample);
    batch_add(census->batch, &event);
}

bool census_has_thread(const struct census *census, int tid) {
    const struct task *task = find_task(census, tid);
    return task && task->process_id != census->request->main_id;
}

uint64_t census_stand_in(struct census *census, const char *name, uint64_t time_ns) {
    uint64_t id = map_get(&census->stand_ins, MAP_KEY(name, 0));
    if (id) return id;
    map_put(&census->stand_ins, MAP_KEY(name, 0), id = next_id(census));
    portrait_announce(&(struct portrait){.name = (char *)name},
                      (struct event){.time_ns = time_ns, .process_id = id}, census->batch);
    return id;
}

// The recorder knows its command. It may be outside the cgroup, and enter it later.
static void add_main(struct census *census, uint64_t time_ns) {
    const struct source_request *request = census->request;
    struct member *earlier = find_member(census, request->main_pid);
    if (earlier) end_member(census, earlier, time_ns);
    struct member *member = add_member(census, request->main_pid, request->main_id);
    member->portrait = portrait_begin(request->command[0], time_ns);
    member->portrait->arguments = memory_copy_string(request->command[0]);
    member->portrait->arguments_size = (uint32_t)strlen(request->command[0]) + 1;
    announce(census, member, time_ns);
    member->lacks_code = true;
}

void census_begin_round(struct census *census, struct batch *batch, uint64_t start_of_run_ns) {
    census->batch = batch;
    if (census->has_begun) return;
    census->has_begun = true;
    if (census->request->main_id) add_main(census, start_of_run_ns);
    // Another source's samples can come from a process that has shown no sign of life here.
    if (census->request->counters && census->request->counters->count)
        MAP_EACH (entry, &census->members) announce(census, entry->pointer, start_of_run_ns);
}

// A process ends with the last of its threads, which need not be its first. False while the thread lingers.
static bool settle_exit(struct census *census, int tid, uint64_t now_ns) {
    const struct task *task = find_task(census, tid);
    if (!task || !task->exit_ns) return true;
    if (now_ns - task->exit_ns < LINGER_NS) return false;
    struct member *member = find_member(census, task->pid);
    if (tid != task->pid || !member || member->id != task->process_id) {
        end_task(census, tid, now_ns);
        return true;
    }
    if (now_ns - member->last_ns < LINGER_NS || process_status_is_running(tid)) return false;
    end_member(census, member, member->last_ns);
    return true;
}

static void sweep(struct census *census, uint64_t now_ns) {
    pid_list gone = {0};
    MAP_EACH (entry, &census->tasks) {
        const struct task *task = entry->pointer;
        if (!task->exit_ns && tgkill(task->pid, (int)entry->key.first, 0) != 0 && errno == ESRCH)
            VECTOR_PUSH(&gone, (int)entry->key.first);
    }
    MAP_EACH (entry, &census->members)
        if (!find_task(census, (int)entry->key.first) && !process_status_exists((int)entry->key.first))
            VECTOR_PUSH(&gone, (int)entry->key.first);
    VECTOR_EACH (tid, &gone) {
        struct member *member = find_member(census, *tid);
        struct task *task = find_task(census, *tid);
        if (!task) task = add_task(census, member, *tid, "", now_ns);
        task->exit_ns = now_ns;
        if (member) member->last_ns = now_ns;
        VECTOR_PUSH(&census->exited, *tid);
    }
    VECTOR_FREE(&gone);
}

void census_end_round(struct census *census, uint64_t now_ns) {
    map_free(&census->coming_execs);
    size_t kept = 0;
    VECTOR_EACH (tid, &census->exited)
        if (!settle_exit(census, *tid, now_ns)) census->exited.items[kept++] = *tid;
    census->exited.count = kept;
    if (now_ns == DRAIN_ALL || now_ns < census->next_sweep_ns) return;
    sweep(census, now_ns);
    census->next_sweep_ns = now_ns + SWEEP_EVERY_NS;
}
