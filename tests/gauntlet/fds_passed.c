// Passes descriptors over a socket under a low limit, which also bounds those in flight.
// expect: passing_work
#include "burn.h"
#include <sys/socket.h>

WORK(passing_work)

int main(void) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    set_limit(RLIMIT_NOFILE, 64);
    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control = {{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &(int){STDIN_FILENO}, sizeof(int));
    struct msghdr message = {.msg_iov = &(struct iovec){(char[1]){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    CHECK(sendmsg(ends[0], &message, 0) == 1 && in_child(passing_work) == 0 &&
          recvmsg(ends[1], &message, 0) == 1);
    int received;
    memcpy(&received, CMSG_DATA(&control.header), sizeof received);
    CHECK(received == ends[1] + 1);
    say("ok");
}
