#include "placed/actions.h"

#include "placed/arch/restorer.h"
#include "placed/placement.h"
#include "signals/queue_guard.h"
#include "signals/relay.h"
#include "signals/restart.h"
#include "signals/signal_stack.h"
#include "transport/fine_slots.h"

enum { LAST_SIGNAL = 64, FLAG_RESTORER = 0x04000000 };

static signal_handler *our_handler;

// What SA_RESETHAND should leave as sa_mask. It keeps the full one of a relay.
static uint64_t masks_to_reset[LAST_SIGNAL + 1];

static struct kernel_action swap(int signal, const struct kernel_action *action) {
    struct kernel_action old = {0};
    SYS(rt_sigaction, signal, action, &old, sizeof old.mask);
    return old;
}

bool placed_actions_start(signal_handler *on_tick_signal) {
    int signal = placed_program.tick_signal;
    struct kernel_action programs = swap(signal, NULL),
                         ours = {.handler_with_info = our_handler = on_tick_signal,
                                 .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | FLAG_RESTORER,
                                 .restorer = tick_restorer,
                                 .mask = ~UINT64_C(0)};
    if (programs.handler_with_info == our_handler) return true;
    program_action_swap(&programs);
    if (SYS(rt_sigaction, signal, &ours, &programs, sizeof ours.mask) != 0) return false;
    program_action_swap(&programs);
    return true;
}

static struct kernel_action wrap(int signal, struct kernel_action action) {
    if (action.flags & SA_RESETHAND) masks_to_reset[signal] = action.mask;
    return queue_guard_wrap(signal, relay_wrap(signal, action));
}

static struct kernel_action as_seen(struct kernel_action action, uint64_t mask_to_reset) {
    const unsigned long flags = SA_RESETHAND | SA_ONSTACK;
    if (action.handler == SIG_DFL && (action.flags & flags) == flags && action.mask == PLACED_ALL_SIGNALS)
        action.mask = mask_to_reset;
    return queue_guard_unwrap(relay_unwrap(action));
}

static struct kernel_action unwrap(int signal, struct kernel_action action) {
    return as_seen(action, masks_to_reset[signal]);
}

// Another thread may set an action between the reading and the writing, and must have the last word.
static void change_each(struct kernel_action (*change)(int signal, struct kernel_action action)) {
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        struct kernel_action found = swap(signal, NULL), changed = change(signal, found);
        if (signal == placed_program.tick_signal || changed.handler == found.handler) continue;
        struct kernel_action replaced = swap(signal, &changed);
        if (replaced.handler != found.handler || replaced.flags != found.flags) swap(signal, &replaced);
    }
}

void placed_actions_relay(void) {
    placed_program.is_relayed = true;
    change_each(wrap);
    queue_guard_allow(true);
}

// To ignore a signal discards the ticks that are pending, which the default action would die of. Where more
// may come, the handler stays.
void placed_actions_end(void) {
    queue_guard_allow(false);
    if (atomic_exchange(&placed_program.is_relayed, false)) change_each(unwrap);
    int signal = placed_program.tick_signal;
    if (swap(signal, NULL).handler_with_info != our_handler || sys_is_refused(SYS_timer_delete) ||
        fine_slots_may_linger())
        return;
    struct kernel_action programs = program_action_get();
    if (!action_is_function(programs.handler)) swap(signal, &(struct kernel_action){.handler = SIG_IGN});
    swap(signal, &programs);
}

// The child of a vfork has actions of its own, and no timer.
long placed_actions_change(int signal, const struct kernel_action *action, struct kernel_action *old) {
    struct kernel_action wanted = action ? *action : (struct kernel_action){0}, previous = {0};
    bool is_tick = signal == placed_program.tick_signal;
    wanted.mask &= PLACED_ALL_SIGNALS;
    if (is_tick && action && !state_is_borrowed()) {
        previous = program_action_swap(&wanted);
    } else {
        uint64_t mask_to_reset = masks_to_reset[signal];
        if (action && !is_tick) wanted = wrap(signal, wanted);
        long result = sys_unchecked(SYS_rt_sigaction, signal, action ? (long)&wanted : 0, (long)&previous,
                                    sizeof wanted.mask, 0, 0);
        if (result != 0) return result;
        if (action) signal_stack_yield_to_larger();
        previous = previous.handler_with_info == our_handler ? program_action_get()
                                                             : as_seen(previous, mask_to_reset);
    }
    if (old) *old = previous;
    return 0;
}

// musl cancels a thread by this signal, which must end a transfer that the sampler is completing.
void placed_actions_pass_on(int signal, siginfo_t *info, void *context) {
    struct kernel_action programs = program_action_get();
    if (!action_is_function(programs.handler)) return;
    restart_give_way(context, programs.flags);
    programs.handler_with_info(signal, info, context);
}
