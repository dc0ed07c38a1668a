#include "sources/raw_event.h"

#include "base/memory.h"

#include <math.h>
#include <string.h>

// Over a year: no clock shows more, and sums of such times cannot overflow.
#define MAX_CPU_NS (UINT64_C(1) << 55)
#define MAX_ADDRESS (UINT64_C(1) << 57)

static bool sum_is_valid(const struct wire_wait_sum *sum) {
    return wire_call_of(sum->call_site) < WIRE_CALL_COUNT && sum->elapsed_ns < MAX_CPU_NS &&
           sum->off_cpu_ns <= sum->elapsed_ns && sum->longest_ns <= sum->elapsed_ns;
}

bool event_read_sample(const struct wire_sample *sample, struct event_sample *parts) {
    parts->registers = NULL;
    parts->wait = NULL;
    parts->fault = NULL;
    parts->window_count = parts->task_count = 0;
    parts->runtime_frames = (struct event_window){0};
    size_t offset = sizeof *sample, size = sample->record.size;
    for (uint32_t index = 0; index < sample->section_count; index++) {
        if (offset + sizeof(struct wire_section) > size) return false;
        const struct wire_section *section = (const void *)((const char *)sample + offset);
        offset += sizeof *section;
        if (section->size > size - offset) return false;
        offset += wire_padded(section->size);

        const void *contents = section + 1;
        if (section->type == WIRE_SECTION_REGISTERS &&
            section->size == WIRE_REGISTER_COUNT * sizeof(uint64_t))
            parts->registers = contents;
        else if (section->type == WIRE_SECTION_RUNTIME)
            parts->runtime_frames = (struct event_window){section->address, section->size, contents};
        else if (section->type == WIRE_SECTION_TASKS &&
                 section->size <= WIRE_MAX_OPEN_TASKS * sizeof(uint64_t))
            parts->tasks = contents, parts->task_count = section->size / sizeof(uint64_t);
        else if (section->type == WIRE_SECTION_FAULT && section->size == sizeof *parts->fault)
            parts->fault = contents;
        else if (section->type == WIRE_SECTION_DETAIL && section->size == sizeof *parts->wait &&
                 sum_is_valid(contents))
            parts->wait = contents;
        else if (section->type == WIRE_SECTION_STACK && parts->window_count < WIRE_MAX_WINDOWS &&
                 section->address <= UINT64_MAX - section->size)
            parts->windows[parts->window_count++] =
                (struct event_window){section->address, section->size, contents};
        else
            return false;
    }
    return parts->registers != NULL;
}

static bool sample_is_valid(const void *record) {
    const struct wire_sample *sample = record;
    struct event_sample parts;
    if (sample->metric >= WIRE_METRIC_COUNT || (uint64_t)sample->value >= MAX_CPU_NS ||
        !event_read_sample(sample, &parts))
        return false;
    if (sample->record.type == WIRE_CRASH)
        return parts.fault && parts.fault->signal > 0 && parts.fault->signal <= 64;
    return (sample->metric == WIRE_METRIC_wait) == (parts.wait != NULL);
}

static bool child_is_valid(const void *record) {
    const struct wire_child *child = record;
    return child->child_id != EVENT_FROM_RUNNER && child->pid <= INT32_MAX;
}

static bool program_is_valid(const void *record) {
    const struct wire_program *program = record;
    return program->text_size > 0 && program->text_size <= program->record.size - sizeof *program &&
           program->text_size <= WIRE_MAX_COMMAND &&
           ((const char *)(program + 1))[program->text_size - 1] == '\0' &&
           program->verdict < WIRE_VERDICT_COUNT && program->pid >= 0 && program->cpu_ns < MAX_CPU_NS;
}

static bool exit_is_valid(const void *record) {
    const struct wire_exit *ending = record;
    return ending->cpu_ns < MAX_CPU_NS && ending->children_cpu_ns < MAX_CPU_NS && ending->code >= 0 &&
           ending->code <= 255;
}

static bool reaped_is_valid(const void *record) {
    const struct wire_reaped *reaped = record;
    return reaped->cpu_ns < MAX_CPU_NS && reaped->pid > 0;
}

static bool thread_end_is_valid(const void *record) {
    return ((const struct wire_thread_end *)record)->cpu_ns < MAX_CPU_NS;
}

static bool thread_name_is_valid(const void *record) {
    const struct wire_thread_name *named = record;
    return memchr(named->name, '\0', sizeof named->name) != NULL;
}

static bool range_is_valid(const void *record) {
    const struct wire_code *code = record;
    return code->start < code->end && code->end <= MAX_ADDRESS;
}

static bool code_is_valid(const void *record) {
    const struct wire_code *code = record;
    size_t room = code->record.size - sizeof *code;
    return range_is_valid(code) && code->kind <= WIRE_CODE_ANONYMOUS &&
           code->build_id_size <= WIRE_MAX_BUILD_ID &&
           memchr(code + 1, '\0', room < WIRE_MAX_PATH ? room : WIRE_MAX_PATH);
}

static bool gap_is_valid(const void *record) {
    return ((const struct wire_gap *)record)->cause < WIRE_GAP_COUNT;
}

static bool runtime_is_valid(const void *record) {
    return ((const struct wire_runtime *)record)->runtime < RUNTIME_COUNT;
}

static bool skipped_is_valid(const void *record) {
    return ((const struct wire_skipped *)record)->cpu_ns < MAX_CPU_NS;
}

