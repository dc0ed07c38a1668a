// Eight makecontext coroutines on guarded 16 KiB stacks take turns with swapcontext.
// expect: coroutine_work=200
#include "burn.h"
#include <sys/mman.h>
#include <ucontext.h>

enum { COUNT = 8, STACK_SIZE = 16 * 1024 };
static ucontext_t scheduler, coroutines[COUNT];
static long turns[COUNT];

NOINLINE void coroutine_work(int id) {
    for (;;) {
        SPIN(5000);
        turns[id]++;
        CHECK(swapcontext(&coroutines[id], &scheduler) == 0);
    }
}

static void create(int id) {
    size_t guard = sysconf(_SC_PAGESIZE), total = STACK_SIZE + 2 * guard;
    char *memory = mmap(NULL, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    CHECK(mprotect(memory + guard, STACK_SIZE, PROT_READ | PROT_WRITE) == 0);
    CHECK(getcontext(&coroutines[id]) == 0);
    coroutines[id].uc_stack = (stack_t){.ss_sp = memory + guard, .ss_size = STACK_SIZE};
    makecontext(&coroutines[id], (void (*)(void))coroutine_work, 1, id);
}

NOINLINE static void resume(int id) { CHECK(swapcontext(&scheduler, &coroutines[id]) == 0); }

int main(void) {
    for (int id = 0; id < COUNT; id++) create(id);
    for (long long end = thread_cpu_us() + 300000; thread_cpu_us() < end;)
        for (int turn = 0; turn < 16 * COUNT; turn++) resume(turn % COUNT);
    for (int id = 0; id < COUNT; id++) CHECK(turns[id] > 0 && turns[id] == turns[0]);
    say("ok");
}
