// Works on each kind of fiber, in a function of that kind's name.
#include "burn.h"

#include <boost/context/continuation.hpp>
#include <boost/context/fiber.hpp>
#include <boost/coroutine2/all.hpp>
#include <ucontext.h>

namespace context = boost::context;

#define WORK(name)                                                                                           \
    extern "C" NOINLINE void name() { BURN(60); }

WORK(on_fiber)
WORK(on_continuation)
WORK(on_coroutine)
WORK(on_ucontext)
WORK(on_planted_return)
WORK(on_trampoline)

// run_on(top, target, argument) saves the stack pointer for leave_fiber, and jumps to `target` on another
// stack.
extern "C" void run_on(void *top, void (*target)(), void (*argument)()), leave_fiber(), trampoline();
asm(R"(
    .pushsection .text
    .lcomm saved, 8
run_on:
    mov %rsp, saved(%rip)
    mov %rdi, %rsp
    jmp *%rsi
leave_fiber:
    mov saved(%rip), %rsp
    ret
    .type trampoline, @function
trampoline:
    call *%rdx
    ud2
    .popsection
)");

alignas(16) static void *stack[8192];

static void work_and_leave() {
    on_trampoline();
    leave_fiber();
    NO_TAIL_CALL();
}

// As in libco and libaco, the fiber's function returns to the start of another.
static void after_return() { leave_fiber(); }

NOINLINE static void run_by_hand(void (*target)(), void (*argument)(), void **top) {
    run_on(top, target, argument);
    asm volatile("" : : : "rbx", "rbp", "r12", "r13", "r14", "r15"); // A fiber that is left restores none.
}

extern "C" NOINLINE void switch_often() {
    context::fiber other([](context::fiber &&back) {
        for (;;) back = std::move(back).resume();
        return std::move(back);
    });
    FOR_CPU_MS(200)
    for (int round = 0; round < 10000; round++) other = std::move(other).resume();
}

int main() {
    context::fiber([](context::fiber &&back) { return on_fiber(), std::move(back); }).resume();
    context::callcc([](context::continuation &&back) { return on_continuation(), std::move(back); });
    boost::coroutines2::coroutine<void>::pull_type([](auto &) { on_coroutine(); });

    ucontext_t outside, inside;
    getcontext(&inside);
    inside.uc_stack = {stack, 0, sizeof stack};
    inside.uc_link = &outside;
    makecontext(&inside, on_ucontext, 0);
    swapcontext(&outside, &inside);

    void **top = std::end(stack);
    top[-1] = (void *)after_return;
    run_by_hand(on_planted_return, nullptr, top - 1);
    run_by_hand(trampoline, work_and_leave, top);
    switch_often();
}
