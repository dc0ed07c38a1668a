#include "sources/preload/inbox.h"

#include "base/memory.h"
#include "os/listener.h"

#include <inttypes.h>
#include <string.h>

struct inbox {
    struct listener *listener;
    struct batch *early; // Files that are ahead of the round: their process may not have begun yet.

    // Of the round at hand.
    struct batch *batch;
    uint64_t now_ns;
    size_t room;
};

static void add_file(struct inbox *inbox, struct batch *batch, const struct event *event, int descriptor) {
    batch_add_copy(batch, event)->descriptor = descriptor;
    batch->pinned_files++;
    inbox->room--;
}

static void take_file(void *context, struct call *call) {
    struct inbox *inbox = context;
    const struct wire_file *sent = call->message;
    const char *path = (const char *)(sent + 1);
    if (!inbox->room || call->descriptor < 0 || call->size <= sizeof *sent ||
        sent->process_id == EVENT_FROM_RUNNER || !memchr(path, '\0', call->size - sizeof *sent))
        return;
    struct event event = {.type = EVENT_FILE,
                          .time_ns = sent->time_ns,
                          .process_id = sent->process_id,
                          .file = {path, call->peer.pid}};
    add_file(inbox, event.time_ns > inbox->now_ns ? inbox->early : inbox->batch, &event, call->descriptor);
    call->descriptor = -1;
}

struct inbox *inbox_create(const struct wire_ticket *ticket) {
    struct inbox *inbox = memory_zeroed(1, sizeof *inbox);
    char *name = memory_format(WIRE_INBOX_PREFIX "%016" PRIx64, ticket->run_id);
    inbox->listener = listener_create(
        &(struct listener_options){name, false, WIRE_INBOX_BACKLOG, ticket->secret, take_file, inbox});
    inbox->early = memory_zeroed(1, sizeof *inbox->early);
    free(name);
    return inbox;
}

void inbox_free(struct inbox *inbox) {
    if (!inbox) return;
    listener_free(inbox->listener);
    batch_free(inbox->early);
    free(inbox);
}

void inbox_drain(struct inbox *inbox, const struct drain_limits *limits, struct batch *batch) {
    inbox->batch = batch;
    inbox->now_ns = limits->now_ns;
    inbox->room = limits->max_pinned_files - batch->pinned_files;
    VECTOR_EACH (event, &inbox->early->events)
        if (inbox->room) add_file(inbox, batch, event, event_take_descriptor(event));
    batch_clear(inbox->early);
    for (int calls = 0; calls < 2 * WIRE_INBOX_BACKLOG && listener_serve(inbox->listener);) calls++;
}
