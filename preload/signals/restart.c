#include "signals/restart.h"

#include "arch/restart_stub.h"
#include "arch/syscall_site.h"
#include "signals/mask.h"
#include "signals/ring_wait.h"
#include "signals/shield.h"

static bool is_between(const char *start, const char *end, uintptr_t address) {
    return range_holds((struct range){(uintptr_t)start, (uintptr_t)end}, address);
}

static bool is_syscall_return(const ucontext_t *context) {
    return syscall_site_is_return(context, self.settings.shields_calls);
}

static bool leave_stub(ucontext_t *context) {
    struct call call = syscall_site_read(context);
    if (!is_between(restart_stub, restart_stub_end, call.pc)) return false;
    if (is_between(restart_returned, restart_stored, call.pc)) *restart.result_slot = call.result;
    call.result = restart.result;
    call.pc = restart.pc;
    call.stack_pointer = restart.stack_pointer;
    bytes_copy(call.arguments, restart.arguments, sizeof restart.arguments);
    syscall_site_write(context, &call);
    MASK_OF(&context->uc_sigmask) &= ~restart.unblocked;
    return true;
}

// A cancellation has ended the stub.
static _Unwind_Reason_Code on_unwind(int version, _Unwind_Action phase) {
    (void)version;
    if (phase & _UA_CLEANUP_PHASE) mask_change_real(SIG_UNBLOCK, restart.unblocked);
    return _URC_CONTINUE_UNWIND;
}

static void enter_stub(ucontext_t *context, const struct call *ended, const struct call *again, long number) {
    restart = (struct restart){.result = ended->result,
                               .result_slot = ended->result < 0 ? &restart.result : &restart.discarded,
                               .pc = ended->pc,
                               .stack_pointer = ended->stack_pointer};
    bytes_copy(restart.arguments, ended->arguments, sizeof restart.arguments);
    if (!thread.on_spare_signal) restart.unblocked = MASK_PROF & ~MASK_OF(&context->uc_sigmask);
    MASK_OF(&context->uc_sigmask) |= restart.unblocked;
    if (!restart_stub_personality) restart_stub_personality = on_unwind;
    syscall_site_divert(context, again, number, restart_stub);
}

void restart_before_sample(ucontext_t *context) { leave_stub(context); }

void restart_after_sample(ucontext_t *context) {
    if (!is_syscall_return(context) || sys_is_refused(SYS_rt_sigprocmask)) return;
    struct call ended = syscall_site_read(context), again = ended;
    if (ring_wait_may_have_ended_early(&ended) && ring_wait_prepare(&again)) {
        enter_stub(context, &ended, &again, SYS_io_uring_enter);
    } else if (self.settings.shields_calls && ended.result == -EINTR) {
        long number = syscall_site_number(ended.pc);
        if (shield_covers(number, ended.arguments)) enter_stub(context, &ended, &ended, number);
    }
}

bool restart_give_way(ucontext_t *context) {
    bool had_blocked = leave_stub(context) && restart.unblocked;
    if (is_syscall_return(context)) syscall_site_disguise(context);
    return had_blocked;
}
