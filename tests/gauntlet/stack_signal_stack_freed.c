// Has a handler with SA_ONSTACK, and frees signal stacks of several sizes without disabling them.
// expect: reused_work unmapped_work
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

int main(void) {
    handle(SIGUSR1, _exit, SA_ONSTACK);
    free(reuse((void *)(64 * 1024)));
    free(join_thread(start_thread(reuse, (void *)(1 << 20))));
    char *stack = map_memory(1 << 20);
    use_signal_stack(stack, 1 << 20);
    CHECK(join_thread(start_thread(unmap, stack)) == NULL);
    unmapped_work(NULL);
    say("ok");
}
