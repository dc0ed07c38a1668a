#include "sites/children.h"

#include "common/launch/inject.h"
#include "process/launch.h"
#include "process/process.h"
#include "signals/fine_clock.h"
#include "signals/pending.h"
#include "signals/timer.h"
#include "sites/patch.h"
#include "sites/spare_stack.h"
#include "transport/pool.h"

#include <fcntl.h>
#include <sys/wait.h>

struct exec {
    const struct site_call *call;
    struct loan *loan;
};

static enum wire_verdict inspect(const struct launch *launch, bool *exists) {
    return inspect_program(&launch->target, &self.settings, exists);
}

// gVisor keeps a pending tick across exec, where it would kill the new program.
static int start(struct launch *launch, char *const *environment) {
    struct site_call call = *((const struct exec *)launch->context)->call;
    call.arguments[call.number == SYS_execve ? 2 : 3] = (long)environment;
    bool holds_ticks = self.settings.shields_calls && !state_is_borrowed();
    if (holds_ticks) timer_pause();
    bool had_fine_clock = pending_stop_fine_clock_for_exec();
    long result = patch_make_call(&call);
    if (had_fine_clock) fine_clock_ask_for(&thread);
    if (holds_ticks) timer_resume();
    return (int)-result;
}

static int start_wrapped(struct launch *launch, const struct wire_ticket *ticket) {
    char *const *environment = launch->target.environment;
    void *room =
        spare_stack_room(((struct exec *)launch->context)->loan, inject_size(environment, &self.settings));
    return room ? start(launch, inject_wrap(room, environment, &self.settings, ticket)) : E2BIG;
}

static void execute(struct loan *loan, void *pointer) {
    static const struct launch_steps steps = {inspect, start, start_wrapped};
    struct site_call *call = pointer;
    bool has_directory = call->number == SYS_execveat;
    const long *rest = call->arguments + has_directory;
    struct launch launch = {.target = {.directory = has_directory ? (int)call->arguments[0] : AT_FDCWD,
                                       .path = (const char *)rest[0],
                                       .arguments = (char *const *)rest[1],
                                       .environment = (char *const *)rest[2]},
                            .start = start,
                            .context = &(struct exec){call, loan}};
    call->result = -launch_program(&launch, &steps);
}

static void report_wait4(struct loan *loan, void *pointer) {
    (void)loan;
    const struct site_call *call = pointer;
    process_send_reaped((int)call->result, *(const int *)call->arguments[1],
                        (const void *)call->arguments[3]);
}

static void report_waitid(struct loan *loan, void *pointer) {
    (void)loan;
    const struct site_call *call = pointer;
    process_send_waited((const siginfo_t *)call->arguments[2], (const void *)call->arguments[4]);
}

static enum site_outcome await(struct site_call *call) {
    bool is_wait4 = call->number == SYS_wait4;
    if (is_wait4 ? !call->arguments[1] : !call->arguments[2] || call->arguments[3] & WNOWAIT)
        return SITE_GO_ON;
    call->result = patch_make_call(call);
    if (is_wait4 ? call->result > 0 : call->result == 0)
        spare_stack_run(is_wait4 ? report_wait4 : report_waitid, call);
    return SITE_DONE;
}

enum site_outcome site_children_on_call(struct site_call *call) {
    if (!pool_is_collecting()) return SITE_GO_ON;
    if (call->number == SYS_wait4 || call->number == SYS_waitid) return await(call);
    bool is_exec = call->number == SYS_execve || call->number == SYS_execveat;
    return is_exec && spare_stack_run(execute, call) ? SITE_DONE : SITE_GO_ON;
}
