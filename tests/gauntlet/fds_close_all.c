// Closes every descriptor above 2, then reuses the low numbers for copies of stdout.
// Whatever is written to a stale descriptor therefore shows in the output.
// expect: before_work after_work
#include "burn.h"

WORK(before_work)
WORK(after_work)

int main(void) {
    before_work(NULL);
    if (close_range(3, ~0U, 0) != 0) CHECK(errno == ENOSYS);
#ifdef __GLIBC__
    closefrom(3);
#endif
    for (int fd = 3; fd < 16; fd++) CHECK(dup(STDOUT_FILENO) == fd);
    join_thread(start_thread(after_work, NULL));
    say("ok");
}
