#include "os/files/proxy_protocol.h"

#include "common/bare/passing.h"

bool proxy_give_turn(int socket, int descriptor) {
    union passing control = {0};
    passing_set(&control, descriptor);
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = descriptor >= 0 ? &control : NULL,
                             .msg_controllen = descriptor >= 0 ? PASSING_SIZE : 0};
    return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
}

bool proxy_take_turn(int socket, int *descriptor) {
    union passing control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = PASSING_SIZE};
    bool received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC) == 1;
    *descriptor = passing_get(&control);
    return received;
}
