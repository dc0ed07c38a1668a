#include "process/process.h"

#include "base/subscribers.h"
#include "base/thread_table.h"
#include "binding/redirect.h"
#include "code/modules.h"
#include "handler/stack_copy.h"
#include "process/thread_life.h"
#include "signals/shield.h"
#include "transport/pool.h"
#include "transport/record.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>

// By a count, since a coarse clock stands still for several forks. It goes on across exec, in the ticket.
uint64_t process_new_id(void) {
    uint64_t unique[] = {state_now_ns(), __atomic_add_fetch(&self.ticket.ids_made, 1, __ATOMIC_RELAXED)};
    return wire_hash(self.ticket.process_id, unique, sizeof unique) | 1;
}

static uint64_t cpu_ns_of(const struct rusage *usage) {
    return (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000000 +
           (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
}

// An excluded program may be in a sandbox that kills on any call that is not its own.
static uint64_t own_cpu_ns(void) {
    return self.verdict == WIRE_EXCLUDED ? 0 : state_cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
}

// Appends as much as fits, and always a NUL.
static char *append_text(char *to, const char *limit, const char *text) {
    if (to == limit) return to;
    size_t length = text_length(text), room = (size_t)(limit - to) - 1;
    to = bytes_copy(to, text, length < room ? length : room);
    *to = '\0';
    return to + 1;
}

// NULL, or a record with all but the ids, the verdict and the clock.
static struct wire_program *claim_program(enum wire_type type, int pid, const char *path,
                                          char *const *arguments) {
    size_t size = text_length(path) + 1;
    for (char *const *argument = arguments; argument && *argument && size <= WIRE_MAX_COMMAND; argument++)
        size += text_length(*argument) + 1;
    bool cut = size > WIRE_MAX_COMMAND;
    if (cut) size = WIRE_MAX_COMMAND;

    struct wire_program *program = record_claim(type, sizeof *program + size);
    if (!program) return NULL;
    char *text = (char *)(program + 1), *limit = text + size, *end = append_text(text, limit, path);
    for (; arguments && *arguments && end < limit; arguments++) end = append_text(end, limit, *arguments);
    program->text_size = (uint32_t)(end - text);
    program->arguments_cut = cut;
    program->pid = pid;
    program->starts_pid_namespace = pid && self.verdict != WIRE_EXCLUDED && SYS(getppid, 0) == 0;
    return program;
}

static void send_begin(enum wire_type type, const char *path, char *const *arguments) {
    struct wire_program *program = claim_program(type, self.pid, path, arguments);
    if (!program) return;
    program->parent_id = self.ticket.parent_id;
    program->verdict = self.verdict;
    program->cpu_ns = own_cpu_ns();
    record_publish(&program->record);
}

void process_send_begin(const char *path, char *const *arguments) { send_begin(WIRE_BEGIN, path, arguments); }

void process_send_exec(const struct wire_ticket *ticket, int pid, enum wire_verdict verdict, const char *path,
                       char *const *arguments) {
    struct wire_program *program = claim_program(WIRE_EXEC, pid, path, arguments);
    if (!program) return;
    program->record.process_id = ticket->process_id;
    program->parent_id = ticket->parent_id;
    program->verdict = verdict;
    program->cpu_ns = ticket->process_id == self.ticket.process_id ? own_cpu_ns() : 0;
    record_publish(&program->record);
}

void process_send_exec_failed(uint64_t process_id) {
    struct wire_record *record = record_claim(WIRE_EXEC_FAILED, sizeof *record);
    if (!record) return;
    record->process_id = process_id;
    record_publish(record);
}

static void send_child(enum wire_type type, uint64_t child_id, long pid) {
    struct wire_child *child = record_claim(type, sizeof *child);
    if (!child) return;
    child->child_id = child_id;
    child->pid = pid;
    record_publish(&child->record);
}

void process_send_child(uint64_t child_id, long pid) { send_child(WIRE_CHILD, child_id, pid); }

// Before Linux 4.19 a signal makes fork start again, so one that takes longer than a tick would never end.
void process_before_fork(void) {
    thread.forking_id = 0;
    modules_before_fork();
    if (pool_is_collecting()) {
        thread.forking_id = process_new_id();
        send_child(WIRE_FORK, thread.forking_id, 0);
    }
    thread.fork_shield = shield_raise();
}

static void resume_parent(void) {
    shield_lower(thread.fork_shield);
    modules_after_fork_in_parent();
}

void process_after_fork_in_parent(long pid) {
    resume_parent();
    process_name_forked_child(pid);
}

void process_name_forked_child(long pid) {
    if (thread.forking_id) process_send_child(thread.forking_id, pid);
    thread.forking_id = 0;
}

void process_after_fork_in_child(void) {
    modules_after_fork_in_child();
    self.pid = thread.tid = (int)SYS(getpid, 0);
    thread.has_timer = false;
    thread.pace = (struct pace){0};
    shield_lower(thread.fork_shield);
    thread_table_after_fork_in_child();
    stack_copy_after_fork_in_child();
    pool_forget_writers();
    subscribers_on_fork_in_child();
    if (!thread.forking_id) return;

    self.ticket.parent_id = self.ticket.process_id;
    self.ticket.process_id = thread.forking_id;
    thread.forking_id = 0;
    if (self.verdict == WIRE_SAMPLED && !self.settings.follow_children) self.verdict = WIRE_NOT_FOLLOWED;
    send_begin(WIRE_BEGIN_FORKED, "", NULL);
    if (self.verdict == WIRE_SAMPLED) thread_life_restart_after_fork();
}

void process_send_exit(int code) {
    if (self.verdict == WIRE_EXCLUDED || !pool_is_collecting() || state_is_borrowed()) return;
    modules_send_if_alone();
    struct rusage children = {0};
    SYS(getrusage, RUSAGE_CHILDREN, &children);
    struct wire_exit *ending = record_claim(WIRE_EXIT, sizeof *ending);
    if (!ending) return;
    ending->code = code & 0xff;
    ending->children_cpu_ns = cpu_ns_of(&children);
    ending->cpu_ns = own_cpu_ns();
    record_publish(&ending->record);
}

void process_send_reaped(int pid, int wait_status, const struct rusage *usage) {
    if (pid <= 0 || !(WIFEXITED(wait_status) || WIFSIGNALED(wait_status))) return;
    struct wire_reaped *reaped = record_claim(WIRE_REAPED, sizeof *reaped);
    if (!reaped) return;
    reaped->pid = pid;
    reaped->wait_status = wait_status;
    reaped->cpu_ns = usage ? cpu_ns_of(usage) : 0;
    record_publish(&reaped->record);
}

static void on_normal_exit(int code, void *unused) {
    (void)unused;
    process_send_exit(code);
}

// Being the first to register, we are the last before a fork and the first after it, and the last at exit.
void process_start(void) {
    pthread_atfork(process_before_fork, resume_parent, process_after_fork_in_child);
    LIBC(on_exit)(on_normal_exit, NULL);
}
