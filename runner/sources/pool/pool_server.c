#include "sources/pool/pool_server.h"

#include "base/memory.h"

#include <inttypes.h>

int pool_server_descriptor_for(void *pools, uid_t user) {
    struct error ignored;
    const struct shared_pool *pool = pools_get(pools, user, &ignored);
    return pool ? shared_pool_descriptor(pool) : -1;
}

// A caller that has given up waiting must not be left traced.
static void answer_exec_call(struct tracer *tracer, const struct call *call) {
    struct wire_exec_call sent = *(const struct wire_exec_call *)call->message;
    char is_traced = (char)(tracer && tracer_on_exec_call(tracer, call->peer.pid, &sent));
    if (send(call->connection, &is_traced, sizeof is_traced, MSG_NOSIGNAL) > 0 || !is_traced) return;
    sent.step = WIRE_AFTER_FAILURE;
    tracer_on_exec_call(tracer, call->peer.pid, &sent);
}

static void answer(void *context, struct call *call) {
    const struct pool_server *server = context;
    if (call->size == sizeof(struct wire_exec_call)) {
        answer_exec_call(server->tracer, call);
        return;
    }
    int descriptor = pool_server_descriptor_for(server->pools, call->peer.uid);
    if (descriptor >= 0) listener_send_descriptor(call->connection, descriptor);
}

char *pool_server_path(const struct wire_ticket *ticket) {
    return memory_format(WIRE_SOCKET_PREFIX "%016" PRIx64, ticket->run_id);
}

void pool_server_start(struct pool_server *server, const struct wire_ticket *ticket, bool has_file) {
    char *path = pool_server_path(ticket);
    server->listener = listener_create(
        &(struct listener_options){path, has_file, SOMAXCONN, ticket->secret, answer, server});
    free(path);
}
