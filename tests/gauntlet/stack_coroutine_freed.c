// Leaves a makecontext stack by longjmp, gives most of it back where no hook sees that, and then runs by hand
// in the rest. Another has a guard page from before it is entered.
// expect: reused_work guarded_work
#include "burn.h"
#include <setjmp.h>
#include <ucontext.h>

enum { SIZE = 256 * 1024, KEPT = 64 * 1024, PAGE = 4096 };

WORK(reused_work)
WORK(guarded_work)

static jmp_buf back;
static ucontext_t outer, inner;

static void leave(void) { longjmp(back, 1); }

static void pause_over_guard(void) {
    char room[3 * PAGE], *page = room + PAGE - (size_t)room % PAGE;
    CHECK(raw_syscall(SYS_mprotect, (long)page, PAGE, PROT_NONE, 0) == 0);
    CHECK(swapcontext(&inner, &outer) == 0);
    guarded_work(NULL);
}

static char *enter(void (*body)(void)) {
    char *stack = map_memory(SIZE);
    CHECK(getcontext(&inner) == 0);
    inner.uc_stack = (stack_t){stack, 0, SIZE};
    inner.uc_link = &outer;
    makecontext(&inner, body, 0);
    if (!setjmp(back)) CHECK(swapcontext(&outer, &inner) == 0);
    return inner.uc_stack.ss_sp;
}

int main(void) {
    char *stack = enter(leave);
    CHECK(raw_syscall(SYS_munmap, (long)stack + KEPT, SIZE - KEPT, 0, 0) == 0);
    call_on_stack(stack + KEPT, reused_work);
    enter(pause_over_guard);
    CHECK(swapcontext(&outer, &inner) == 0);
    say("ok");
}
