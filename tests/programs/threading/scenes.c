// scenes NAME: programs whose time off the CPU is known. Each prints what it measured.
#include "measure.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>

enum { STRIPES = 200 };

static pthread_mutex_t first_lock = PTHREAD_MUTEX_INITIALIZER, second_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t stripes[STRIPES];
static long waited_ns;
static int there[2], back[2];

static void *write_late(void *unused) {
    usleep(500000);
    CHECK(write(there[1], "", 1) == 1);
    return unused;
}

NOINLINE static void sleeps(void) { CHECK(usleep(200000) == 0); }
NOINLINE static void reads(void) { CHECK(read(there[0], &(char){0}, 1) == 1); }
NOINLINE static void computes(void) { BURN(400); }

NOINLINE static void bypasses(void) {
    CHECK(syscall(SYS_nanosleep, &(struct timespec){0, 150000000}, NULL) == 0);
}

// It is in `read` for long, but never waits.
NOINLINE static void copies(void) {
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (long end = thread_cpu_us() + 100000; thread_cpu_us() < end;)
        CHECK(read(zeros, buffer, sizeof buffer) > 0);
    close(zeros);
}

// Grows while the thread neither runs nor queues for a CPU, as when a hypervisor has taken the CPU away.
static long absent_ns(void) {
    char text[128] = "";
    int file = open("/proc/thread-self/schedstat", O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0 && strchr(text, ' '));
    close(file);
    return now_ns() - 1000 * thread_cpu_us() - strtol(strchr(text, ' '), NULL, 10);
}

static void run_phases(void) {
    pthread_t writer = start(write_late, NULL);
    long sleep_ns = 0, read_ns = 0;
    TIMED(sleep_ns, sleeps());
    TIMED(read_ns, reads());
    join(writer);
    long absent_before_ns = absent_ns();
    computes();
    copies();
    bypasses();
    print_seconds("absent", absent_ns() - absent_before_ns);
    print_seconds("sleeps", sleep_ns);
    print_seconds("reads", read_ns);
}

NOINLINE static void *take_in_reverse(void *barrier) {
    pthread_mutex_lock(&second_lock);
    pthread_barrier_wait(barrier);
    pthread_mutex_lock(&first_lock);
    return NULL;
}

NOINLINE static void run_deadlock(void) {
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_mutex_lock(&first_lock);
    start(take_in_reverse, &barrier);
    pthread_barrier_wait(&barrier);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    pthread_mutex_lock(&second_lock);
    NO_TAIL_CALL();
}

// Holds each stripe across a sleep, while the other thread comes for it.
static void *hold_each(void *unused) {
    for (int round = 0; round < 10 * STRIPES; round++) {
        pthread_mutex_lock(&stripes[round % STRIPES]);
        CHECK(write(there[1], "", 1) == 1);
        usleep(100);
        pthread_mutex_unlock(&stripes[round % STRIPES]);
        CHECK(read(back[0], &(char){0}, 1) == 1);
    }
    return unused;
}

static void *compute_for(void *ms) {
    BURN((long)ms);
    return NULL;
}

NOINLINE static void alone(void) { BURN(300); }

static void run_crowd(void) {
    alone();
    pthread_t threads[6];
    for (int index = 0; index < 6; index++) threads[index] = start(compute_for, (void *)150);
    for (int index = 0; index < 6; index++) join(threads[index]);
}

static void *take_turns(void *unused) {
    for (int round = 0; round < 200; round++) {
        pthread_mutex_lock(&first_lock);
        BURN(1);
        pthread_mutex_unlock(&first_lock);
        usleep(10);
    }
    return unused;
}

static void run_convoy(void) {
    pthread_t threads[3];
    for (int index = 0; index < 3; index++) threads[index] = start(take_turns, NULL);
    for (int index = 0; index < 3; index++) join(threads[index]);
}

