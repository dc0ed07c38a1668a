// As .NET does for a null reference: the handler, on a small signal stack, unblocks its signal and jumps out.
// expect: after_work
#include "burn.h"
#include <setjmp.h>

WORK(after_work)

static jmp_buf back;
static int *volatile null;

static void on_fault(int number) {
    mask_one(SIG_UNBLOCK, number);
    _longjmp(back, 1);
}

int main(void) {
    use_signal_stack(map_memory(32 * 1024), 32 * 1024);
    handle(SIGSEGV, on_fault, SA_ONSTACK);
    if (!_setjmp(back)) *null = 1;
    CHECK(raw_syscall(SYS_rt_sigprocmask, SIG_BLOCK, 0, (long)back, 8) == 0 && *(long *)back == 0);
    after_work(NULL);
    say("ok");
}
