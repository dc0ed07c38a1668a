#include "sources/batch.h"

#include "base/memory.h"
#include "sources/task_events.h"
#include "sources/wait_events.h"

#include <string.h>

static void decode_sample(struct batch *batch, const struct wire_sample *raw, struct sample_event *sample) {
    struct event_sample parts;
    event_read_sample(raw, &parts);
    struct stack_window *windows = batch_allocate(batch, parts.window_count * sizeof *windows);
    for (size_t index = 0; index < parts.window_count; index++)
        windows[index] = (struct stack_window){parts.windows[index].address, parts.windows[index].size,
                                               parts.windows[index].bytes};
    bool has_frames = parts.runtime_frames.address < RUNTIME_COUNT;
    *sample =
        (struct sample_event){.value = raw->value,
                              .metric = (uint8_t)raw->metric,
                              .registers = parts.registers,
                              .windows = windows,
                              .window_count = (uint8_t)parts.window_count,
                              .runtime_frames = has_frames ? parts.runtime_frames.bytes : NULL,
                              .runtime_frames_size = has_frames ? (uint32_t)parts.runtime_frames.size : 0,
                              .runtime = has_frames ? (uint8_t)parts.runtime_frames.address : 0,
                              .tasks = parts.task_count ? parts.tasks : NULL,
                              .task_count = (uint8_t)parts.task_count,
                              .detail = parts.wait,
                              .detail_size = parts.wait ? sizeof *parts.wait : 0,
                              .fault = parts.fault};
}

