#include "signals/restart.h"

#include "arch/restart_stub.h"
#include "arch/syscall_site.h"
#include "signals/interruption.h"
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
    if (is_between(restart_returned, restart_stored, call.pc)) *thread.restart.result_slot = call.result;
    call.result = thread.restart.result + (thread.restart.more > 0 ? thread.restart.more : 0);
    call.pc = thread.restart.pc;
    call.stack_pointer = thread.restart.stack_pointer;
    bytes_copy(call.arguments, thread.restart.arguments, sizeof thread.restart.arguments);
    syscall_site_write(context, &call);
    MASK_OF(&context->uc_sigmask) =
        (MASK_OF(&context->uc_sigmask) & ~thread.restart.unblocked) | thread.restart.reblocked;
    thread.restart.in_use = false;
    return true;
}

// A cancellation has ended the stub. A wait's mask stays, as it does without us.
static _Unwind_Reason_Code on_unwind(int version, _Unwind_Action phase) {
    (void)version;
    if (phase & _UA_CLEANUP_PHASE && !thread.restart.reblocked)
        mask_change_for_program(SIG_UNBLOCK, thread.restart.unblocked);
    return _URC_CONTINUE_UNWIND;
}

// The stub makes the call `next` under `mask`, and returns from the call `ended`.
static void enter_stub(ucontext_t *context, const struct call *ended, const struct call *next, long number,
                       uint64_t mask) {
    uint64_t before = MASK_OF(&context->uc_sigmask);
    thread.restart = (struct restart){.result = ended->result,
                                      .result_slot = &thread.restart.discarded,
                                      .unblocked = mask & ~before,
                                      .reblocked = before & ~mask,
                                      .in_use = true,
                                      .pc = ended->pc,
                                      .stack_pointer = ended->stack_pointer};
    bytes_copy(thread.restart.arguments, ended->arguments, sizeof thread.restart.arguments);
    MASK_OF(&context->uc_sigmask) = mask;
    if (!restart_stub_personality) restart_stub_personality = on_unwind;
    syscall_site_divert(context, next, number, restart_stub, &thread.restart);
}

static void repeat(ucontext_t *context, const struct call *ended, const struct call *again, long number) {
    uint64_t mask = MASK_OF(&context->uc_sigmask) | (thread.on_spare_signal ? 0 : MASK_PROF);
    enter_stub(context, ended, again, number, mask);
    if (ended->result < 0) thread.restart.result_slot = &thread.restart.result;
}

// Two signals that come at once nest, and the inner handler runs while the outer frame is still in the
// stub. The same call once more means that a handler has jumped out.
static bool is_stub_in_use(const struct call *ended) {
    return thread.restart.in_use &&
           (ended->pc != thread.restart.pc || ended->stack_pointer != thread.restart.stack_pointer);
}

// The tick's frame has the mask from before the wait, which would shut out the signal that ended it. So the
// thread returns under the wait's mask, and the stub puts the other back.
static void let_signals_in(ucontext_t *context, const struct call *ended, long number) {
    uint64_t mask;
    if (is_stub_in_use(ended) || !interruption_find_mask(number, ended, &mask) ||
        !(MASK_OF(&context->uc_sigmask) & ~mask))
        return;
    struct call block = *ended;
    const long arguments[] = {SIG_BLOCK, (long)&thread.restart.reblocked, 0, sizeof mask};
    bytes_copy(block.arguments, arguments, sizeof arguments);
    enter_stub(context, ended, &block, SYS_rt_sigprocmask, mask);
}

bool restart_repeat_ring_wait(ucontext_t *context) {
    struct call ended = syscall_site_read(context), again = ended;
    if (!ring_wait_may_have_ended_early(&ended) || !ring_wait_prepare(&again)) return false;
    repeat(context, &ended, &again, SYS_io_uring_enter);
    return true;
}

void restart_continue(ucontext_t *context, const struct call *rest, long number) {
    struct call ended = syscall_site_read(context);
    if (is_stub_in_use(&ended)) return;
    enter_stub(context, &ended, rest, number, MASK_OF(&context->uc_sigmask));
    thread.restart.result_slot = &thread.restart.more;
}

bool restart_is_continuing(const ucontext_t *context) {
    return is_between(restart_stub, restart_stub_end, syscall_site_read(context).pc) &&
           thread.restart.result_slot == &thread.restart.more;
}

void restart_before_sample(ucontext_t *context) { leave_stub(context); }

void restart_after_sample(ucontext_t *context) {
    syscall_site_mark_rewound(context);
    if (!is_syscall_return(context) || sys_is_refused(SYS_rt_sigprocmask)) return;
    struct call ended = syscall_site_read(context);
    if (restart_repeat_ring_wait(context) || ended.result != -EINTR) return;
    long number = syscall_site_number(ended.pc);
    if (!self.settings.shields_calls || !shield_covers(number, ended.arguments))
        let_signals_in(context, &ended, number);
    else if (is_stub_in_use(&ended))
        syscall_site_rewind(context, number);
    else
        repeat(context, &ended, &ended, number);
}

// The kernel went by the tick's SA_RESTART, since that handler came first.
static void undo_restart(ucontext_t *context) {
    struct call call;
    long number = syscall_site_read_rewound(context, &call);
    if (number < 0 || !interruption_ends_call(number, call.arguments)) return;
    call.result = -EINTR;
    syscall_site_write(context, &call);
}

bool restart_give_way(ucontext_t *context, unsigned long flags) {
    bool had_blocked = leave_stub(context) && thread.restart.unblocked && !thread.restart.reblocked;
    if (!(flags & SA_RESTART)) undo_restart(context);
    if (is_syscall_return(context)) syscall_site_disguise(context);
    return had_blocked;
}