static bool control_is_valid(const void *record) {
    const struct wire_control *control = record;
    return control->order < WIRE_ORDER_COUNT && memchr(control->name, '\0', sizeof control->name);
}

static bool span_is_valid(const void *record) {
    const struct wire_span *span = record;
    return span->duration_ns < MAX_CPU_NS && span->weight > 0 && span->weight <= INT32_MAX &&
           isfinite(span->value);
}

bool event_read_jit_code(const struct wire_jit_code *code, struct event_jit_code *parts) {
    size_t room = code->record.size - sizeof *code, lines_size = code->line_count * sizeof *parts->lines;
    if (code->line_count > WIRE_MAX_JIT_LINES || lines_size >= room) return false;
    parts->lines = (const struct wire_jit_line *)(code + 1);
    parts->name = (const char *)(code + 1) + lines_size;
    const char *end = (const char *)(code + 1) + room,
               *name_end = memchr(parts->name, '\0', room - lines_size);
    if (!name_end) return false;
    parts->file = name_end + 1;
    return memchr(parts->file, '\0', (size_t)(end - parts->file));
}

static bool jit_code_is_valid(const void *record) {
    return event_read_jit_code(record, &(struct event_jit_code){0});
}

static bool wait_is_valid(const void *record) {
    return sum_is_valid(&((const struct wire_wait *)record)->sum);
}

size_t event_count_sums(const struct wire_wait_state *state) {
    return (state->record.size - offsetof(struct wire_wait_state, slot.sums)) / sizeof *state->slot.sums;
}

static bool wait_state_is_valid(const void *record) {
    const struct wire_wait_state *state = record;
    if (state->record.size > sizeof *state) return false;
    for (size_t index = 0; index < event_count_sums(state); index++)
        if (state->slot.sums[index].count && !sum_is_valid(&state->slot.sums[index])) return false;
    return wire_call_of(state->slot.head.call_site) < WIRE_CALL_COUNT;
}

static bool lock_name_is_valid(const void *record) {
    const struct wire_lock_name *named = record;
    return memchr(named->name, '\0', sizeof named->name) && memchr(named->type, '\0', sizeof named->type);
}

static const struct {
    size_t least_size;
    bool (*is_valid)(const void *record);
} forms[WIRE_TYPE_COUNT] = {
    [WIRE_SAMPLE] = {sizeof(struct wire_sample), sample_is_valid},
    [WIRE_CRASH] = {sizeof(struct wire_sample), sample_is_valid},
    [WIRE_FORK] = {sizeof(struct wire_child), child_is_valid},
    [WIRE_CHILD] = {sizeof(struct wire_child), child_is_valid},
    [WIRE_EXEC] = {sizeof(struct wire_program), program_is_valid},
    [WIRE_EXEC_FAILED] = {sizeof(struct wire_record), NULL},
    [WIRE_BEGIN] = {sizeof(struct wire_program), program_is_valid},
    [WIRE_BEGIN_FORKED] = {sizeof(struct wire_program), program_is_valid},
    [WIRE_EXIT] = {sizeof(struct wire_exit), exit_is_valid},
    [WIRE_REAPED] = {sizeof(struct wire_reaped), reaped_is_valid},
    [WIRE_THREAD_BEGIN] = {sizeof(struct wire_record), NULL},
    [WIRE_THREAD_END] = {sizeof(struct wire_thread_end), thread_end_is_valid},
    [WIRE_THREAD_NAME] = {sizeof(struct wire_thread_name), thread_name_is_valid},
    [WIRE_CODE_ADD] = {sizeof(struct wire_code), code_is_valid},
    [WIRE_CODE_REMOVE] = {sizeof(struct wire_code), range_is_valid},
    [WIRE_GAP] = {sizeof(struct wire_gap), gap_is_valid},
    [WIRE_RUNTIME] = {sizeof(struct wire_runtime), runtime_is_valid},
    [WIRE_SKIPPED] = {sizeof(struct wire_skipped), skipped_is_valid},
    [WIRE_CONTROL] = {sizeof(struct wire_control), control_is_valid},
    [WIRE_SPAN] = {sizeof(struct wire_span), span_is_valid},
    [WIRE_JIT_CODE] = {sizeof(struct wire_jit_code), jit_code_is_valid},
    [WIRE_WAIT] = {sizeof(struct wire_wait), wait_is_valid},
    [WIRE_WAIT_STATE] = {offsetof(struct wire_wait_state, slot.sums), wait_state_is_valid},
    [WIRE_LOCK_NAME] = {sizeof(struct wire_lock_name), lock_name_is_valid},
};

bool event_is_valid(const struct wire_record *record, size_t size) {
    if (size < sizeof *record || record->size != size || record->checksum != wire_checksum(record))
        return false;
    if (record->type == 0 || record->type >= WIRE_TYPE_COUNT || size < forms[record->type].least_size)
        return false;
    if (record->process_id == EVENT_FROM_RUNNER || record->tid < 0) return false;
    return !forms[record->type].is_valid || forms[record->type].is_valid(record);
}

char *event_code_path(const struct wire_code *code) {
    const char *path = (const char *)(code + 1);
    static const char own_proc[] = "/proc/self/", own_descriptors[] = "/dev/fd/";
    if (strncmp(path, own_proc, strlen(own_proc)) == 0)
        return memory_format("/proc/%d/%s", code->record.tid, path + strlen(own_proc));
    if (strncmp(path, own_descriptors, strlen(own_descriptors)) == 0)
        return memory_format("/proc/%d/fd/%s", code->record.tid, path + strlen(own_descriptors));
    return memory_copy_string(path);
}
