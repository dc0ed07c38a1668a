#include "placed/stacks.h"

#include "arch/context.h"
#include "arch/thread_pointer.h"
#include "handler/go_stack.h"
#include "handler/own_target.h"
#include "placed/placement.h"
#include "signals/relay.h"
#include "signals/signal_stack.h"

enum { MAX_STACK = 1 << 30, MAX_PROBES = 2048, GO_END_SHORTFALL = 128 };

static bool is_ours(const struct placed_thread *own, const stack_t *stack) {
    return own->state.signal_stack && stack->ss_size && stack->ss_sp == own->state.signal_stack;
}

bool stacks_prepare(struct placed_thread *own) {
    if (own->state.signal_stack || placed_program.is_go) return own->state.signal_stack;
    void *stack = signal_stack_allocate();
    if (stack) *owner_slot(stack) = &own->state;
    return (own->state.signal_stack = stack);
}

bool stacks_lend(struct placed_thread *own, stack_t *kernels, uintptr_t pointer) {
    bool has_ours = is_ours(own, kernels);
    bool may_replace =
        !kernels->ss_size || (placed_program.is_relayed && !range_holds(range_of_stack(kernels), pointer));
    bool lends =
        !has_ours && may_replace && placed_program.lends_stack && !relay_has_met_go() && stacks_prepare(own);
    thread_lookup_entry(own)->holds_stack = has_ours || lends;
    if (!lends) return false;
    signal_stack_note_programs(kernels->ss_size ? *kernels : (stack_t){.ss_flags = SS_DISABLE});
    *kernels = (stack_t){.ss_sp = own->state.signal_stack, .ss_size = SIGNAL_STACK_SIZE};
    return true;
}

// Go may have adopted ours.
bool stacks_take_back(struct placed_thread *own, stack_t *kernels) {
    thread_lookup_entry(own)->holds_stack = false;
    if (!is_ours(own, kernels) || relay_has_met_go()) return false;
    stack_t programs = own->state.program_signal_stack;
    *kernels = programs.ss_size ? programs : (stack_t){.ss_flags = SS_DISABLE};
    return true;
}

void stacks_lend_now(struct placed_thread *own, uintptr_t pointer) {
    stack_t kernels = {.ss_flags = SS_DISABLE};
    if (SYS(sigaltstack, NULL, &kernels) == 0 && stacks_lend(own, &kernels, pointer))
        SYS(sigaltstack, &kernels, NULL);
}

void stacks_take_back_now(struct placed_thread *own) {
    stack_t kernels = {0};
    SYS(sigaltstack, NULL, &kernels);
    if (own && stacks_take_back(own, &kernels)) SYS(sigaltstack, &kernels, NULL);
}

void stacks_set_end(struct placed_thread *own, uintptr_t end) {
    own->state.stack = (struct range){page_start(end - 1), end};
    own->has_sought_stack = own->stack_may_grow = true;
}

// glibc and musl put a thread's descriptor at the end of its stack.
static void seek(struct placed_thread *own, uintptr_t pointer) {
    own->has_sought_stack = true;
    if (range_holds(placed_program.main_stack, pointer) || own->state.tid == self.pid)
        own->state.stack = placed_program.main_stack;
    if (range_holds(own->state.stack, pointer) || sys_is_refused(SYS_arch_prctl)) return;
    uintptr_t descriptor = thread_pointer_read(false);
    if (descriptor - pointer < MAX_STACK &&
        own_target_memory.compare(&own_target_memory, descriptor, (uint32_t)descriptor) == TARGET_OK)
        stacks_set_end(own, descriptor);
}

// The stack ends at its guard page. Each page is probed once in the thread's life.
static void grow(struct placed_thread *own, uintptr_t lowest) {
    struct range *stack = &own->state.stack;
    if (stack->start - lowest > MAX_STACK) return;
    for (int probes = 0; own->stack_may_grow && lowest < stack->start && probes < MAX_PROBES; probes++) {
        own->stack_may_grow = sys_probe((const void *)(stack->start - 1)) == -EINVAL;
        if (own->stack_may_grow) stack->start -= ARCH_PAGE_BYTES;
    }
}

// A goroutine begins with the bounds of its stack. On a thread's stack from libc, the end that Go notes lies
// inside its outermost frame.
static struct range stack_of_goroutine(const ucontext_t *context) {
    struct range stack = {0};
    own_target_memory.copy(&own_target_memory, &stack, context_goroutine(context), sizeof stack);
    bool is_sound =
        range_holds(stack, context_stack_pointer(context)) && stack.end - stack.start <= MAX_STACK;
    return is_sound ? (struct range){stack.start, stack.end + GO_END_SHORTFALL} : (struct range){0};
}

void stacks_find_bounds(struct placed_thread *own, const ucontext_t *context) {
    uintptr_t pointer = context_stack_pointer(context);
    if (placed_program.is_go) {
        own->state.coroutine_stack = stack_of_goroutine(context);
        go_stack_expect();
    }
    if (own->state.coroutine_stack.end || range_holds(range_of_stack(&context->uc_stack), pointer)) return;
    if (!own->has_sought_stack) seek(own, pointer);
    grow(own, pointer - ARCH_RED_ZONE_BYTES);
}
