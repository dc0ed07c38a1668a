#include "process/launch.h"

#include "common/launch/filter_rules.h"
#include "common/launch/inject.h"
#include "process/process.h"
#include "transport/attach.h"
#include "transport/pool.h"

static enum wire_verdict judge(const struct launch *launch, const struct wire_ticket *ticket,
                               enum wire_verdict verdict) {
    struct wire_ticket given;
    if (inject_read_ticket(launch->target.environment, &given) && given.run_id != ticket->run_id)
        return WIRE_OTHER_TICKPROF;
    if (!self.settings.follow_children && ticket->parent_id) return WIRE_NOT_FOLLOWED;
    if (!wire_is_for_placing(&self.settings, verdict))
        return verdict == WIRE_SAMPLED && !attach_would_be_prompt() ? WIRE_RUNNER_STOPPED : verdict;
    if (filter_rules_find_vital(ticket->refused_syscalls)) return WIRE_FILTERED;
    return attach_is_runner_awake() ? verdict : WIRE_RUNNER_STOPPED;
}

// The runner traces this thread from the call until the new program's first instruction.
static int start_traced(struct launch *launch, const struct launch_steps *steps, enum wire_verdict verdict,
                        const struct wire_ticket *ticket) {
    bool is_traced =
        attach_tell_of_exec(launch->spawns ? WIRE_BEFORE_SPAWN : WIRE_BEFORE_EXEC, verdict, ticket);
    int error = steps->start(launch, launch->target.environment);
    if (error && is_traced) attach_tell_of_exec(WIRE_AFTER_FAILURE, verdict, ticket);
    return error;
}

static bool has_readable_pointers(const struct inspect_target *target) {
    return target->path && !sys_is_bad_pointer(target->path) && !sys_is_bad_pointer(target->arguments) &&
           !sys_is_bad_pointer(target->environment);
}

int launch_program(struct launch *launch, const struct launch_steps *steps) {
    const struct inspect_target *target = &launch->target;
    long pid = pool_is_collecting() && has_readable_pointers(target) ? SYS(getpid, 0) : -1;
    if (pid < 0) return steps->start(launch, target->environment);

    struct wire_ticket ticket = self.ticket;
    bytes_copy(ticket.refused_syscalls, sys_refused, sizeof sys_refused);
    if (launch->spawns || pid != self.pid) {
        ticket.parent_id = ticket.process_id;
        ticket.process_id = process_new_id();
    }
    bool exists;
    enum wire_verdict verdict = steps->inspect(launch, &exists);
    if (exists) verdict = judge(launch, &ticket, verdict);

    // The file actions of a spawn may yet lead to what we could not.
    if (!exists && !launch->spawns) return steps->start(launch, target->environment);

    int error = 0, known_pid = launch->spawns ? 0 : (int)pid;
    bool is_preloaded = verdict == WIRE_SAMPLED && !wire_is_for_placing(&self.settings, verdict);
    if (is_preloaded) {
        process_send_exec(&ticket, known_pid, verdict, target->path, target->arguments);
        error = steps->start_wrapped(launch, &ticket);
        if (error == E2BIG) verdict = judge(launch, &ticket, WIRE_ARGUMENTS_TOO_LONG);
    }
    if (!is_preloaded || error == E2BIG) {
        process_send_exec(&ticket, known_pid, verdict, target->path, target->arguments);
        error = wire_is_for_placing(&self.settings, verdict) ? start_traced(launch, steps, verdict, &ticket)
                                                             : steps->start(launch, target->environment);
    }
    if (!launch->spawns)
        process_send_exec_failed(ticket.process_id);
    else if (error || launch->pid)
        process_send_child(ticket.process_id, error ? -1 : launch->pid);
    return error;
}
