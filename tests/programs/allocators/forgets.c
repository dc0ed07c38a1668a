// Loses the only pointers to a few blocks, for a leak checker to find. They take the place of freed ones.
#include <stdlib.h>

enum { BLOCKS = 5, SIZE = 300000 };

static __attribute__((noinline)) void forget(void) {
    for (int index = 0; index < BLOCKS; index++) {
        free(malloc(SIZE));
        if (!malloc(SIZE)) abort();
    }
}

static __attribute__((noinline)) void wipe_stack(void) {
    volatile char bytes[1 << 16];
    for (size_t index = 0; index < sizeof bytes; index++) bytes[index] = 0;
}

int main(void) {
    forget();
    wipe_stack();
}
