// Computes on a one-page stack between two holes, which it enters in assembly.
// expect: switched_work
// build: -Wl,-z,now
#include "burn.h"

WORK(switched_work)

int main(void) {
    char *pages = map_memory(3 * 4096);
    CHECK(munmap(pages, 4096) == 0 && munmap(pages + 2 * 4096, 4096) == 0);
    call_on_stack(pages + 2 * 4096, switched_work);
    say("ok");
}
