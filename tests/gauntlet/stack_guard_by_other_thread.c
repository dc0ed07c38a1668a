// One thread keeps putting guard pages into the live stacks of others, in every way, and taking them out.
// expect: below_work=480 guarded=420
#include "burn.h"

enum { PAGE = 4096, WAYS = 6, GUARD_INSTALL = 102, GUARD_REMOVE = 103, OPEN = PROT_READ | PROT_WRITE };

WORK(below_work)

static char *_Atomic page;
static _Atomic int is_done;

NOINLINE void *guarded(void *unused) {
    char room[3 * PAGE];
    page = room + PAGE - (size_t)room % PAGE;
    below_work(unused);
    is_done = 1;
    while (page) sched_yield();
    return NULL;
}

static void guard(int way, char *address, int protection) {
    const int fixed = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (way == 0) CHECK(mprotect(address, PAGE, protection) == 0);
    if (way == 1) CHECK(syscall(SYS_mprotect, address, PAGE, protection) == 0);
    if (way == 2) CHECK(mmap(address, PAGE, protection, fixed, -1, 0) == address);
    if (way == 3) CHECK(syscall(SYS_mmap, address, PAGE, protection, fixed, -1, 0L) == (long)address);
    if (way == 4) CHECK(pkey_mprotect(address, PAGE, protection, -1) == 0);
    if (way == 5) madvise(address, PAGE, protection ? GUARD_REMOVE : GUARD_INSTALL); // Since Linux 6.13.
}

static void *keep_guarding(void *way) {
    while (!page) sched_yield();
    while (!is_done) {
        guard((int)(long)way, page, PROT_NONE);
        usleep(300);
        guard((int)(long)way, page, OPEN);
    }
    is_done = 0;
    page = NULL;
    return NULL;
}

static void *pass_over_guard(void *unused) {
    volatile char room[200000];
    while (!is_done) sched_yield();
    room[0] = 1;
    below_work(unused);
    return room[0] ? NULL : unused;
}

// The thread may not have begun yet. Its handle lies at the end of its stack.
static void guard_new_thread(void) {
    pthread_t thread = start_thread(pass_over_guard, NULL);
    char *address = (char *)(((size_t)thread - 100000) & -(size_t)PAGE);
    guard(0, address, PROT_NONE);
    is_done = 1;
    join_thread(thread);
#ifdef __GLIBC__ // It keeps the stack for the next thread, where musl unmaps it.
    guard(0, address, OPEN);
#endif
}

int main(void) {
#ifndef __GLIBC__
    give_threads_large_stacks();
#endif
    for (long way = 0; way < WAYS; way++) {
        pthread_t thread = start_thread(guarded, NULL);
        keep_guarding((void *)way);
        join_thread(thread);
    }
    pthread_t thread = start_thread(keep_guarding, NULL);
    guarded(NULL);
    join_thread(thread);
    guard_new_thread();
    say("ok");
}
