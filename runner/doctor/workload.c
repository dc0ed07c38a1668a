#include "doctor/workload.h"

#include "base/clock.h"
#include "base/vector.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

enum { PAUSE_INTERVALS = 101, STEPS_PER_CLOCK_READ = 50000, CALLS_PER_CLOCK_READ = 200 };
enum { CALL_INTERVALS = 40, POLLS_PER_READ = 20, POLLED = 200, READ_SIZE = 2 << 20 };

const struct workload_part workload_parts[WORKLOAD_PART_COUNT] = {
    {"short loop", 200 * NS_PER_MS, false},
    {"system calls", 400 * NS_PER_MS, true},
    {"long loop", 800 * NS_PER_MS, false},
};

static void work_for(const struct workload_part *part, int64_t wall_ns) {
    for (uint64_t end_ns = clock_now_ns() + (uint64_t)wall_ns; clock_now_ns() < end_ns;) {
        if (part->in_system_calls)
            for (int call = 0; call < CALLS_PER_CLOCK_READ; call++) getppid();
        else
            for (volatile int step = 0; step < STEPS_PER_CLOCK_READ;) step++;
    }
}

// Reads the CPU clock only to see what is left. At each such reading the scheduler may end the thread's turn,
// so that on a shared core it would miss ticks.
static void *run_part(void *argument) {
    const struct workload_part *part = argument;
    pthread_setname_np(pthread_self(), part->name);
    for (int64_t left_ns; (left_ns = part->cpu_ns - (int64_t)clock_read_ns(CLOCK_THREAD_CPUTIME_ID)) > 0;)
        work_for(part, left_ns);
    return NULL;
}

bool workload_run_parts(void) {
    pthread_t threads[WORKLOAD_PART_COUNT];
    size_t started = 0;
    while (started < WORKLOAD_PART_COUNT &&
           pthread_create(&threads[started], NULL, run_part, (void *)&workload_parts[started]) == 0)
        started++;
    for (size_t index = 0; index < started; index++) pthread_join(threads[index], NULL);
    return started == WORKLOAD_PART_COUNT;
}

static int ascending(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

int64_t workload_measure_pause_ns(int64_t interval_ns) {
    uint64_t longest_ns[PAUSE_INTERVALS] = {0}, last_ns = clock_now_ns();
    for (size_t index = 0; index < PAUSE_INTERVALS; index++) {
        for (uint64_t end_ns = last_ns + (uint64_t)interval_ns; last_ns < end_ns;) {
            uint64_t now_ns = clock_now_ns();
            if (now_ns - last_ns > longest_ns[index]) longest_ns[index] = now_ns - last_ns;
            last_ns = now_ns;
        }
    }
    // The lower quartile: on a busy machine many intervals also hold another process's turn.
    qsort(longest_ns, PAUSE_INTERVALS, sizeof *longest_ns, ascending);
    return (int64_t)longest_ns[PAUSE_INTERVALS / 4];
}

static void count_call(struct workload_calls *calls, bool is_disturbed) {
    calls->count++;
    calls->disturbed += is_disturbed;
}

struct workload_calls workload_make_calls(int64_t interval_ns) {
    static char buffer[READ_SIZE];
    struct workload_calls calls = {0};
    struct pollfd idle[POLLED];
    for (size_t index = 0; index < POLLED; index++) idle[index] = (struct pollfd){.fd = STDOUT_FILENO};
    int zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    uint64_t end_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) + (uint64_t)(CALL_INTERVALS * interval_ns);
    while (clock_read_ns(CLOCK_THREAD_CPUTIME_ID) < end_ns) {
        for (int call = 0; call < POLLS_PER_READ; call++)
            count_call(&calls, poll(idle, POLLED, 0) < 0 && errno == EINTR);
        count_call(&calls, usleep(1) != 0);
        if (zero >= 0) count_call(&calls, read(zero, buffer, READ_SIZE) != READ_SIZE);
    }
    if (zero >= 0) close(zero);
    return calls;
}
