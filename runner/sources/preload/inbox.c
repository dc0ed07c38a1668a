#include "sources/preload/inbox.h"

#include "base/memory.h"
#include "os/listener.h"

#include <inttypes.h>
#include <string.h>

struct inbox {
    struct listener *listener;
    struct batch *batch; // The one at hand.
    struct batch *early; // Files that are ahead of it: their process may not have begun yet.
    size_t room;
};

static void append(struct batch *batch, const struct event_file *file, const char *path, int descriptor) {
    struct event_file *copy = (struct event_file *)batch_reserve(batch, file->record.size);
    *copy = *file;
    memcpy(copy + 1, path, file->record.size - sizeof *file);
    batch_keep(batch);
    batch->entries.items[batch->entries.count - 1].descriptor = descriptor;
}

static void take_file(void *context, struct call *call) {
    struct inbox *inbox = context;
    const struct wire_file *sent = call->message;
    const char *path = (const char *)(sent + 1);
    if (!inbox->room || call->descriptor < 0 || call->size <= sizeof *sent ||
        sent->process_id == EVENT_FROM_RUNNER || !memchr(path, '\0', call->size - sizeof *sent))
        return;
    struct event_file file = {.record = {.size = (uint32_t)(sizeof file + strlen(path) + 1),
                                         .type = EVENT_FILE,
                                         .time_ns = sent->time_ns,
                                         .process_id = sent->process_id},
                              .outer_pid = call->peer.pid};
    append(sent->time_ns > inbox->batch->complete_until_ns ? inbox->early : inbox->batch, &file, path,
           call->descriptor);
    call->descriptor = -1;
    inbox->room--;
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

size_t inbox_drain(struct inbox *inbox, struct batch *batch, size_t most) {
    size_t count_before = batch->entries.count;
    inbox->batch = batch;
    inbox->room = most;
    VECTOR_EACH (entry, &inbox->early->entries) {
        if (!inbox->room) break;
        const struct event_file *file = (const struct event_file *)batch_record(inbox->early, entry);
        append(batch, file, (const char *)(file + 1), entry->descriptor);
        entry->descriptor = -1;
        inbox->room--;
    }
    batch_clear(inbox->early);
    for (int calls = 0; calls < 2 * WIRE_INBOX_BACKLOG && listener_serve(inbox->listener);) calls++;
    return batch->entries.count - count_before;
}
