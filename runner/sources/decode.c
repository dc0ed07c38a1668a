#include "sources/decode.h"

#include "base/memory.h"
#include "sources/decoders.h"
#include "sources/task_events.h"
#include "wire/unseen.h"

#include <math.h>
#include <string.h>

#define MAX_ADDRESS (UINT64_C(1) << 57)

static bool decode_child(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_child *sent = record;
    if (sent->child_id == EVENT_FROM_RUNNER || sent->pid > INT32_MAX) return false;
    event->child = (struct child_event){sent->child_id, sent->pid > 0 ? (int)sent->pid : 0};
    return true;
}

static bool decode_program(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_program *sent = record;
    const char *text = (const char *)(sent + 1);
    if (!sent->text_size || sent->text_size > sent->record.size - sizeof *sent ||
        sent->text_size > WIRE_MAX_COMMAND || text[sent->text_size - 1] != '\0' ||
        sent->verdict >= WIRE_VERDICT_COUNT || sent->pid < 0 || sent->cpu_ns >= DECODE_MAX_AMOUNT)
        return false;
    uint32_t path_size = (uint32_t)strlen(text) + 1;
    event->program = (struct program_event){.parent_id = sent->parent_id,
                                            .cpu_ns = sent->cpu_ns,
                                            .path = text,
                                            .arguments = text + path_size,
                                            .arguments_size = sent->text_size - path_size,
                                            .pid = sent->pid,
                                            .verdict = sent->verdict,
                                            .arguments_cut = sent->arguments_cut,
                                            .starts_pid_namespace = sent->starts_pid_namespace};
    return true;
}

static bool decode_exit(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_exit *sent = record;
    event->exit = (struct exit_event){sent->cpu_ns, sent->children_cpu_ns, (int)sent->code};
    return sent->cpu_ns < DECODE_MAX_AMOUNT && sent->children_cpu_ns < DECODE_MAX_AMOUNT && sent->code >= 0 &&
           sent->code <= 255;
}

static bool decode_reaped(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_reaped *sent = record;
    event->reaped = (struct reaped_event){sent->cpu_ns, sent->pid, sent->wait_status};
    return sent->cpu_ns < DECODE_MAX_AMOUNT && sent->pid > 0;
}

static bool decode_thread_end(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_thread_end *sent = record;
    event->cpu_ns = sent->cpu_ns;
    return sent->cpu_ns < DECODE_MAX_AMOUNT;
}

static bool decode_name(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_name *sent = record;
    event->name = sent->name;
    return memchr(sent->name, '\0', sizeof sent->name);
}

static bool decode_range(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_code *sent = record;
    event->code = (struct code_event){.start = sent->start, .end = sent->end};
    return sent->start < sent->end && sent->end <= MAX_ADDRESS;
}

static const char *path_for_runner(const char *path, int tid, struct batch *batch) {
    static const char own_proc[] = "/proc/self/", own_descriptors[] = "/dev/fd/";
    char *changed;
    if (strncmp(path, own_proc, strlen(own_proc)) == 0)
        changed = memory_format("/proc/%d/%s", tid, path + strlen(own_proc));
    else if (strncmp(path, own_descriptors, strlen(own_descriptors)) == 0)
        changed = memory_format("/proc/%d/fd/%s", tid, path + strlen(own_descriptors));
    else
        return path;
    path = batch_copy(batch, changed, strlen(changed) + 1);
    free(changed);
    return path;
}

static bool decode_code(const void *record, struct batch *batch, struct event *event) {
    const struct wire_code *sent = record;
    const char *path = (const char *)(sent + 1);
    size_t room = sent->record.size - sizeof *sent;
    if (!decode_range(sent, batch, event) || sent->kind > WIRE_CODE_DATA ||
        sent->build_id_size > WIRE_MAX_BUILD_ID ||
        !memchr(path, '\0', room < WIRE_MAX_PATH ? room : WIRE_MAX_PATH))
        return false;
    event->code = (struct code_event){.start = sent->start,
                                      .end = sent->end,
                                      .position = sent->position,
                                      .path = path,
                                      .runner_path = path_for_runner(path, event->tid, batch),
                                      .build_id = sent->build_id,
                                      .build_id_size = sent->build_id_size,
                                      .kind = sent->kind};
    return true;
}

static bool decode_gap(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_gap *sent = record;
    event->gap = (enum wire_gap_cause)sent->cause;
    return sent->cause < WIRE_GAP_COUNT;
}

static bool decode_unseen(const void *record, struct batch *batch, struct event *event) {
    struct wire_sign *sign = batch_allocate(batch, sizeof *sign);
    *sign = ((const struct wire_unseen *)record)->sign;
    event->detail = (struct event_detail){sign, sizeof *sign};
    return sign->kind < WIRE_UNSEEN_SIGN_COUNT;
}

static bool decode_runtime(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_runtime *sent = record;
    event->runtime = (struct runtime_event){sent + 1, sent->record.size - (uint32_t)sizeof *sent, sent->kind,
                                            sent->runtime};
    return sent->runtime < RUNTIME_COUNT;
}

static bool decode_skipped(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_skipped *sent = record;
    event->cpu_ns = sent->cpu_ns;
    return sent->cpu_ns < DECODE_MAX_AMOUNT;
}

static bool decode_control(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_control *sent = record;
    static const enum event_type types[WIRE_ORDER_COUNT] = {[WIRE_PAUSE] = EVENT_PAUSE,
                                                            [WIRE_RESUME] = EVENT_RESUME,
                                                            [WIRE_STOP] = EVENT_STOP,
                                                            [WIRE_SET_MARK] = EVENT_MARK};
    if (sent->order >= WIRE_ORDER_COUNT || !memchr(sent->name, '\0', sizeof sent->name)) return false;
    event->type = types[sent->order];
    if (event->type == EVENT_MARK) event->name = sent->name;
    return true;
}

