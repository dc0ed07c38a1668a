// Two exported functions that are identical and too large to copy: gcc leaves of one a jump to the other.
#include "burn.h"

static volatile unsigned long sum;

#define FOUR(step) step step step step
#define WORK                                                                                                 \
    FOR_CPU_MS(60) { FOUR(FOUR(SPIN(10000) sum += (unsigned long)getpid();)) }

void never_called(void) { WORK }
void called(void) { WORK }

int main(void) {
    void (*volatile function)(void) = called;
    function();
    return 0;
}
