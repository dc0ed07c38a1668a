// Protects a page in the middle of its live stack, and computes below it.
// expect: below_work=120
#include "burn.h"

WORK(below_work)

static void *guard(void *unused) {
    char room[3 * 4096], *page = room + 4096 - (size_t)room % 4096;
    CHECK(mprotect(page, 4096, PROT_NONE) == 0);
    below_work(unused);
    CHECK(mprotect(page, 4096, PROT_READ | PROT_WRITE) == 0);
    return NULL;
}

int main(void) {
    guard(NULL);
    join_thread(start_thread(guard, NULL));
    say("ok");
}
