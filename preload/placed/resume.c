#include "placed/resume.h"

#include "arch/context.h"
#include "placed/placement.h"
#include "placed/transfer.h"
#include "signals/mask.h"
#include "signals/program_action.h"
#include "signals/restart.h"

enum handler_ahead { NO_HANDLER, HANDLER_THAT_RESTARTS, HANDLER_THAT_INTERRUPTS };

// A signal that has come during the visit runs its handler at the end of it, and must end the call as it
// would have. The kernel goes by the first.
static enum handler_ahead find_handler_ahead(uint64_t mask) {
    uint64_t pending = 0;
    SYS(rt_sigpending, &pending, sizeof pending);
    for (pending &= ~mask & ~MASK_BIT(placed_program.tick_signal); pending; pending &= pending - 1) {
        struct kernel_action action = {0};
        SYS(rt_sigaction, __builtin_ctzll(pending) + 1, NULL, &action, sizeof action.mask);
        if (action_is_function(action.handler))
            return action.flags & SA_RESTART ? HANDLER_THAT_RESTARTS : HANDLER_THAT_INTERRUPTS;
    }
    return NO_HANDLER;
}

// The number of the call to make again, or -1.
static long restart_of(long number, long result, enum handler_ahead ahead) {
    switch (result) {
    case WIRE_RESTART_ALWAYS: return number;
    case WIRE_RESTART_BY_FLAG: return ahead != HANDLER_THAT_INTERRUPTS ? number : -1;
    case WIRE_RESTART_UNLESS_HANDLED: return ahead == NO_HANDLER ? number : -1;
    default: return ahead == NO_HANDLER ? SYS_restart_syscall : -1;
    }
}

static void resume_call(ucontext_t *context, long number, struct placed_thread *own) {
    enum handler_ahead ahead = find_handler_ahead(MASK_OF(&context->uc_sigmask));
    struct call ended = syscall_site_read(context);
    if (wire_result_asks_for_restart(ended.result)) {
        long again = restart_of(number, ended.result, ahead);
        if (again >= 0)
            syscall_site_rewind(context, again);
        else
            context_set_register(context, ARCH_REGISTER_RESULT, (uint64_t)-EINTR);
    } else if (own && ahead == NO_HANDLER) {
        restart_before_sample(context); // An earlier stop may have cut the same call short.
        if (number == SYS_io_uring_enter)
            restart_repeat_ring_wait(context);
        else
            transfer_complete(own, context, number);
    }
}

void resume_prepare(struct wire_visit *visit, struct placed_thread *own) {
    if (visit->call < 0) return;
    ucontext_t context = {0};
    for (size_t number = 0; number < ARCH_REGISTER_COUNT; number++)
        context_set_register(&context, number, visit->registers[number]);
    MASK_OF(&context.uc_sigmask) = visit->mask;
    resume_call(&context, visit->call, own);
    context_copy_registers(&context, visit->registers);
    visit->mask = MASK_OF(&context.uc_sigmask);
}
