// Has a handler with SA_ONSTACK, and frees signal stacks of several sizes without disabling them.
// expect: reused_work=120 unmapped_work
#include "burn.h"

WORK(reused_work)
WORK(unmapped_work)

static void *unmap(void *stack) { return (void *)(long)munmap(stack, 1 << 20); }

static void *reuse(void *size) {
    char *stack = malloc((size_t)size);
    use_signal_stack(stack, (size_t)size);
    memset(stack, 1, (size_t)size);
    reused_work(NULL);
    for (size_t index = 0; index < (size_t)size; index++) CHECK(((volatile char *)stack)[index] == 1);
    return stack;
}

static void ignore(int number) { (void)number; }

NOINLINE void use_local_stack(void) {
    char stack[32 * 1024];
    use_signal_stack(stack, sizeof stack / 2);
}

NOINLINE void raise_at_depth(size_t depth) {
    volatile char frame[depth];
    frame[0] = 1;
    CHECK(raise(SIGPROF) == 0 && frame[0] == 1);
}

int main(void) {
    handle(SIGUSR1, _exit, SA_ONSTACK);
    free(reuse((void *)(64 * 1024)));
    free(join_thread(start_thread(reuse, (void *)(1 << 20))));
    char *stack = map_memory(1 << 20);
    use_signal_stack(stack, 1 << 20);
    CHECK(join_thread(start_thread(unmap, stack)) == NULL);
    unmapped_work(NULL);
    use_local_stack();
    handle(SIGPROF, ignore, 0);
    for (size_t depth = 16; depth < 15000; depth += 64) raise_at_depth(depth);
    say("ok");
}
