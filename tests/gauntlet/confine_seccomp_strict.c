// Computes in strict mode, which leaves four system calls and no cycle counter.
// expect: strict_work
// unseen-as: attached - strict_work - the sampler leaves first, since it could not under the filter
#include "burn.h"
#include <linux/seccomp.h>
#include <sys/prctl.h>

NOINLINE void strict_work(void) { SPIN(80000000); }

int main(void) {
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0) == 0, "strict seccomp");
    strict_work();
    syscall(SYS_exit, write(1, "ok\n", 3) != 3);
}
