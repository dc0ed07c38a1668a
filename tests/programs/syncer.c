// Computes and syncs a file in turn, as a database does. Prints the share of its CPU time that it computed.
#include "burn.h"

#include <fcntl.h>

NOINLINE static void compute(void) { SPIN(300000); }

int main(void) {
    char block[512] = {1};
    int file = open("log", O_CREAT | O_WRONLY, 0600);
    long computing_us = 0;
    while (thread_cpu_us() < 1500000) {
        long before_us = thread_cpu_us();
        compute();
        computing_us += thread_cpu_us() - before_us;
        CHECK(pwrite(file, block, sizeof block, 0) > 0 && fdatasync(file) == 0);
    }
    printf("%f\n", (double)computing_us / (double)thread_cpu_us());
}
