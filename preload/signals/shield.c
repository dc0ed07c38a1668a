#include "signals/shield.h"

#include "signals/mask.h"
#include "signals/owner.h"
#include "signals/spare.h"
#include "signals/thunk.h"
#include "signals/timer.h"

#include <linux/futex.h>

#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif

enum { IS_SYSCALL = 1 }; // A thunk's flag.
enum { NO_MASK = -1 };

static int mask_argument_of(long number) {
    switch (number) {
    case SYS_rt_sigtimedwait: // Its set might take a tick.
    case SYS_rt_sigsuspend: return 0;
    case SYS_ppoll: return 3;
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_io_uring_enter: return 4;
    case SYS_pselect6:
    case SYS_io_pgetevents: return 5;
    default: return NO_MASK;
    }
}

bool shield_covers(long number, const long *arguments) {
    // clang-format off
    static const uint16_t calls[] = {
        SYS_read, SYS_readv, SYS_pread64, SYS_preadv, SYS_preadv2, SYS_getrandom,
        SYS_write, SYS_writev, SYS_pwrite64, SYS_pwritev, SYS_pwritev2,
        SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_sendto, SYS_sendmsg, SYS_sendmmsg,
        SYS_accept, SYS_accept4, SYS_connect,
        SYS_sendfile, SYS_splice, SYS_vmsplice, SYS_tee, SYS_copy_file_range, SYS_fallocate, SYS_ioctl,
        SYS_nanosleep, SYS_clock_nanosleep, SYS_futex_waitv,
        SYS_io_getevents,
        SYS_semop, SYS_semtimedop, SYS_msgrcv, SYS_msgsnd, ARCH_SYS_OLD_WAITS};
    // clang-format on
    if (number == SYS_futex) {
        int operation = (int)arguments[1] & FUTEX_CMD_MASK;
        return (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET) && arguments[3]; // With a timeout.
    }
    for (size_t index = 0; index < COUNT_OF(calls); index++)
        if (calls[index] == number) return true;
    return mask_argument_of(number) != NO_MASK;
}

static void set_shield(uint8_t kind) {
    thread.shield = kind;
    if (thread.entry)
        atomic_store_explicit(&thread.entry->is_shielded, kind == SHIELD_BLOCKS, memory_order_relaxed);
}

static uint8_t kind_for(bool has_mask) {
    if (!self.settings.shields_calls || !thread.has_timer || thread.parked) return SHIELD_DOWN;
    return has_mask || spare_is_wanted() || sys_is_refused(SYS_rt_sigprocmask) ? SHIELD_PAUSES
                                                                               : SHIELD_BLOCKS;
}

bool shield_needs_mask(void) { return kind_for(false) == SHIELD_BLOCKS; }

// A handler must know of a block for as long as there is one.
static struct shield raise_for(bool has_mask) {
    struct shield raised = {kind_for(has_mask), thread.shield};
    if (raised.kind == SHIELD_DOWN) return raised;
    set_shield(raised.kind);
    if (raised.kind == SHIELD_PAUSES) {
        timer_pause();
    } else if (shield_stub_block() & MASK_PROF) {
        set_shield(raised.outer);
        raised.kind = SHIELD_DOWN;
    }
    return raised;
}

static shield_stub_before before_call;
static struct shield before_call(const struct thunk *record, const long *arguments) {
    int index = record->flags & IS_SYSCALL ? mask_argument_of(*arguments++) : NO_MASK;
    return raise_for(index != NO_MASK && (index == 5 || arguments[index])); // The sixth is on the stack.
}

// A block has been ended by now.
static shield_stub_after after_call;
static void after_call(struct shield raised) {
    if (raised.kind == SHIELD_PAUSES && !thread.parked) timer_resume();
    if (raised.kind != SHIELD_DOWN) set_shield(raised.outer);
}

struct shield shield_raise(void) {
    return raise_for(false);
}

void shield_lower(struct shield raised) {
    if (raised.kind == SHIELD_BLOCKS) mask_change_for_program(SIG_UNBLOCK, MASK_PROF);
    after_call(raised);
}

// A cancelled thread goes on in its clean-up handlers.
static _Unwind_Reason_Code on_unwind(int version, _Unwind_Action phase) {
    (void)version;
    if (phase & _UA_CLEANUP_PHASE) shield_lower((struct shield){thread.shield, SHIELD_DOWN});
    return _URC_CONTINUE_UNWIND;
}

static void *wrap(void *function, uint64_t flags) {
    shield_stub_personality = on_unwind;
    void *code =
        thunk_for((struct thunk){shield_stub, (void *)before_call, (void *)after_call, function, flags, 0});
    return code ? code : function;
}

void *shield_wrap(void *function) { return wrap(function, 0); }

void *shield_wrap_syscall(void *function) { return wrap(function, IS_SYSCALL); }

// A block stays in the context, for a call that goes on after the handler.
bool shield_give_way(const ucontext_t *context) {
    const struct thread_state *owner = owner_of(context);
    if (!owner || owner->shield == SHIELD_DOWN || !owner_has_thread_pointer(context) || thread.parked)
        return false;
    if (thread.shield == SHIELD_BLOCKS)
        return !thread.on_spare_signal && MASK_OF(&context->uc_sigmask) & MASK_PROF;
    set_shield(SHIELD_DOWN);
    timer_resume();
    return false;
}
