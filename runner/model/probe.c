#include "model/probe.h"

#include "base/clock.h"
#include "os/proc.h"
#include "os/process_status.h"
#include "wire/placed.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))
#define TICK_SIGNALS                                                                                         \
    (SIGNAL_BIT(SIGPROF) | SIGNAL_BIT(WIRE_SIGNAL_WHEN_PLACED) | SIGNAL_BIT(WIRE_SIGNAL_BESIDE_PRELOAD))

static void list_threads(pid_t pid, thread_reading_list *list) {
    pid_list tids = {0};
    proc_list(pid, &tids);
    VECTOR_EACH (tid, &tids) {
        struct proc_schedule schedule;
        if (proc_read_schedule(pid, *tid, &schedule))
            VECTOR_PUSH(list, {*tid, *tid, schedule.cpu_ns, .turns = schedule.turns});
    }
    VECTOR_FREE(&tids);
}

// What follows the heading; empty where there is none.
static const char *after(const char *text, const char *heading) {
    const char *line = strstr(text, heading);
    return line ? line + strlen(heading) : "";
}

// The kernel's CPUCLOCK_PROF: the complement of the pid, above three bits of zero.
static clockid_t ticks_clock_of(pid_t pid) { return (clockid_t)(~(unsigned)pid << 3); }

// All from one reading of the file, so that the two masks are of the same moment.
static void examine_thread(pid_t pid, struct thread_reading *thread) {
    char text[8192];
    if (proc_read(pid, thread->tid, "status", text, sizeof text) <= 0) return;
    thread->is_examined = true;
    thread->holds_tick = strtoull(after(text, "\nSigPnd:"), NULL, 16) &
                         strtoull(after(text, "\nSigBlk:"), NULL, 16) & TICK_SIGNALS;
    thread->ignores_sigprof = strtoull(after(text, "\nSigIgn:"), NULL, 16) & SIGNAL_BIT(SIGPROF);
    thread->is_dying = !*after(text, "\nVmSize:") || strtol(after(text, "\nCoreDumping:"), NULL, 10);
    thread->is_traced = strtol(after(text, "\nTracerPid:"), NULL, 10) > 0;
    if (thread->is_traced) thread->process_ticks_ns = clock_read_ns(ticks_clock_of(pid));
    const char *name = after(text, "Name:\t");
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)strcspn(name, "\n"), name);
    char *rest;
    for (const char *id = after(text, "\nNSpid:"); *id == '\t' && id[1] != '\n'; id = rest) {
        thread->own_tid = (pid_t)strtol(id, &rest, 10);
        if (rest == id) break;
    }
}

static uint64_t thread_cpu_ns(pid_t pid, pid_t tid) {
    struct proc_schedule schedule;
    return proc_read_schedule(pid, tid, &schedule) ? schedule.cpu_ns : 0;
}

static uint64_t children_cpu_ns(pid_t pid) {
    struct proc_stat status;
    return proc_read_stat(pid, 0, &status) ? status.children_cpu_ns : 0;
}

const struct process_probe probe_of_kernel = {.exists = process_status_exists,
                                              .is_running = process_status_is_running,
                                              .cpu_ns = process_status_cpu_ns,
                                              .now_ns = clock_now_ns,
                                              .read_command_line = process_status_command_line,
                                              .list_threads = list_threads,
                                              .examine_thread = examine_thread,
                                              .thread_cpu_ns = thread_cpu_ns,
                                              .children_cpu_ns = children_cpu_ns};
