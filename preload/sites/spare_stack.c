#include "sites/spare_stack.h"

#include "arch/context.h"
#include "handler/stack_plan.h"

#include <sys/mman.h>

enum { STACK_SIZE = 128 * 1024 }; // A signal handler of the program's may come to run on it.

enum { LENT = -1 };

struct loan {
    _Atomic int borrower; // Zero for none; the pid of a vfork's child, or else LENT.
    struct range stack, room;
    uintptr_t left; // The frame, on the borrower's stack, that changed stacks.
    void (*function)(struct loan *loan, void *argument);
    void *argument;
};

static struct loan loans[64];

static struct range map(size_t size) {
    long start =
        SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start < 0 ? (struct range){0} : (struct range){(uintptr_t)start, (uintptr_t)start + size};
}

// Only then do the pids that it knows mean the same to all.
static bool is_in_parents_namespace(void) { return SYS(getppid, 0) == self.pid; }

// After an exec the child cannot give the stack back, so the kernel is asked to. A further thread, in a child
// that was forked past the hooks, needs that address for its join.
static void run(void *pointer) {
    struct loan *loan = pointer;
    bool is_borrowed = state_is_borrowed() && SYS(gettid, 0) == SYS(getpid, 0);
    long pid = is_borrowed ? SYS(set_tid_address, &loan->borrower) : 0;
    if (pid > 0 && self.settings.shields_calls && is_in_parents_namespace()) loan->borrower = (int)pid;
    loan->function(loan, loan->argument);
    if (is_borrowed) SYS(set_tid_address, NULL);
}

// gVisor does not give a stack back at the exec, so there it is free once that child has ended.
static bool borrow(struct loan *loan) {
    int borrower = loan->borrower;
    bool is_free = !borrower || (borrower != LENT && (!state_is_borrowed() || is_in_parents_namespace()) &&
                                 SYS(tgkill, borrower, borrower, 0) == -ESRCH);
    return is_free && atomic_compare_exchange_strong(&loan->borrower, &borrower, LENT);
}

// Loans are taken in order, so the first without a stack ends the search.
static struct range find_loan(uintptr_t pointer, uintptr_t *left) {
    for (const struct loan *loan = loans; loan < loans + COUNT_OF(loans) && loan->stack.end; loan++) {
        if (!range_holds(loan->stack, pointer)) continue;
        *left = loan->left;
        return loan->stack;
    }
    return (struct range){0};
}

// Asking for its address gives this frame a frame pointer, by which unwinders pass the change of stacks.
__attribute__((noinline)) static void enter(struct loan *loan) {
    loan->left = (uintptr_t)__builtin_frame_address(0);
    context_call_on_stack((void *)loan->stack.end, run, loan);
}

bool spare_stack_run(void (*function)(struct loan *loan, void *argument), void *argument) {
    struct loan *loan = loans;
    while (!borrow(loan))
        if (++loan == loans + COUNT_OF(loans)) return false;
    if (!loan->stack.end) loan->stack = map(STACK_SIZE);
    bool has_stack = loan->stack.end;
    loan->function = function;
    loan->argument = argument;
    stack_plan_set_finder(find_loan);
    if (has_stack) enter(loan);
    loan->borrower = 0;
    return has_stack;
}

void *spare_stack_room(struct loan *loan, size_t size) {
    size_t held = loan->room.end - loan->room.start;
    if (held < size) {
        if (held) SYS(munmap, loan->room.start, held);
        loan->room = map(page_end(size));
    }
    return (void *)loan->room.start;
}
