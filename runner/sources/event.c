#include "sources/event.h"

#include "base/memory.h"

#include <string.h>

// Without `room` it only measures.
struct mover {
    char *room;
    size_t used;
};

static const void *move_bytes(struct mover *mover, const void *bytes, size_t size) {
    if (!bytes) return NULL;
    const void *moved = mover->room ? memcpy(mover->room + mover->used, bytes, size) : bytes;
    mover->used += wire_padded(size);
    return moved;
}

static void move_string(struct mover *mover, const char **text) {
    if (*text) *text = move_bytes(mover, *text, strlen(*text) + 1);
}

static void move_sample(struct mover *mover, struct sample_event *sample) {
    sample->registers = move_bytes(mover, sample->registers, WIRE_REGISTER_COUNT * sizeof(uint64_t));
    sample->call_chain = move_bytes(mover, sample->call_chain, sample->call_chain_count * sizeof(uint64_t));
    sample->runtime_frames = move_bytes(mover, sample->runtime_frames, sample->runtime_frames_size);
    sample->tasks = move_bytes(mover, sample->tasks, sample->task_count * sizeof(uint64_t));
    sample->detail = move_bytes(mover, sample->detail, sample->detail_size);
    sample->fault = move_bytes(mover, sample->fault, sizeof *sample->fault);
    sample->tags = move_bytes(mover, sample->tags, sizeof *sample->tags);
    if (!sample->windows) return;
    sample->windows = move_bytes(mover, sample->windows, sample->window_count * sizeof *sample->windows);
    for (size_t index = 0; index < sample->window_count; index++) {
        const uint8_t *bytes = move_bytes(mover, sample->windows[index].bytes, sample->windows[index].size);
        if (mover->room) ((struct stack_window *)sample->windows)[index].bytes = bytes;
    }
}

static void move_payload(struct mover *mover, struct event *event) {
    switch (event->type) {
    case EVENT_SAMPLE:
    case EVENT_COUNTER_SAMPLE:
    case EVENT_CRASH: move_sample(mover, &event->sample); break;
    case EVENT_EXEC:
    case EVENT_BEGIN:
    case EVENT_BEGIN_FORKED:
        move_string(mover, &event->program.path);
        event->program.arguments = move_bytes(mover, event->program.arguments, event->program.arguments_size);
        break;
    case EVENT_THREAD_NAME:
    case EVENT_INHERITED_NAME:
    case EVENT_TITLE:
    case EVENT_REFUSED:
    case EVENT_MARK: move_string(mover, &event->name); break;
    case EVENT_CODE_ADD:
        move_string(mover, &event->code.path);
        move_string(mover, &event->code.runner_path);
        event->code.build_id = move_bytes(mover, event->code.build_id, event->code.build_id_size);
        break;
    case EVENT_FILE: move_string(mover, &event->file.path); break;
    case EVENT_JIT_CODE:
        move_string(mover, &event->jit_code.name);
        move_string(mover, &event->jit_code.file);
        event->jit_code.lines = move_bytes(mover, event->jit_code.lines,
                                           event->jit_code.line_count * sizeof *event->jit_code.lines);
        break;
    case EVENT_RUNTIME:
        event->runtime.payload = move_bytes(mover, event->runtime.payload, event->runtime.size);
        break;
    default:
        if (event->type >= EVENT_FIRST_OF_FEATURES)
            event->detail.bytes = move_bytes(mover, event->detail.bytes, event->detail.size);
    }
}

size_t event_payload_size(const struct event *event) {
    struct event scratch = *event;
    struct mover mover = {0};
    move_payload(&mover, &scratch);
    return mover.used;
}

void event_move_payload(struct event *event, void *room) { move_payload(&(struct mover){room, 0}, event); }

struct event *event_copy(const struct event *event) {
    struct event *copy = memory_resize(NULL, sizeof *copy + event_payload_size(event), 1);
    *copy = *event;
    copy->descriptor = -1;
    event_move_payload(copy, copy + 1);
    return copy;
}
