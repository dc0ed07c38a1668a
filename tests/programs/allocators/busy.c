// Spends 300 ms in a malloc and a free that are slow, since each block is too large for glibc's caches.
#include "burn.h"

NOINLINE static void allocate(void) {
    for (int round = 0; round < 20000; round++) free(malloc(5000));
}

int main(void) { FOR_CPU_MS(300) allocate(); }
