// Several threads use popen at once.
// expect: piped_work
#include "burn.h"

WORK(piped_work)

#ifdef __GLIBC__
#define IN_TURN(call) (call)
#else
// In musl 1.2.3 a popen can fail while another thread is in pclose.
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
#define IN_TURN(call)                                                                                        \
    ({                                                                                                       \
        pthread_mutex_lock(&turn);                                                                           \
        __auto_type result_ = (call);                                                                        \
        pthread_mutex_unlock(&turn);                                                                         \
        result_;                                                                                             \
    })
#endif

static void *converse(void *command) {
    char line[16];
    FILE *stream = IN_TURN(popen(command, "r"));
    CHECK(stream && fgets(line, sizeof line, stream) && strcmp(line, "ok\n") == 0 &&
          IN_TURN(pclose(stream)) == 0);
    return NULL;
}

static void *chatter(void *command) {
    for (int round = 0; round < 8; round++) converse(command);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc > 1) {
        piped_work(argv);
        say("ok");
        return 0;
    }
    pthread_t threads[3];
    for (int index = 0; index < 3; index++) threads[index] = start_thread(chatter, "echo ok$LD_PRELOAD");
    converse("./spawn_popen_threads again");
    for (int index = 0; index < 3; index++) join_thread(threads[index]);
    CHECK(!getenv("LD_PRELOAD"));
    say("ok");
}
