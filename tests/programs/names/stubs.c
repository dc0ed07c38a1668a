// Calls through two PLT entries. mold puts that of a function whose address is taken into .plt.got.
#include "burn.h"

#include <ctype.h>

static int (*volatile taken)(int);

static NOINLINE void call_stubs(void) {
    FOR_CPU_MS(60)
    for (int round = 0; round < 20000; round++) (void)((toascii)(round) + (isascii)(round));
}

int main(void) {
    taken = isascii;
    call_stubs();
    return 0;
}
