#include "os/files/proxy_protocol.h"

#include <string.h>
#include <sys/socket.h>

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(sizeof(int))];
};

bool proxy_give_turn(int socket, int descriptor) {
    union control control = {.space = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = descriptor >= 0 ? &control : NULL,
                             .msg_controllen = descriptor >= 0 ? sizeof control : 0};
    return sendmsg(socket, &message, MSG_NOSIGNAL) == 1;
}

bool proxy_take_turn(int socket, int *descriptor) {
    union control control = {.space = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    bool received = recvmsg(socket, &message, MSG_CMSG_CLOEXEC) == 1;
    *descriptor = -1;
    if (received && control.header.cmsg_type == SCM_RIGHTS)
        memcpy(descriptor, CMSG_DATA(&control.header), sizeof *descriptor);
    return received;
}
