// Large reads and writes spend their time in the kernel. The program has no handlers, so none may be short.
// expect: transfer=250
#include "burn.h"
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum { SIZE = 2 << 20, ROUND_US = 50000 };

static char out[SIZE], in[SIZE];
static int zero, pipe_ends[2], pair[2];

static void *drain_pipe(void *unused) {
    while (read(pipe_ends[0], in, SIZE) > 0) continue;
    return unused;
}

static void *drain_socket(void *unused) {
    for (long size; (size = recv(pair[0], in, SIZE, MSG_WAITALL));) CHECK(size == SIZE);
    return unused;
}

NOINLINE long transfer(int way) {
    long size = way == 0   ? read(zero, out, SIZE)
                : way == 1 ? syscall(SYS_readv, zero, &(struct iovec){out, SIZE}, 1)
                : way == 2 ? getrandom(out, SIZE, 0)
                : way == 3 ? write(pipe_ends[1], out, SIZE)
                           : send(pair[1], out, SIZE, 0);
    CHECK(size == SIZE);
    return size;
}

int main(void) {
    CHECK((zero = open("/dev/zero", O_RDONLY)) >= 0 && pipe(pipe_ends) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    pthread_t drains[] = {start_thread(drain_pipe, NULL), start_thread(drain_socket, NULL)};
    for (int way = 0; way < 5; way++)
        for (long long end = thread_cpu_us() + ROUND_US; thread_cpu_us() < end;) transfer(way);
    CHECK(close(pipe_ends[1]) == 0 && close(pair[1]) == 0);
    join_thread(drains[0]);
    join_thread(drains[1]);
    say("ok");
}