static void decode(struct batch *batch, const struct wire_record *record, struct event *event) {
    static const enum event_type types[] = {[WIRE_SAMPLE] = EVENT_SAMPLE,
                                            [WIRE_CRASH] = EVENT_CRASH,
                                            [WIRE_FORK] = EVENT_FORK,
                                            [WIRE_CHILD] = EVENT_CHILD,
                                            [WIRE_EXEC] = EVENT_EXEC,
                                            [WIRE_EXEC_FAILED] = EVENT_EXEC_FAILED,
                                            [WIRE_BEGIN] = EVENT_BEGIN,
                                            [WIRE_BEGIN_FORKED] = EVENT_BEGIN_FORKED,
                                            [WIRE_EXIT] = EVENT_EXIT,
                                            [WIRE_REAPED] = EVENT_REAPED,
                                            [WIRE_THREAD_BEGIN] = EVENT_THREAD_BEGIN,
                                            [WIRE_THREAD_END] = EVENT_THREAD_END,
                                            [WIRE_THREAD_NAME] = EVENT_THREAD_NAME,
                                            [WIRE_CODE_ADD] = EVENT_CODE_ADD,
                                            [WIRE_CODE_REMOVE] = EVENT_CODE_REMOVE,
                                            [WIRE_GAP] = EVENT_GAP,
                                            [WIRE_RUNTIME] = EVENT_RUNTIME,
                                            [WIRE_SKIPPED] = EVENT_SKIPPED,
                                            [WIRE_CONTROL] = EVENT_PAUSE,
                                            [WIRE_SPAN] = EVENT_SPAN,
                                            [WIRE_JIT_CODE] = EVENT_JIT_CODE,
                                            [WIRE_WAIT] = EVENT_WAIT_SUM,
                                            [WIRE_WAIT_STATE] = EVENT_WAIT_STATE,
                                            [WIRE_LOCK_NAME] = EVENT_LOCK_NAME};
    const void *raw = record;
    event->type = record->type < COUNT_OF(types) ? types[record->type] : (enum event_type)record->type;
    switch (event->type) {
    case EVENT_SAMPLE:
    case EVENT_CRASH: decode_sample(batch, raw, &event->sample); break;
    case EVENT_SKIPPED:
    case EVENT_THREAD_END:
    case EVENT_RUN_QUEUE: event->cpu_ns = ((const struct wire_skipped *)raw)->cpu_ns; break;
    case EVENT_GAP: event->gap = (enum wire_gap_cause)((const struct wire_gap *)raw)->cause; break;
    case EVENT_FORK:
    case EVENT_CHILD: {
        const struct wire_child *child = raw;
        event->child = (struct child_event){child->child_id, child->pid > 0 ? (int)child->pid : 0};
        break;
    }
    case EVENT_EXEC:
    case EVENT_BEGIN:
    case EVENT_BEGIN_FORKED: {
        const struct wire_program *p = raw;
        const char *path = (const char *)(p + 1);
        uint32_t size = (uint32_t)strlen(path) + 1;
        event->program = (struct program_event){p->parent_id, p->cpu_ns,           path,
                                                path + size,  p->text_size - size, p->pid,
                                                p->verdict,   p->arguments_cut,    p->starts_pid_namespace};
        break;
    }
    case EVENT_EXIT: {
        const struct wire_exit *e = raw;
        event->exit = (struct exit_event){e->cpu_ns, e->children_cpu_ns, (int)e->code};
        break;
    }
    case EVENT_REAPED: {
        const struct wire_reaped *r = raw;
        event->reaped = (struct reaped_event){r->cpu_ns, r->pid, r->wait_status};
        break;
    }
    case EVENT_LAST_CLOCKS: {
        const struct event_last_clocks *c = raw;
        event->last_clocks = (struct last_clocks_event){c->cpu_ns, c->children_cpu_ns, c->has_ended};
        break;
    }
    case EVENT_THREAD_NAME: event->name = ((const struct wire_thread_name *)raw)->name; break;
    case EVENT_CODE_REMOVE:
    case EVENT_CODE_ADD: {
        const struct wire_code *c = raw;
        event->code = (struct code_event){.start = c->start, .end = c->end};
        if (event->type == EVENT_CODE_REMOVE) break;
        char *path = event_code_path(c);
        event->code =
            (struct code_event){c->start,
                                c->end,
                                c->position,
                                (const char *)(c + 1),
                                memcpy(batch_allocate(batch, strlen(path) + 1), path, strlen(path) + 1),
                                c->build_id,
                                c->build_id_size,
                                c->kind};
        free(path);
        break;
    }
    case EVENT_FILE: {
        const struct event_file *f = raw;
        event->file = (struct file_event){(const char *)(f + 1), (int)f->outer_pid};
        break;
    }
    case EVENT_JIT_CODE: {
        const struct wire_jit_code *j = raw;
        struct event_jit_code parts = {0};
        event_read_jit_code(j, &parts);
        event->jit_code =
            (struct jit_code_event){j->start, parts.name, parts.file, parts.lines, j->size, j->line_count};
        break;
    }
    case EVENT_RUNTIME: {
        const struct wire_runtime *r = raw;
        event->runtime =
            (struct runtime_event){r + 1, record->size - (uint32_t)sizeof *r, r->kind, r->runtime};
        break;
    }
    case EVENT_PAUSE: {
        const struct wire_control *c = raw;
        event->type = (enum event_type)(EVENT_PAUSE + c->order);
        event->name = c->name;
        break;
    }
    case EVENT_WAIT_STATE: {
        const struct wire_wait_state *s = raw;
        size_t count = event_count_sums(s);
        event->detail.size = sizeof(struct wait_state_event) + count * sizeof *s->slot.sums;
        struct wait_state_event *state = batch_allocate(batch, event->detail.size);
        state->head = s->slot.head;
        state->sum_count = count;
        memcpy(state->sums, s->slot.sums, count * sizeof *s->slot.sums);
        event->detail.bytes = state;
        break;
    }
    default: event->detail.bytes = record + 1, event->detail.size = record->size - sizeof *record;
    }
}

void batch_decode(struct batch *batch) {
    batch->events.count = 0;
    VECTOR_EACH (entry, &batch->entries) {
        const struct wire_record *record = batch_record(batch, entry);
        struct event event = {.tid = record->tid,
                              .time_ns = record->time_ns,
                              .process_id = record->process_id,
                              .descriptor = entry->descriptor};
        decode(batch, record, &event);
        VECTOR_PUSH(&batch->events, event);
    }
}
