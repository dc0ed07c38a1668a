#include "sources/ptrace/watch.h"

#include "base/clock.h"
#include "base/memory.h"
#include "os/process_status.h"
#include "sources/ptrace/permission.h"

#include <poll.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define POLL_EVERY_NS (20 * NS_PER_MS)
#define IDLE_CPU_NS (500 * NS_PER_US)

// PIDFD_GET_INFO, which from Linux 6.15 has the status of a process that has been reaped.
struct pidfd_answer {
    uint64_t mask, cgroup;
    uint32_t ids[11];
    int32_t wait_status;
};

#define ASK_PIDFD _IOWR(0xff, 11, struct pidfd_answer)
enum { ASK_FOR_EXIT = 1 << 3 };

uint64_t watch_layout_of(const struct proc_stat *status) {
    const uint64_t parts[] = {status->code_start, status->stack_start};
    return wire_hash(0, parts, sizeof parts) | 1;
}

static void post(const struct watch *watch, const struct watched *process, struct event event) {
    event.process_id = process->id;
    collector_post(watch->collector, &event);
}

static void remove_at(struct watch *watch, size_t index) {
    struct watched *process = watch->processes.items[index];
    if (process->descriptor >= 0) {
        epoll_ctl(watch->epoll, EPOLL_CTL_DEL, process->descriptor, NULL);
        close(process->descriptor);
    }
    VECTOR_FREE(&process->workers);
    map_free(&process->idle_threads);
    free(process);
    memmove((void *)&watch->processes.items[index], (void *)&watch->processes.items[index + 1],
            (--watch->processes.count - index) * sizeof(void *));
}

void watch_free(struct watch *watch) {
    while (watch->processes.count) remove_at(watch, watch->processes.count - 1);
    VECTOR_FREE(&watch->processes);
}

static bool has_ended(const struct watched *process) {
    return process->descriptor < 0
               ? !process_status_is_running(process->pid)
               : poll(&(struct pollfd){.fd = process->descriptor, .events = POLLIN}, 1, 0) > 0;
}

// Its parent reaps it at any moment. Until then /proc has its clock and, unless that is hidden, its status.
static void end_at(struct watch *watch, size_t index) {
    const struct watched *process = watch->processes.items[index];
    struct gone_event gone = {process_status_cpu_ns(process->pid), -1};
    struct proc_stat status;
    struct pidfd_answer answer = {.mask = ASK_FOR_EXIT};
    bool is_zombie = proc_read_stat(process->pid, 0, &status) && status.letter == 'Z';
    if (process->descriptor >= 0 && ioctl(process->descriptor, ASK_PIDFD, &answer) == 0 &&
        answer.mask & ASK_FOR_EXIT)
        gone.wait_status = answer.wait_status;
    else if (is_zombie && (status.wait_status || geteuid() == 0 ||
                           proc_read_status_number(process->pid, "Uid") == geteuid()))
        gone.wait_status = status.wait_status;
    if (!is_zombie) gone.cpu_ns = 0;
    post(watch, process, (struct event){.type = EVENT_GONE, .gone = gone});
    remove_at(watch, index);
}

struct watched *watch_find(const struct watch *watch, pid_t pid) {
    for (size_t index = watch->processes.count; index-- > 0;) {
        struct watched *process = watch->processes.items[index];
        if (process->pid == pid) return has_ended(process) ? NULL : process;
    }
    return NULL;
}

// Most descriptors are left for other work. A process without one is polled.
static int open_pidfd(const struct watch *watch, pid_t pid) {
    struct rlimit files = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    return watch->processes.count < files.rlim_cur / 4 && permission_for_samplers_calls()
               ? (int)syscall(SYS_pidfd_open, pid, 0)
               : -1;
}

struct watched *watch_add(struct watch *watch, pid_t pid, uint64_t id) {
    VECTOR_EACH (known, &watch->processes)
        if ((*known)->id == id) return *known;
    int descriptor = open_pidfd(watch, pid);
    if (descriptor >= 0)
        epoll_ctl(watch->epoll, EPOLL_CTL_ADD, descriptor,
                  &(struct epoll_event){.events = EPOLLIN, .data.fd = descriptor});
    struct watched *process =
        memory_copy(&(struct watched){pid, id, .descriptor = descriptor}, sizeof *process);
    VECTOR_PUSH(&watch->processes, process);
    return process;
}

