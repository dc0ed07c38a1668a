#include "handler/restart.h"

#include "handler/call_site.h"
#include "handler/mask.h"
#include "handler/ring_wait.h"
#include "handler/shield.h"

#include <unwind.h>

// The registers at the end of the interrupted call, of which the stub changes the first four arguments.
struct restart {
    long result;
    long *result_place; // For that of the repeated call.
    uint64_t unblocked; // At the end of the stub.
    uintptr_t pc, stack_pointer;
    long arguments[4];
    long discarded;
};

_Static_assert(offsetof(struct restart, result) == RESTART_RESULT &&
                   offsetof(struct restart, result_place) == RESTART_RESULT_PLACE &&
                   offsetof(struct restart, unblocked) == RESTART_UNBLOCKED &&
                   offsetof(struct restart, pc) == RESTART_PC &&
                   offsetof(struct restart, arguments) == RESTART_ARGUMENTS,
               "the stub reads it");

// One is enough, since a signal takes the thread out of the stub before any handler runs.
_Thread_local struct restart restart;

// In restart_x86_64.S. From the second label to the third, the result is only in its register.
extern __attribute__((visibility("hidden"))) const char restart_stub[], restart_returned[], restart_stored[],
    restart_stub_end[];

static bool is_between(const char *start, const char *end, uintptr_t address) {
    return range_holds((struct range){(uintptr_t)start, (uintptr_t)end}, address);
}

static bool leave_stub(ucontext_t *context) {
    struct call call = call_site_read(context);
    if (!is_between(restart_stub, restart_stub_end, call.pc)) return false;
    if (is_between(restart_returned, restart_stored, call.pc)) *restart.result_place = call.result;
    call.result = restart.result;
    call.pc = restart.pc;
    call.stack_pointer = restart.stack_pointer;
    bytes_copy(call.arguments, restart.arguments, sizeof restart.arguments);
    call_site_write(context, &call);
    MASK_OF(&context->uc_sigmask) &= ~restart.unblocked;
    return true;
}

static void enter_stub(ucontext_t *context, const struct call *ended, const struct call *again, long number) {
    restart = (struct restart){.result = ended->result,
                               .result_place = ended->result < 0 ? &restart.result : &restart.discarded,
                               .pc = ended->pc,
                               .stack_pointer = ended->stack_pointer};
    bytes_copy(restart.arguments, ended->arguments, sizeof restart.arguments);
    if (!thread.on_spare_signal) restart.unblocked = MASK_PROF & ~MASK_OF(&context->uc_sigmask);
    MASK_OF(&context->uc_sigmask) |= restart.unblocked;
    call_site_divert(context, again, number, restart_stub);
}

// For the stub, which a cancellation has ended.
_Unwind_Reason_Code restart_on_unwind(int version, _Unwind_Action phase) {
    (void)version;
    if (phase & _UA_CLEANUP_PHASE) mask_change_real(SIG_UNBLOCK, restart.unblocked);
    return _URC_CONTINUE_UNWIND;
}

void restart_before_sample(ucontext_t *context) { leave_stub(context); }

void restart_after_sample(ucontext_t *context) {
    if (!call_site_is_return(context) || sys_is_refused(SYS_rt_sigprocmask)) return;
    struct call ended = call_site_read(context), again = ended;
    if (ring_wait_may_have_ended_early(&ended) && ring_wait_prepare(&again)) {
        enter_stub(context, &ended, &again, SYS_io_uring_enter);
    } else if (self.settings.shields_calls && ended.result == -EINTR) {
        long number = call_site_number(ended.pc);
        if (shield_covers(number, ended.arguments)) enter_stub(context, &ended, &ended, number);
    }
}

bool restart_give_way(ucontext_t *context) {
    bool had_blocked = leave_stub(context) && restart.unblocked;
    if (call_site_is_return(context)) call_site_disguise(context);
    return had_blocked;
}
