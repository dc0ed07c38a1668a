// Hands a pool to a process that cannot open it through /proc: another user's, or one in a chroot or
// namespace. A caller gets the pool of its own user alone. It also takes each wire_exec_call to the tracer.
#ifndef TICKPROF_SOURCES_POOL_POOL_SERVER_H
#define TICKPROF_SOURCES_POOL_POOL_SERVER_H

#include "os/listener.h"
#include "sources/pool/pools.h"
#include "sources/ptrace/tracer.h"

struct pool_server {
    struct pools *pools;
    struct tracer *tracer; // Or NULL.
    struct listener *listener;
};

// The socket's file. Free the string.
char *pool_server_path(const struct wire_ticket *ticket);

// Makes the listener, which is to be served on the pools' main thread. Where sockets are forbidden, such
// processes count as lost. The server must stay at its address.
void pool_server_start(struct pool_server *server, const struct wire_ticket *ticket, bool has_file);

// Of that user's pool; or -1.
int pool_server_descriptor_for(void *pools, uid_t user);

#endif