static bool decode_span(const void *record, struct batch *batch, struct event *event) {
    const struct wire_span *sent = record;
    struct span_event span = {sent->key, sent->start_ns, sent->duration_ns, sent->weight, sent->value};
    event->detail = (struct event_detail){batch_copy(batch, &span, sizeof span), sizeof span};
    return span.duration_ns < DECODE_MAX_AMOUNT && span.weight > 0 && span.weight <= INT32_MAX &&
           isfinite(span.value);
}

static bool decode_jit_code(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_jit_code *sent = record;
    const struct wire_jit_line *lines = (const void *)(sent + 1);
    size_t room = sent->record.size - sizeof *sent, lines_size = sent->line_count * sizeof *lines;
    if (sent->line_count > WIRE_MAX_JIT_LINES || lines_size >= room) return false;
    const char *name = (const char *)lines + lines_size, *end = (const char *)lines + room;
    const char *name_end = memchr(name, '\0', (size_t)(end - name));
    if (!name_end) return false;
    const char *file = name_end + 1;
    event->jit_code = (struct jit_code_event){sent->start, name, file, lines, sent->size, sent->line_count};
    return memchr(file, '\0', (size_t)(end - file));
}

static const struct form {
    enum event_type type;
    size_t least_size;
    decoder *decode; // NULL where the head is all.
} forms[WIRE_TYPE_COUNT] = {
    [WIRE_SAMPLE] = {EVENT_SAMPLE, sizeof(struct wire_sample), decode_sample},
    [WIRE_CRASH] = {EVENT_CRASH, sizeof(struct wire_sample), decode_sample},
    [WIRE_FORK] = {EVENT_FORK, sizeof(struct wire_child), decode_child},
    [WIRE_CHILD] = {EVENT_CHILD, sizeof(struct wire_child), decode_child},
    [WIRE_EXEC] = {EVENT_EXEC, sizeof(struct wire_program), decode_program},
    [WIRE_EXEC_FAILED] = {EVENT_EXEC_FAILED, sizeof(struct wire_record), NULL},
    [WIRE_BEGIN] = {EVENT_BEGIN, sizeof(struct wire_program), decode_program},
    [WIRE_BEGIN_FORKED] = {EVENT_BEGIN_FORKED, sizeof(struct wire_program), decode_program},
    [WIRE_EXIT] = {EVENT_EXIT, sizeof(struct wire_exit), decode_exit},
    [WIRE_REAPED] = {EVENT_REAPED, sizeof(struct wire_reaped), decode_reaped},
    [WIRE_THREAD_BEGIN] = {EVENT_THREAD_BEGIN, sizeof(struct wire_record), NULL},
    [WIRE_THREAD_END] = {EVENT_THREAD_END, sizeof(struct wire_thread_end), decode_thread_end},
    [WIRE_THREAD_NAME] = {EVENT_THREAD_NAME, sizeof(struct wire_name), decode_name},
    [WIRE_INHERITED_NAME] = {EVENT_INHERITED_NAME, sizeof(struct wire_name), decode_name},
    [WIRE_TITLE] = {EVENT_TITLE, sizeof(struct wire_name), decode_name},
    [WIRE_CODE_ADD] = {EVENT_CODE_ADD, sizeof(struct wire_code), decode_code},
    [WIRE_CODE_REMOVE] = {EVENT_CODE_REMOVE, sizeof(struct wire_code), decode_range},
    [WIRE_GAP] = {EVENT_GAP, sizeof(struct wire_gap), decode_gap},
    [WIRE_RUNTIME] = {EVENT_RUNTIME, sizeof(struct wire_runtime), decode_runtime},
    [WIRE_SKIPPED] = {EVENT_SKIPPED, sizeof(struct wire_skipped), decode_skipped},
    [WIRE_CONTROL] = {.least_size = sizeof(struct wire_control), decode_control}, // Its order gives the type.
    [WIRE_SPAN] = {EVENT_SPAN, sizeof(struct wire_span), decode_span},
    [WIRE_JIT_CODE] = {EVENT_JIT_CODE, sizeof(struct wire_jit_code), decode_jit_code},
    [WIRE_WAIT] = {EVENT_WAIT_SUM, sizeof(struct wire_wait), decode_wait_sum},
    [WIRE_WAIT_STATE] = {EVENT_WAIT_STATE, offsetof(struct wire_wait_state, slot.sums), decode_wait_state},
    [WIRE_LOCK_NAME] = {EVENT_LOCK_NAME, sizeof(struct wire_lock_name), decode_lock_name},
    [WIRE_HEAP_UNSEEN] = {EVENT_HEAP_UNSEEN, sizeof(struct wire_unseen), decode_unseen},
};

bool decode_record(const struct wire_record *record, size_t size, struct batch *batch, struct event *event) {
    if (size < sizeof *record || record->size != size || record->checksum != wire_checksum(record) ||
        record->type >= WIRE_TYPE_COUNT || record->process_id == EVENT_FROM_RUNNER || record->tid < 0)
        return false;
    const struct form *form = &forms[record->type];
    if (!form->least_size || size < form->least_size) return false;
    *event = (struct event){.type = form->type,
                            .tid = record->tid,
                            .time_ns = record->time_ns,
                            .process_id = record->process_id,
                            .descriptor = -1};
    return !form->decode || form->decode(record, batch, event);
}
