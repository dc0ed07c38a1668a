// paced [NAME=VALUE]...: a loop that does `minor` and then `major` work in each period, and prints how much
// time each has taken, in microseconds.
//
//   hz=50        the rate of the loop
//   offset=0     microseconds from a tick to the start of the first period
//   ms=5000      how long it runs
//   until=       a file: the loop goes on beyond that time until this exists
//   duty=100     the percentage of a period in which it works
//   minor=10     the percentage of that work which is `minor`
//   wait=sleep   how it waits for the next period: sleep, timerfd, or relative, which is not in step
//   inline=0     1 has both parts inlined into the loop
//   startup=0    milliseconds of other work before the loop
//   threads=1    how many threads run such a loop
//
// Built with -DCYCLES, it works by the CPU's cycle counter and calls nothing meanwhile.
#include "burn.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>
#include <sys/timerfd.h>

#define INLINE static inline __attribute__((always_inline))

enum { MAX_THREADS = 32, MAX_STEP_NS = 250000 };

static char **settings;

static const char *text_of(const char *name, const char *otherwise) {
    for (char **each = settings; *each; each++)
        if (strncmp(*each, name, strlen(name)) == 0 && (*each)[strlen(name)] == '=')
            return *each + strlen(name) + 1;
    return otherwise;
}

static double setting(const char *name, const char *otherwise) { return atof(text_of(name, otherwise)); }

INLINE long now_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static struct timespec timespec_of(long ns) { return (struct timespec){ns / 1000000000, ns % 1000000000}; }

// The coarse clock changes at a tick. On a crowded CPU most changes are seen late.
static long find_tick_ns(void) {
    for (long coarse = now_ns(CLOCK_MONOTONIC_COARSE), before = now_ns(CLOCK_MONOTONIC), tries = 0;;) {
        long next = now_ns(CLOCK_MONOTONIC_COARSE), after = now_ns(CLOCK_MONOTONIC);
        if (next != coarse && (after - before < MAX_STEP_NS || ++tries == 10)) return after;
        coarse = next;
        before = after;
    }
}

#ifdef CYCLES
static double ns_per_cycle, ns_at_no_cycles;

INLINE long work_clock_ns(void) {
    return (long)(ns_at_no_cycles + (double)__builtin_ia32_rdtsc() * ns_per_cycle);
}

__attribute__((constructor)) static void calibrate(void) {
    now_ns(CLOCK_MONOTONIC);
    double start_ns = (double)now_ns(CLOCK_MONOTONIC), start = (double)__builtin_ia32_rdtsc();
    usleep(100000);
    now_ns(CLOCK_MONOTONIC);
    double end_ns = (double)now_ns(CLOCK_MONOTONIC), end = (double)__builtin_ia32_rdtsc();
    ns_per_cycle = (end_ns - start_ns) / (end - start);
    ns_at_no_cycles = end_ns - end * ns_per_cycle;
}
#else
INLINE long work_clock_ns(void) { return now_ns(CLOCK_MONOTONIC); }
#endif

// Reading the CPU clock would change when the thread is preempted. So a long step counts as time off the CPU.
INLINE long work_until(long end_ns) {
    long worked_ns = 0;
    for (long last_ns = work_clock_ns(), next_ns; last_ns < end_ns; last_ns = next_ns) {
        SPIN(1000);
        next_ns = work_clock_ns();
        if (next_ns - last_ns < MAX_STEP_NS) worked_ns += next_ns - last_ns;
    }
    return worked_ns;
}

NOINLINE static long minor(long end_ns) { return work_until(end_ns); }
NOINLINE static long major(long end_ns) { return work_until(end_ns); }
NOINLINE static long startup(long end_ns) { return work_until(end_ns); }
INLINE long inlined_minor(long end_ns) { return work_until(end_ns); }
INLINE long inlined_major(long end_ns) { return work_until(end_ns); }

static _Atomic long minor_ns, major_ns, startup_ns;

static _Atomic int is_held;

static void *await_file(void *path) {
    while (access(path, F_OK) != 0) usleep(100000);
    is_held = 0;
    return NULL;
}

static void wait_until(long time_ns, int timer, long relative_ns) {
    struct itimerspec once = {.it_value = timespec_of(relative_ns ? relative_ns : time_ns)};
    uint64_t expirations;
    if (timer < 0) {
        CHECK(clock_nanosleep(CLOCK_MONOTONIC, relative_ns ? 0 : TIMER_ABSTIME, &once.it_value, NULL) == 0);
        return;
    }
    CHECK(timerfd_settime(timer, TFD_TIMER_ABSTIME, &once, NULL) == 0);
    CHECK(read(timer, &expirations, sizeof expirations) == sizeof expirations);
}

NOINLINE static void *loop(void *unused) {
    double period_ns = 1e9 / setting("hz", "50"), work_ns = period_ns * setting("duty", "100") / 100;
    double minor_part_ns = work_ns * setting("minor", "10") / 100;
    const char *wait = text_of("wait", "sleep");
    int timer = strcmp(wait, "timerfd") == 0 ? timerfd_create(CLOCK_MONOTONIC, 0) : -1;
    long relative_ns = strcmp(wait, "relative") == 0 ? (long)(period_ns - work_ns) : 0;
    int is_inlined = setting("inline", "0") != 0, sleeps = setting("duty", "100") < 100;

    startup_ns += startup(now_ns(CLOCK_MONOTONIC) + (long)(setting("startup", "0") * 1e6));
    long first_ns = find_tick_ns() + (long)(setting("offset", "0") * 1e3);
    long last_ns = first_ns + (long)(setting("ms", "5000") * 1e6);
    for (long count = 0, start_ns = first_ns; start_ns < last_ns || is_held;) {
        if (sleeps) {
            wait_until(start_ns, timer, relative_ns);
            start_ns = now_ns(CLOCK_MONOTONIC);
        }
        long middle_ns = start_ns + (long)minor_part_ns, end_ns = start_ns + (long)work_ns;
        minor_ns += is_inlined ? inlined_minor(middle_ns) : minor(middle_ns);
        major_ns += is_inlined ? inlined_major(end_ns) : major(end_ns);
        // Periods that have been missed are left out.
        do start_ns = first_ns + (long)((double)++count * period_ns);
        while (sleeps && start_ns < end_ns);
    }
    return unused;
}

int main(int argc, char **argv) {
    CHECK(argc > 0);
    settings = argv + 1;
    pthread_t threads[MAX_THREADS], waiter;
    const char *until = text_of("until", "");
    is_held = *until;
    if (*until) CHECK(pthread_create(&waiter, NULL, await_file, (void *)until) == 0);
    int others = (int)setting("threads", "1") - 1;
    CHECK(others < MAX_THREADS);
    for (int index = 0; index < others; index++)
        CHECK(pthread_create(&threads[index], NULL, loop, NULL) == 0);
    loop(NULL);
    for (int index = 0; index < others; index++) CHECK(pthread_join(threads[index], NULL) == 0);
    printf("{\"minor\": %ld, \"major\": %ld, \"startup\": %ld}\n", minor_ns / 1000, major_ns / 1000,
           startup_ns / 1000);
}
