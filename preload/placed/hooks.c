#include "placed/hooks.h"

#include "code/data_files.h"
#include "common/launch/site_calls.h"
#include "placed/actions.h"
#include "placed/clones.h"
#include "placed/confine.h"
#include "placed/life.h"
#include "placed/modules.h"
#include "placed/placement.h"
#include "placed/stacks.h"
#include "process/process.h"
#include "signals/mask.h"
#include "signals/shield.h"
#include "signals/signal_stack.h"
#include "sites/children.h"
#include "sites/patch.h"
#include "sites/spare_stack.h"
#include "transport/fine_slots.h"

#include <sys/mman.h>

enum { LAST_SIGNAL = 64 };

struct errand {
    site_handler *handler;
    struct site_call *call;
    enum site_outcome outcome;
};

// The mask goes back whatever a filter that is about to be installed will say.
static void run_blocked(struct loan *loan, void *pointer) {
    (void)loan;
    struct errand *errand = pointer;
    uint64_t all = ~UINT64_C(0), mask = 0;
    bool is_blocked = SYS(rt_sigprocmask, SIG_SETMASK, &all, &mask, sizeof mask) == 0;
    errand->outcome = errand->handler(errand->call);
    if (!is_blocked) return;
    // The sampler has left, since the thread is about to confine itself, but a stopped runner still signals
    // it.
    bool confines = errand->call->number == SYS_prctl || errand->call->number == SYS_seccomp;
    if (confines && life_is_over() && fine_slots_may_linger()) mask |= MASK_BIT(placed_program.tick_signal);
    // A tick that was held meanwhile belongs to the program's call, if the handler has made that.
    if (errand->outcome == SITE_DONE && errand->handler != clones_on_return)
        sys_for_program(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask, 0);
    else
        sys_unchecked(SYS_rt_sigprocmask, SIG_SETMASK, (long)&mask, 0, sizeof mask, 0, 0);
}

// With every signal blocked unless a filter forbids that, so that no handler of the program's jumps out of a
// hook.
static enum site_outcome run(site_handler *handler, struct site_call *call) {
    struct errand errand = {handler, call, SITE_GO_ON};
    if (placed_program.is_go)
        spare_stack_run(run_blocked, &errand);
    else
        run_blocked(NULL, &errand);
    return errand.outcome;
}

// For a handler that may be left at any point. Only Go's stacks are too small for it.
static enum site_outcome run_briefly(site_handler *handler, struct site_call *call) {
    return placed_program.is_go ? run(handler, call) : handler(call);
}

// The child of a vfork must never be the last to exit: it would clean up its own timers and actions, and
// leave those of its parent.
static enum site_outcome on_action(struct site_call *call) {
    const long *given = call->arguments;
    bool is_borrowed = state_is_borrowed();
    if (given[3] != sizeof(uint64_t) || (unsigned)given[0] - 1 >= LAST_SIGNAL ||
        sys_is_bad_pointer((const void *)given[1]) || sys_is_bad_pointer((const void *)given[2]) ||
        !(is_borrowed || life_enter()))
        return SITE_GO_ON;
    call->result = placed_actions_change((int)given[0], (const void *)given[1], (void *)given[2]);
    if (!is_borrowed) life_exit();
    return SITE_DONE;
}

static enum site_outcome on_signal_stack(struct site_call *call) {
    if (sys_is_bad_pointer((const void *)call->arguments[0]) ||
        sys_is_bad_pointer((const void *)call->arguments[1]) || state_is_borrowed() || !life_enter())
        return SITE_GO_ON;
    struct placed_thread *own = call->arguments[0] ? thread_lookup_find((int)SYS(gettid, 0)) : NULL;
    if (own && stacks_prepare(own)) thread_lookup_entry(own)->holds_stack = true;
    call->result = signal_stack_change((const void *)call->arguments[0], (void *)call->arguments[1]);
    life_exit();
    return SITE_DONE;
}

// gVisor lists a tick that is about to be handled.
static enum site_outcome on_pending(struct site_call *call) {
    if (!self.settings.shields_calls || call->arguments[1] != sizeof(uint64_t)) return SITE_GO_ON;
    if ((call->result = patch_make_call(call)) == 0)
        *(uint64_t *)call->arguments[0] &= ~MASK_BIT(placed_program.tick_signal);
    return SITE_DONE;
}

// Without getpid, the child of a fork would take itself for its parent.
static enum site_outcome on_exit_group(struct site_call *call) {
    if (!sys_is_refused(SYS_getpid)) process_send_exit((int)call->arguments[0]);
    return SITE_GO_ON;
}

// At a site that makes any call, a tick that has ended one could not tell which to make again. Go does that
// itself.
static bool needs_number_shown(long number, const long *arguments) {
    return self.settings.shields_calls && !placed_program.is_go && shield_covers(number, arguments);
}

static enum site_outcome on_other(struct site_call *call) {
    if (call->number != SYS_futex && !needs_number_shown(call->number, call->arguments))
        return run(confine_on_call, call);
    call->result = patch_make_call(call);
    return SITE_DONE;
}

static enum site_outcome on_call(struct site_call *call) {
    switch (call->number) {
    case SYS_rt_sigaction:
        return placed_program.is_relayed || (int)call->arguments[0] == placed_program.tick_signal
                   ? run(on_action, call)
                   : SITE_GO_ON;
    case SYS_rt_sigpending: return on_pending(call);
    case SYS_sigaltstack: return placed_program.is_relayed ? run(on_signal_stack, call) : SITE_GO_ON;
    case SYS_mmap:
        if (call->arguments[2] & PROT_EXEC ||
            (!(call->arguments[3] & MAP_ANONYMOUS) && data_files_are_wanted()))
            return run(placed_modules_on_map, call);
        return call->arguments[3] & MAP_FIXED ? run_briefly(placed_modules_on_replace, call) : SITE_GO_ON;
    case SYS_mremap:
        return call->arguments[3] & MREMAP_FIXED || data_files_are_wanted()
                   ? run_briefly(placed_modules_on_remap, call)
                   : SITE_GO_ON;
    case SYS_munmap: return run_briefly(placed_modules_on_unmap, call);
    case SYS_clone:
    case SYS_clone3:
    case ARCH_SYS_FORK: return run(clones_on_call, call);
    case SYS_exit_group: return run(on_exit_group, call);
    case SYS_execve:
    case SYS_execveat:
    case SYS_wait4:
    case SYS_waitid: return site_children_on_call(call);
    default: return on_other(call);
    }
}

// A new thread is on a stack of its own, which for Go is a large one.
static enum site_outcome on_return(struct site_call *call) {
    if (call->result != 0) return run(clones_on_return, call);
    run_blocked(NULL, &(struct errand){clones_on_return, call, SITE_DONE});
    return SITE_DONE;
}

void placed_hooks_start(void) {
    static const uint16_t calls[] = {SITE_CALLS, SITE_CHILDREN_CALLS};
    confine_start();
    site_handlers.on_call = on_call;
    site_handlers.on_return = on_return;
    patch_choose_calls(calls, COUNT_OF(calls));
    const long with_timeout[6] = {[3] = 1};
    for (int number = 0; number < 64 * WIRE_SYSCALL_WORDS; number++)
        if (needs_number_shown(number, with_timeout)) patch_add_call((uint16_t)number);
    bool has_all = patch_sites(placement.sites, placement.site_count, placement.is_alone);
    placement.lacks_action_hook = !has_all && !placed_program.is_go;
    if (has_all && placement.has_action_site && !placed_program.is_go) placed_actions_relay();
}
