#include "sources/pool/inbox.h"

#include "base/memory.h"
#include "os/listener.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

enum { MAX_CALLS = 2 * WIRE_INBOX_BACKLOG }; // In one go.

struct inbox {
    pthread_mutex_t lock; // Guards the next three.
    struct listener *listener;
    struct batch *taken; // Files that wait for a round.
    size_t most_taken;   // What the last round left of its limit.

    struct batch *early; // Files that were ahead of the last round: their process may not have begun yet.
};

static void add_file(struct batch *batch, const struct event *event, int descriptor) {
    batch_add_copy(batch, event)->descriptor = descriptor;
    batch->pinned_files++;
}

static void take_file(void *context, struct call *call) {
    struct inbox *inbox = context;
    const struct wire_file *sent = call->message;
    const char *path = (const char *)(sent + 1);
    if (inbox->taken->pinned_files >= inbox->most_taken || call->descriptor < 0 ||
        call->size <= sizeof *sent || sent->process_id == EVENT_FROM_RUNNER ||
        !memchr(path, '\0', call->size - sizeof *sent))
        return;
    struct event event = {.type = EVENT_FILE,
                          .time_ns = sent->time_ns,
                          .process_id = sent->process_id,
                          .file = {path, call->peer.pid}};
    add_file(inbox->taken, &event, call->descriptor);
    call->descriptor = -1;
}

struct inbox *inbox_create(const struct wire_ticket *ticket) {
    struct inbox *inbox = memory_zeroed(1, sizeof *inbox);
    pthread_mutex_init(&inbox->lock, NULL);
    char *name = memory_format(WIRE_INBOX_PREFIX "%016" PRIx64, ticket->run_id);
    inbox->listener = listener_create(
        &(struct listener_options){name, false, WIRE_INBOX_BACKLOG, ticket->secret, take_file, inbox});
    inbox->taken = memory_zeroed(1, sizeof *inbox->taken);
    inbox->most_taken = WIRE_INBOX_BACKLOG;
    inbox->early = memory_zeroed(1, sizeof *inbox->early);
    free(name);
    return inbox;
}

void inbox_free(struct inbox *inbox) {
    if (!inbox) return;
    listener_free(inbox->listener);
    batch_free(inbox->taken);
    batch_free(inbox->early);
    free(inbox);
}

void inbox_serve(struct inbox *inbox) {
    pthread_mutex_lock(&inbox->lock);
    for (int calls = 0; calls < MAX_CALLS && listener_serve(inbox->listener);) calls++;
    pthread_mutex_unlock(&inbox->lock);
}

static size_t room_in(const struct inbox *inbox, const struct drain_limits *limits,
                      const struct batch *batch) {
    return limits->max_pinned_files - batch->pinned_files - inbox->early->pinned_files;
}

static void pass_on_taken(struct inbox *inbox, const struct drain_limits *limits, struct batch *batch) {
    VECTOR_EACH (event, &inbox->taken->events)
        if (room_in(inbox, limits, batch))
            add_file(event->time_ns > limits->now_ns ? inbox->early : batch, event,
                     event_take_descriptor(event));
    batch_clear(inbox->taken);
    inbox->most_taken = room_in(inbox, limits, batch);
}

void inbox_drain(struct inbox *inbox, const struct drain_limits *limits, struct batch *batch) {
    VECTOR_EACH (event, &inbox->early->events)
        if (batch->pinned_files < limits->max_pinned_files)
            add_file(batch, event, event_take_descriptor(event));
    batch_clear(inbox->early);

    pthread_mutex_lock(&inbox->lock);
    pass_on_taken(inbox, limits, batch);
    for (int calls = 0; calls < MAX_CALLS && listener_serve(inbox->listener); calls++)
        pass_on_taken(inbox, limits, batch);
    pthread_mutex_unlock(&inbox->lock);
}
