// Has io_uring's kernel workers read 4 MB blocks for 500 ms of CPU time. None may come back short.
#include "burn.h"

#include <fcntl.h>
#include <liburing.h>

enum { BLOCK = 4 << 20 };

int main(void) {
    static char block[BLOCK];
    struct io_uring ring;
    if (io_uring_queue_init(4, &ring, 0) != 0) return puts("no io_uring") < 0;
    int source = open("/dev/urandom", O_RDONLY);
    while (clock_us(CLOCK_PROCESS_CPUTIME_ID) < 500000) {
        struct io_uring_sqe *request = io_uring_get_sqe(&ring);
        struct io_uring_cqe *answer;
        io_uring_prep_read(request, source, block, BLOCK, 0);
        request->flags |= IOSQE_ASYNC;
        CHECK(io_uring_submit_and_wait(&ring, 1) == 1 && io_uring_peek_cqe(&ring, &answer) == 0);
        CHECK(answer->res == BLOCK);
        io_uring_cqe_seen(&ring, answer);
    }
    puts("ok");
}
