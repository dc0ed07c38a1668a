// Chooses the parts of a thread's stacks that a sample copies.
#ifndef TICKPROF_HANDLER_STACK_PLAN_H
#define TICKPROF_HANDLER_STACK_PLAN_H

#include "handler/origin.h"
#include "handler/stack_copy.h"

struct stack_window {
    uintptr_t start;
    uint32_t size;
    enum stack_kind kind;
};

struct stack_plan {
    struct stack_window windows[WIRE_MAX_WINDOWS];
    size_t count;
    bool is_scarce;
};

// With `is_scarce`, for a pool that is nearly full, it takes only a little of each end. With
// `may_have_faulted`, the stack pointer may be in a guard page.
void stack_plan_make(struct stack_plan *plan, const struct sample_origin *origin, bool is_scarce,
                     bool may_have_faulted);

// For hooks that run on stacks of their own. The function gives the one that holds `pointer`, or an empty
// range, and the stack pointer that the thread had before it went there.
typedef struct range stack_plan_finder(uintptr_t pointer, uintptr_t *left);
void stack_plan_set_finder(stack_plan_finder *finder);

#endif
