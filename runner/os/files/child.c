#include "os/files/child.h"

#include "base/clock.h"
#include "os/process_status.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define REAP_STEP_NS (100 * NS_PER_US)

enum { MAX_STEPS_ASLEEP = 2000 };

// The lowest that is at least `first`, or -1.
static int next_kept(int first, const int *kept, size_t count) {
    int next = -1;
    for (size_t index = 0; index < count; index++)
        if (kept[index] >= first && (next < 0 || kept[index] < next)) next = kept[index];
    return next;
}

static void close_all_but(const int *kept, size_t count) {
    int first = 0;
    for (int next; (next = next_kept(first, kept, count)) >= 0; first = next + 1)
        if (first < next && close_range((unsigned)first, (unsigned)next - 1, 0) != 0) // Since Linux 5.9.
            while (first < next) close(first++);
    closefrom(first);
}

void child_detach(pid_t parent, const int *kept, size_t kept_count) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    close_all_but(kept, kept_count);

    // A library's complaint must not land in a file that has taken the place of stderr.
    int null;
    do null = open("/dev/null", O_RDWR);
    while (null >= 0 && null < STDERR_FILENO);
}

bool child_reap(pid_t child) {
    for (int steps_asleep = 0; steps_asleep < MAX_STEPS_ASLEEP;) {
        int status;
        pid_t reaped = waitpid(child, &status, WNOHANG | __WALL);
        if (reaped != 0) return reaped == child && status == 0;
        nanosleep(&(struct timespec){.tv_nsec = REAP_STEP_NS}, NULL);
        steps_asleep += process_status_letter(child) != 'R';
    }
    return false;
}
