// Hands a pool to a process that cannot open it through /proc: another user's, or one in a chroot or
// namespace. A caller gets the pool of its own user alone.
#ifndef TICKPROF_SOURCES_PRELOAD_POOL_SERVER_H
#define TICKPROF_SOURCES_PRELOAD_POOL_SERVER_H

#include "os/listener.h"
#include "sources/preload/pools.h"

// The socket's file. Free the string.
char *pool_server_path(const struct wire_ticket *ticket);

// Serve it on the pools' main thread. Where sockets are forbidden, such processes count as lost.
struct listener *pool_server_create(struct pools *pools, const struct wire_ticket *ticket);

#endif
