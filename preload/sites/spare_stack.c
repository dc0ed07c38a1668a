#include "sites/spare_stack.h"

#include "arch/context.h"

#include <sys/mman.h>

enum { STACK_SIZE = 128 * 1024 }; // A signal handler of the program's may come to run on it.

struct loan {
    _Atomic int is_lent;
    struct range stack, room;
    void (*function)(struct loan *loan, void *argument);
    void *argument;
};

static struct loan loans[64];

static struct range map(size_t size) {
    long start =
        SYS(mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return start < 0 ? (struct range){0} : (struct range){(uintptr_t)start, (uintptr_t)start + size};
}

// After an exec the child cannot give the stack back, so the kernel is asked to.
static void run(void *pointer) {
    struct loan *loan = pointer;
    bool is_borrowed = state_is_borrowed();
    if (is_borrowed) SYS(set_tid_address, &loan->is_lent);
    loan->function(loan, loan->argument);
    if (is_borrowed) SYS(set_tid_address, NULL);
}

bool spare_stack_run(void (*function)(struct loan *loan, void *argument), void *argument) {
    struct loan *loan = loans;
    while (atomic_exchange(&loan->is_lent, true))
        if (++loan == loans + COUNT_OF(loans)) return false;
    if (!loan->stack.end) loan->stack = map(STACK_SIZE);
    bool has_stack = loan->stack.end;
    loan->function = function;
    loan->argument = argument;
    if (has_stack) context_call_on_stack((void *)loan->stack.end, run, loan);
    loan->is_lent = false;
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
