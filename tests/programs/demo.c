// demo SCENARIO...: the program of the profiles in tests/released.
#include "burn.h"
#include "tickprof.h"

#include <pthread.h>
#include <string.h>

static pthread_mutex_t account_lock = PTHREAD_MUTEX_INITIALIZER, gate_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t gate_opened;
static int is_gate_open;
static int *volatile nowhere = (int *)16;

static inline __attribute__((always_inline)) void checksum(long ms) { BURN(ms); }

NOINLINE static void parse(long ms) {
    BURN(ms);
    checksum(ms / 2);
}

NOINLINE static void render(long ms) { BURN(ms); }

NOINLINE static void descend(int depth) {
    if (depth) descend(depth - 1);
    parse(12);
    NO_TAIL_CALL();
}

NOINLINE static void compute(long ms) {
    parse(ms);
    render(60);
    descend(2);
    NO_TAIL_CALL();
}

NOINLINE static void deposit(void) {
    pthread_mutex_lock(&account_lock);
    parse(10);
    usleep(5000);
    pthread_mutex_unlock(&account_lock);
    NO_TAIL_CALL();
}

NOINLINE static void *worker(void *name) {
    pthread_setname_np(pthread_self(), name);
    pthread_mutex_lock(&gate_lock);
    while (!is_gate_open) pthread_cond_wait(&gate_opened, &gate_lock);
    pthread_mutex_unlock(&gate_lock);
    for (int round = 0; round < 4; round++) {
        tickprof_region_begin("deposit");
        deposit();
        tickprof_region_end();
        render(5);
    }
    return NULL;
}

NOINLINE static void threads(void) {
    char *names[] = {"worker-1", "worker-2", "\"odd\", \xc3\xa9\t\xff</"};
    pthread_t workers[3];
    pthread_cond_init(&gate_opened, NULL);
    for (int index = 0; index < 3; index++)
        CHECK(!pthread_create(&workers[index], NULL, worker, names[index]));
    render(30);
    usleep(40000);
    pthread_mutex_lock(&gate_lock);
    is_gate_open = 1;
    pthread_cond_broadcast(&gate_opened);
    pthread_mutex_unlock(&gate_lock);
    for (int index = 0; index < 3; index++) CHECK(!pthread_join(workers[index], NULL));
}

NOINLINE static void tasks(void) {
    tickprof_mark("begin");
    for (int round = 0; round < 3; round++) {
        tickprof_region_begin("request");
        parse(16);
        tickprof_region_begin("reply");
        render(20);
        tickprof_region_end();
        tickprof_region_end();
    }
    tickprof_pause();
    render(40);
    tickprof_resume();
    parse(20);
    tickprof_mark("end");
}

NOINLINE static void children(void) {
    for (int status = 0; status < 3; status++) {
        pid_t child = fork();
        if (child == 0) render(30), _exit(status);
        CHECK(wait_for(child) == status);
    }
}

int main(int argc, char **argv) {
    for (int index = 1; index < argc; index++) {
        const char *scenario = argv[index];
        if (number(scenario)) compute(number(scenario));
        if (strcmp(scenario, "threads") == 0) threads();
        if (strcmp(scenario, "tasks") == 0) tasks();
        if (strcmp(scenario, "children") == 0) children();
        if (strcmp(scenario, "crash") == 0) *nowhere = 1;
        if (strcmp(scenario, "linger") == 0) puts("done"), fflush(stdout), pause();
    }
    return 0;
}
