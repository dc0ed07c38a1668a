#include "sources/preload/pool_server.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

static void send_pool(void *pools, struct call *call) {
    struct error ignored;
    const struct shared_pool *pool = pools_get(pools, call->peer.uid, &ignored);
    int descriptor = pool ? shared_pool_descriptor(pool) : -1;
    if (descriptor < 0) return;

    union {
        struct cmsghdr header;
        char space[CMSG_SPACE(sizeof(int))];
    } control = {.space = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    sendmsg(call->connection, &message, MSG_NOSIGNAL);
}

char *pool_server_path(const struct wire_ticket *ticket) {
    return memory_format(WIRE_SOCKET_PREFIX "%016" PRIx64, ticket->run_id);
}

struct listener *pool_server_create(struct pools *pools, const struct wire_ticket *ticket) {
    char *path = pool_server_path(ticket);
    struct listener *server =
        listener_create(&(struct listener_options){path, true, SOMAXCONN, ticket->secret, send_pool, pools});
    free(path);
    return server;
}