void watch_on_readable(struct watch *watch, int descriptor) {
    for (size_t index = watch->processes.count; index-- > 0;)
        if (watch->processes.items[index]->descriptor == descriptor &&
            has_ended(watch->processes.items[index]))
            end_at(watch, index);
}

static uint64_t cpu_time_of(const struct watched *process, pid_t tid) {
    struct proc_schedule schedule;
    return proc_read_schedule(process->pid, tid, &schedule) ? schedule.cpu_ns : 0;
}

void watch_note_idle(struct watched *process, pid_t tid) {
    map_put(&process->idle_threads, MAP_KEY(tid, 0), cpu_time_of(process, tid) + IDLE_CPU_NS);
}

void watch_give_up_thread(struct watched *process, pid_t tid) {
    map_put(&process->idle_threads, MAP_KEY(tid, 0), UINT64_MAX);
}

bool watch_has_worked(const struct watched *process, pid_t tid) {
    return cpu_time_of(process, tid) >= map_get(&process->idle_threads, MAP_KEY(tid, 0));
}

static bool has_worker(const struct watched *process, pid_t tid) {
    VECTOR_EACH (worker, &process->workers)
        if (worker->tid == tid) return true;
    return false;
}

void watch_add_workers(struct watch *watch, struct watched *process, const pid_list *tids, bool are_older) {
    VECTOR_EACH (tid, tids) {
        struct proc_stat status;
        struct proc_schedule schedule;
        if (has_worker(process, *tid) || !proc_read_stat(process->pid, *tid, &status) ||
            !proc_read_schedule(process->pid, *tid, &schedule))
            continue;
        struct worker worker = {*tid, proc_read_own_id(*tid), are_older ? schedule.cpu_ns : 0};
        VECTOR_PUSH(&process->workers, worker);
        post(watch, process,
             (struct event){.type = EVENT_THREAD_NAME, .tid = worker.own_tid, .name = status.name});
        watch->next_poll_ns = 0;
    }
}

static void poll_workers(struct watch *watch, struct watched *process) {
    size_t kept = 0;
    VECTOR_EACH (worker, &process->workers) {
        struct proc_schedule schedule;
        if (!proc_read_schedule(process->pid, worker->tid, &schedule)) {
            post(watch, process, (struct event){.type = EVENT_THREAD_END, .tid = worker->own_tid});
            continue;
        }
        if (schedule.cpu_ns > worker->cpu_ns)
            post(watch, process,
                 (struct event){.type = EVENT_KERNEL_WORK,
                                .tid = worker->own_tid,
                                .cpu_ns = schedule.cpu_ns - worker->cpu_ns});
        worker->cpu_ns = schedule.cpu_ns;
        process->workers.items[kept++] = *worker;
    }
    process->workers.count = kept;
}

uint64_t watch_poll(struct watch *watch, bool is_forced) {
    bool is_due = is_forced || clock_now_ns() >= watch->next_poll_ns, needs_polling = false;
    if (is_due) watch->next_poll_ns = clock_now_ns() + POLL_EVERY_NS;
    for (size_t index = watch->processes.count; index-- > 0;) {
        struct watched *process = watch->processes.items[index];
        needs_polling |= process->descriptor < 0 || process->workers.count || process->is_missed;
        uint64_t cpu_ns = is_due && process->is_missed ? process_status_cpu_ns(process->pid) : 0;
        if (cpu_ns) post(watch, process, (struct event){.type = EVENT_CLOCK, .cpu_ns = cpu_ns});
        if (is_due && (is_forced || process->descriptor < 0) && has_ended(process))
            end_at(watch, index);
        else if (is_due)
            poll_workers(watch, process);
    }
    return needs_polling ? watch->next_poll_ns : UINT64_MAX;
}

// Children first, so that they end before their parents.
void watch_post_last_clocks(struct watch *watch) {
    for (size_t index = watch->processes.count; index-- > 0;) {
        const struct watched *process = watch->processes.items[index];
        struct proc_stat status;
        struct last_clocks_event clocks = {.cpu_ns = process_status_cpu_ns(process->pid)};
        if (!proc_read_stat(process->pid, 0, &status) || !clocks.cpu_ns) continue;
        clocks.children_cpu_ns = status.children_cpu_ns;
        post(watch, process, (struct event){.type = EVENT_LAST_CLOCKS, .last_clocks = clocks});
    }
}