static void run_stripes(void) {
    pthread_t holder = start(hold_each, NULL);
    for (int round = 0; round < 10 * STRIPES; round++) {
        CHECK(read(there[0], &(char){0}, 1) == 1);
        TIMED(waited_ns, pthread_mutex_lock(&stripes[round % STRIPES]));
        pthread_mutex_unlock(&stripes[round % STRIPES]);
        CHECK(write(back[1], "", 1) == 1);
    }
    join(holder);
    print_seconds("stripes", waited_ns);
    (void)fflush(stdout);
    (void)raise(SIGKILL);
}

static sigjmp_buf escape;

static void leave_wait(int number) { siglongjmp(escape, number); }

static void run_escape(void) {
    (void)signal(SIGALRM, leave_wait);
    ualarm(20000, 0);
    if (!sigsetjmp(escape, 1)) sleep(5);
    computes();
}

static void write_and_end(int number) {
    static int calls;
    CHECK(write(there[1], &number, 1) == 1);
    if (++calls == 3) _exit(0);
}

static _Atomic int takers;

static void *take_and_keep(void *unused) {
    takers++;
    pthread_mutex_lock(&first_lock);
    for (;;) sleep(5);
    return unused;
}

// A handler that writes interrupts the wait twice, and then ends the program.
NOINLINE static void run_watchdog(void) {
    (void)signal(SIGALRM, write_and_end);
    pthread_mutex_lock(&first_lock);
    ualarm(100000, 100000);
    pthread_mutex_lock(&first_lock);
    NO_TAIL_CALL();
}

// Two threads queue, and the lock goes to one of them for good.
static void run_handover(void) {
    pthread_mutex_lock(&first_lock);
    start(take_and_keep, NULL);
    start(take_and_keep, NULL);
    while (takers < 2) usleep(1000);
    usleep(50000);
    pthread_mutex_unlock(&first_lock);
    usleep(300000);
}

NOINLINE static void take_byte(void) {
    CHECK(read(there[0], &(char){0}, 1) == 1);
    NO_TAIL_CALL();
}

NOINLINE static void returns_at_once(void) {
    take_byte();
    NO_TAIL_CALL();
}
NOINLINE static void hangs(void) {
    take_byte();
    NO_TAIL_CALL();
}

static void run_hang(void) {
    CHECK(write(there[1], "", 1) == 1);
    ualarm(200000, 0);
    returns_at_once();
    hangs();
}

static void run_busy_reads(void) {
    static char buffer[1 << 20];
    int noise = open("/dev/urandom", O_RDONLY);
    for (int round = 0; round < 20; round++) {
        CHECK(syscall(SYS_nanosleep, &(struct timespec){0, 5000000}, NULL) == 0);
        CHECK(read(noise, buffer, sizeof buffer) > 0);
    }
}

// A semaphore that sleeps on the value 2, as TBB's does, and then the textbook's mutex.
static void *use_futexes(void *pointer) {
    int *words = pointer;
    for (int round = 0; round < 5; round++)
        syscall(SYS_futex, &words[0], FUTEX_WAIT, 2, &(struct timespec){0, 20000000});
    for (int round = 0; round < 5; round++) {
        syscall(SYS_futex, &words[1], FUTEX_WAIT, 2, &(struct timespec){0, 10000000});
        syscall(SYS_futex, &words[1], FUTEX_WAKE, 1);
    }
    return NULL;
}

static void run_futexes(void) {
    static int words[] = {2, 2};
    join(start(use_futexes, words));
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {{"phases", run_phases},         {"deadlock", run_deadlock}, {"crowd", run_crowd},
                  {"convoy", run_convoy},         {"stripes", run_stripes},   {"escape", run_escape},
                  {"watchdog", run_watchdog},     {"handover", run_handover}, {"hang", run_hang},
                  {"busy_reads", run_busy_reads}, {"futexes", run_futexes}};
    CHECK(argc == 2 && pipe(there) == 0 && pipe(back) == 0);
    for (size_t index = 0; index < sizeof scenes / sizeof *scenes; index++)
        if (strcmp(argv[1], scenes[index].name) == 0) scenes[index].run();
}
