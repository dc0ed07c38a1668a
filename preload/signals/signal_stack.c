#include "signals/signal_stack.h"

#include "arch/context.h"
#include "signals/relay.h"

#include <sys/mman.h>

static void *_Atomic spare_stacks[32];

void *signal_stack_allocate(void) {
    for (size_t index = 0; index < COUNT_OF(spare_stacks); index++) {
        void *spare = spare_stacks[index] ? atomic_exchange(&spare_stacks[index], NULL) : NULL;
        if (spare) return spare;
    }
    long guard = SYS(mmap, NULL, ARCH_PAGE_BYTES + SIGNAL_STACK_MAPPED, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (guard < 0) return NULL;
    SYS(mprotect, guard, ARCH_PAGE_BYTES, PROT_NONE);
    return (char *)guard + ARCH_PAGE_BYTES;
}

void signal_stack_free(void *stack) {
    for (size_t index = 0; index < COUNT_OF(spare_stacks); index++) {
        void *empty = NULL;
        if (!spare_stacks[index] && atomic_compare_exchange_strong(&spare_stacks[index], &empty, stack))
            return;
    }
    SYS(munmap, (char *)stack - ARCH_PAGE_BYTES, ARCH_PAGE_BYTES + SIGNAL_STACK_MAPPED);
}

static bool use_ours(stack_t *old) {
    stack_t ours = {.ss_sp = thread.signal_stack, .ss_size = SIGNAL_STACK_SIZE};
    return thread.signal_stack && SYS_OFTEN(sigaltstack, &ours, old) == 0;
}

void signal_stack_note_programs(stack_t stack) {
    bool has_one = !(stack.ss_flags & SS_DISABLE) && stack.ss_sp != thread.signal_stack;

    // A signal in between finds none.
    thread.program_signal_stack.ss_size = 0;
    atomic_signal_fence(memory_order_seq_cst);
    thread.program_signal_stack.ss_sp = has_one ? stack.ss_sp : NULL;
    thread.program_signal_stack.ss_flags = stack.ss_flags & SIGNAL_STACK_AUTODISARM;
    atomic_signal_fence(memory_order_seq_cst);
    thread.program_signal_stack.ss_size = has_one ? stack.ss_size : 0;
}

bool signal_stack_install(void *stack) {
    thread.signal_stack = stack;
    *owner_slot(stack) = &thread;
    stack_t earlier = {.ss_flags = SS_DISABLE};
    if (!use_ours(&earlier)) {
        thread.signal_stack = NULL;
        signal_stack_free(stack);
        return false;
    }
    signal_stack_note_programs(earlier);
    return true;
}

void signal_stack_uninstall(void) {
    void *stack = thread.signal_stack;
    if (!stack) return;

    // If it cannot be taken from the kernel, a signal may yet use it, so nobody else may.
    stack_t current = {0}, programs = thread.program_signal_stack;
    if (SYS_OFTEN(sigaltstack, programs.ss_size ? &programs : &(stack_t){.ss_flags = SS_DISABLE}, &current) !=
        0)
        return;
    if (current.ss_sp != stack && !(current.ss_flags & SS_DISABLE)) SYS(sigaltstack, &current, NULL);
    thread.signal_stack = NULL;
    signal_stack_free(stack);
}

void signal_stack_yield_to_larger(void) {
    if (relay_has_met_go() && thread.program_signal_stack.ss_size > SIGNAL_STACK_SIZE && !state_is_borrowed())
        SYS(sigaltstack, &thread.program_signal_stack, NULL);
}

// The kernel has another than ours after that, or where the program has set one by inline assembly.
static stack_t as_seen(stack_t real) {
    if (real.ss_sp != thread.signal_stack) return real;
    stack_t seen = thread.program_signal_stack;
    if (!seen.ss_size) return (stack_t){.ss_flags = SS_DISABLE};
    bool is_on_it = !(seen.ss_flags & SIGNAL_STACK_AUTODISARM) &&
                    range_holds(range_of_stack(&seen), (uintptr_t)__builtin_frame_address(0));
    seen.ss_flags |= is_on_it ? SS_ONSTACK : real.ss_flags & SS_ONSTACK;
    return seen;
}

// The errno with which the kernel would refuse, or zero.
static int error_for(const stack_t *wanted, const stack_t *seen) {
    int mode = wanted->ss_flags & ~SIGNAL_STACK_AUTODISARM;
    if (seen->ss_flags & SS_ONSTACK) return EPERM;
    if (mode && mode != SS_ONSTACK && mode != SS_DISABLE) return EINVAL;
    return mode != SS_DISABLE && wanted->ss_size < CONTEXT_MIN_SIGNAL_STACK ? ENOMEM : 0;
}

// The program asked for this call, so it is made whatever a filter will do.
static long ask_kernel(const stack_t *wanted, stack_t *old) {
    return sys_for_program(SYS_sigaltstack, (long)wanted, (long)old, 0, 0, 0);
}

long signal_stack_change(const stack_t *wanted, stack_t *old) {
    if (!thread.signal_stack || sys_is_bad_pointer(wanted) || sys_is_bad_pointer(old) ||
        (wanted && state_is_borrowed()))
        return ask_kernel(wanted, old);
    stack_t real = {0};
    long result = ask_kernel(NULL, &real);
    if (result != 0) return result;
    stack_t seen = as_seen(real);
    int error = wanted ? error_for(wanted, &seen) : 0;
    if (error) return -error;
    if (wanted) signal_stack_note_programs(*wanted);
    if (wanted && real.ss_sp != thread.signal_stack) use_ours(NULL);
    if (wanted) signal_stack_yield_to_larger();
    if (old) *old = seen;
    return 0;
}
