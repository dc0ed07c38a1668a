#include "process/process.h"

#include "base/subscribers.h"
#include "code/modules.h"
#include "handler/thread_name.h"
#include "transport/pool.h"
#include "transport/record.h"

#include <sys/wait.h>

// Where a program writes its title, and a hash of what was there.
static const char *first_argument;
static uint64_t first_argument_hash;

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

static uint64_t hash_first_argument(void) {
    uint64_t hash = 0;
    for (size_t index = 0; index < WIRE_MAX_THREAD_NAME && first_argument[index]; index++)
        hash = hash * 131 + (uint8_t)first_argument[index];
    return hash;
}

// The runner looks for titles too, but a brief process is gone by then.
static void send_title(void) {
    if (first_argument && !sys_is_bad_pointer(first_argument) && hash_first_argument() != first_argument_hash)
        record_send_name(WIRE_TITLE, thread.tid, first_argument, WIRE_MAX_THREAD_NAME);
}

void process_send_begin(const char *path, char *const *arguments) {
    first_argument = arguments ? arguments[0] : NULL;
    if (first_argument) first_argument_hash = hash_first_argument();
    send_begin(WIRE_BEGIN, path, arguments);
}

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

uint64_t process_send_fork(void) {
    uint64_t child_id = pool_is_collecting() ? process_new_id() : 0;
    if (child_id) send_child(WIRE_FORK, child_id, 0);
    return child_id;
}

void process_send_begin_forked(uint64_t id) {
    self.ticket.parent_id = self.ticket.process_id;
    self.ticket.process_id = id;
    if (self.verdict == WIRE_SAMPLED && !self.settings.follow_children) self.verdict = WIRE_NOT_FOLLOWED;
    send_begin(WIRE_BEGIN_FORKED, "", NULL);
}

void process_send_exit(int code) {
    if (self.verdict == WIRE_EXCLUDED || !pool_is_collecting() || state_is_borrowed()) return;
    subscribers_before_exit();
    if (!IS_PLACED) modules_send_if_alone();
    thread_name_update();
    send_title();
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

void process_send_waited(const siginfo_t *info, const struct rusage *usage) {
    if (info->si_code == CLD_EXITED) process_send_reaped(info->si_pid, W_EXITCODE(info->si_status, 0), usage);
    if (info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED)
        process_send_reaped(info->si_pid, info->si_status, usage);
}
