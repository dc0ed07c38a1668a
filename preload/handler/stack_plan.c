#include "handler/stack_plan.h"

#include "arch/context.h"
#include "handler/go_stack.h"
#include "transport/pool.h"

enum {
    FOREIGN_STACK_SIZE = 64 * 1024, // Tried where the stack's end is unknown.
    GUARD_ZONE_SIZE = 128 * 1024,
    SURE_STACK_SIZE = 64 * 1024, // Exec maps more than this, whatever the limit becomes.
    SCARCE_SIZE = 8 * 1024,      // Of each window, when the pool is nearly full.
};

static stack_plan_finder *_Atomic find_hook_stack;

void stack_plan_set_finder(stack_plan_finder *finder) { find_hook_stack = finder; }

static void plan_window(struct stack_plan *plan, uintptr_t start, size_t size, enum stack_kind kind) {
    if (plan->is_scarce && size > SCARCE_SIZE) size = SCARCE_SIZE;
    plan->windows[plan->count++] = (struct stack_window){start, (uint32_t)size, kind};
}

static uintptr_t with_red_zone(uintptr_t pointer, uintptr_t lowest) {
    return pointer - lowest < ARCH_RED_ZONE_BYTES ? lowest : pointer - ARCH_RED_ZONE_BYTES;
}

// Adds what lies beyond the last window.
static void plan_further(struct stack_plan *plan, uintptr_t start, uintptr_t end) {
    struct stack_window *last = &plan->windows[plan->count - 1];
    if (end <= start || end <= last->start + last->size) return;
    if (start <= last->start + last->size)
        last->size = (uint32_t)(end - last->start);
    else
        plan_window(plan, start, end - start, last->kind);
}

// Until the runner has seen such a stack it needs all of it.
static void plan_large_stack(struct stack_plan *plan, struct range live, enum stack_kind kind) {
    struct wire_stack_hint hint;
    size_t size = live.end - live.start, room = WIRE_MAX_STACK;
    bool has_hint =
        pool_read_stack_hint(&hint) && !(hint.is_recursion && size > hint.parts[0].far && size <= room);
    plan_window(plan, live.start, has_hint || size > room ? WIRE_STACK_END : size, kind);
    for (size_t index = 0; has_hint && index < WIRE_HINT_PARTS; index++) {
        uint64_t far = hint.parts[index].far < size ? hint.parts[index].far : size;
        if (hint.parts[index].near >= far) continue;
        size_t length = far - hint.parts[index].near < room ? far - hint.parts[index].near : room;
        plan_further(plan, live.end - far, live.end - far + length);
        room -= length;
    }
    plan_further(plan, live.end - WIRE_STACK_END, live.end);
}

// A stack that the program supplies may include its guard pages, and after a fault the pointer may be in
// them. A program that has lowered its limit overflows a deep stack early.
static void plan_known_stack(struct stack_plan *plan, uintptr_t pointer, struct range stack,
                             enum stack_kind kind, bool may_have_faulted) {
    uintptr_t start = with_red_zone(pointer, stack.start);
    if ((may_have_faulted || start - stack.start < GUARD_ZONE_SIZE || stack.end - start > SURE_STACK_SIZE) &&
        sys_is_bad_pointer((const void *)start)) {
        start = page_start(start) + ARCH_PAGE_BYTES;
        if (start >= stack.end || sys_is_bad_pointer((const void *)start)) return;
    }
    if (plan->is_scarce || stack.end - start <= WIRE_LARGE_STACK) {
        plan_window(plan, start, stack.end - start, kind);
        plan_further(plan, stack.end - SCARCE_SIZE, stack.end);
    } else {
        plan_large_stack(plan, (struct range){start, stack.end}, kind);
    }
}

static void plan_signal_stack(struct stack_plan *plan, uintptr_t pointer, struct range stack,
                              enum stack_kind kind) {
    uintptr_t start = with_red_zone(pointer, stack.start);
    size_t size = stack.end - start;
    plan_window(plan, start, size < WIRE_STACK_END ? size : WIRE_STACK_END, kind);
}

void stack_plan_make(struct stack_plan *plan, const struct sample_origin *origin, bool is_scarce,
                     bool may_have_faulted) {
    plan->count = 0;
    plan->is_scarce = is_scarce;
    uintptr_t pointer = origin->registers[ARCH_REGISTER_SP], frame = origin->registers[ARCH_REGISTER_FP];
    struct range kernels = range_of_stack(&origin->signal_stack),
                 programs = range_of_stack(&thread.program_signal_stack);
    if (range_holds(kernels, pointer)) {
        plan_signal_stack(plan, pointer, kernels, STACK_OF_KERNEL);
        const ucontext_t *first = context_find_first(&origin->signal_stack, pointer);
        pointer = first ? context_stack_pointer(first) : 0;
        frame = first ? context_frame_pointer(first) : 0;
    }
    if (range_holds(programs, pointer)) {
        plan_signal_stack(plan, pointer, programs, STACK_OF_PROGRAM);
        // A signal stack that was a local variable may hold ordinary frames by now.
        uintptr_t before = thread.pointer_before_handler;
        if (!range_holds(thread.stack, pointer) || (before && before < pointer)) pointer = before;
    }
    stack_plan_finder *find = find_hook_stack;
    uintptr_t before_hook = 0;
    struct range hooks = find ? find(pointer, &before_hook) : (struct range){0};
    if (hooks.end) {
        plan_signal_stack(plan, pointer, hooks, STACK_OF_KERNEL);
        pointer = before_hook;
        frame = 0;
    }
    if (!pointer) return;
    may_have_faulted |= plan->count > 0;
    uintptr_t left = go_stack_find_left(pointer, frame);
    if (left && left - pointer >= FOREIGN_STACK_SIZE)
        plan_window(plan, left, FOREIGN_STACK_SIZE, STACK_UNKNOWN);
    if (range_holds(thread.coroutine_stack, pointer))
        plan_known_stack(plan, pointer, thread.coroutine_stack, STACK_OF_PROGRAM, may_have_faulted);
    else if (range_holds(thread.stack, pointer))
        plan_known_stack(plan, pointer, thread.stack, STACK_OF_THREAD, may_have_faulted);
    else
        plan_window(plan, with_red_zone(pointer, page_start(pointer)), FOREIGN_STACK_SIZE, STACK_UNKNOWN);
}
