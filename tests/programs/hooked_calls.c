// hooked_calls MS CALL...: for each CALL, the function use_CALL makes that call again and again for so long.
// tickprof hooks them all.
#include "burn.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sigset_t all;
static char stack[256 * 1024];

NOINLINE static void work(void) { SPIN(200000); }

static void handle(int signal) {
    (void)signal;
    work();
    NO_TAIL_CALL();
}

static void *do_nothing(void *argument) { return argument; }

static void start_and_join(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, do_nothing, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void map_code(void) {
    enum { SIZE = 4 << 20 };
    void *code = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    CHECK(code != MAP_FAILED && munmap(code, SIZE) == 0);
}

static void raise_with(int signal, int flags) {
    CHECK(sigaction(signal, &(struct sigaction){.sa_handler = handle, .sa_flags = flags}, NULL) == 0);
    CHECK(raise(signal) == 0);
}

// The name, the calls between two looks at the clock, and the call.
// clang-format off
#define CALLS(X)                                                                                             \
    X(sigprocmask, 500, sigprocmask(SIG_UNBLOCK, &all, NULL))                                                \
    X(signal, 500, signal(SIGUSR2, handle))                                                                  \
    X(waitid, 500, waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG))                                     \
    X(waitpid, 500, waitpid(-1, NULL, WNOHANG))                                                              \
    X(syscall, 500, syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &all, NULL, 8))                                 \
    X(mutex, 5000, (pthread_mutex_lock(&mutex), pthread_mutex_unlock(&mutex)))                               \
    X(execvp, 10, execvp("no-such-program", (char *[]){"none", NULL}))                                       \
    X(system, 1, CHECK(system("") == 0))                                                                     \
    X(mmap, 1, map_code())                                                                                   \
    X(handler, 1, raise_with(SIGUSR1, 0))                                                                    \
    X(handler_on_stack, 1, raise_with(SIGUSR1, SA_ONSTACK))                                                  \
    X(sigprof, 1, raise_with(SIGPROF, 0))                                                                    \
    X(crash, 1, sigaction(SIGUSR2, (struct sigaction *)8, NULL))
// clang-format on

#define DEFINE(name, count, call)                                                                            \
    NOINLINE static void use_##name(long ms) {                                                               \
        FOR_CPU_MS(ms) for (int round = 0; round < (count); round++) call;                                   \
    }
CALLS(DEFINE)

int main(int argc, char **argv) {
    CHECK(argc >= 3 && sigfillset(&all) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    start_and_join(); // Locks are cheaper until a process has had a second thread.
    for (int index = 2; index < argc; index++) {
#define RUN(name, count, call)                                                                               \
    if (strcmp(argv[index], #name) == 0) use_##name(number(argv[1]));
        CALLS(RUN)
    }
}
