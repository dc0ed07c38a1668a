// Makes events that are well-formed, or nearly, but tell no true story. Ids are few, so that they meet.
#ifndef TICKPROF_TESTS_FORGE_H
#define TICKPROF_TESTS_FORGE_H

#include "fuzz.h"
#include "sources/decode.h"
#include "wire/unseen.h"

enum {
    FORGE_IDS = 5,
    FORGE_FIRST_PID = 1 << 23, // Above any real one.
    FORGE_STACK_WORDS = 16,
    FORGE_STACK_ADDRESS = 0x7000,
};

union forged {
    struct wire_record record;
    struct {
        struct wire_sample head;
        struct wire_section registers_section;
        uint64_t registers[WIRE_REGISTER_COUNT];
        struct wire_section stack_section;
        uint64_t stack[FORGE_STACK_WORDS];
        struct wire_section last_section;
        union {
            struct wire_wait_sum wait;
            struct wire_fault fault;
            struct wire_block block;
            struct wire_tag tag;
        };
    } sample;
    struct wire_child child;
    struct {
        struct wire_program head;
        char text[8];
    } program;
    struct wire_exit exit;
    struct wire_reaped reaped;
    struct wire_thread_end thread_end;
    struct wire_name thread_name;
    struct {
        struct wire_code head;
        char path[16];
    } code;
    struct wire_gap gap;
    struct wire_skipped skipped;
    struct wire_control control;
    struct wire_span span;
    struct wire_wait wait;
    struct wire_wait_state wait_state;
    struct wire_lock_name lock_name;
    struct wire_unseen unseen;
    struct {
        struct wire_jit_code head;
        char rest[24];
    } jit;
};

static inline int forge_pid(struct fuzz_input *input) {
    int choice = (int)fuzz_below(input, FORGE_IDS + 1);
    return choice ? FORGE_FIRST_PID + choice - 1 : 0;
}

static inline uint64_t forge_id(struct fuzz_input *input) { return 1 + fuzz_below(input, FORGE_IDS); }

static inline uint32_t forge_call_site(struct fuzz_input *input) {
    return fuzz_below(input, 2) << 8 | fuzz_below(input, WIRE_CALL_COUNT);
}

static inline struct wire_wait_sum forge_sum(struct fuzz_input *input, uint64_t time_ns) {
    struct wire_wait_sum sum = {forge_call_site(input),
                                fuzz_below(input, 3),
                                fuzz_below(input, 3),
                                {fuzz_below(input, 3)},
                                0,
                                0,
                                0,
                                0,
                                0};
    sum.last_ns = fuzz_below(input, 4) ? time_ns : fuzz_number(input);
    sum.first_ns = sum.last_ns - fuzz_number(input);
    sum.elapsed_ns = fuzz_number(input);
    sum.off_cpu_ns = sum.longest_ns = sum.elapsed_ns >> fuzz_below(input, 3);
    return sum;
}

static inline size_t forge_wait_state(struct fuzz_input *input, union forged *event) {
    struct wire_wait_slot *slot = &event->wait_state.slot;
    slot->head = (struct wire_wait_head){.owner = forge_id(input),
                                         .call_site = forge_call_site(input),
                                         .holder_tid = forge_pid(input),
                                         .since_ns = event->record.time_ns - fuzz_number(input),
                                         .object = fuzz_below(input, 3)};
    size_t count = fuzz_below(input, 3);
    for (size_t index = 0; index < count; index++)
        slot->sums[index] = forge_sum(input, event->record.time_ns);
    return offsetof(struct wire_wait_state, slot.sums) + count * sizeof *slot->sums;
}

static inline struct wire_block forge_block(struct fuzz_input *input) {
    return (struct wire_block){.id = forge_id(input),
                               .address = fuzz_number(input),
                               .size = fuzz_number(input),
                               .weight = fuzz_below(input, 2) ? 1 : (double)fuzz_number(input) / 3,
                               .kind = fuzz_below(input, WIRE_BLOCK_KIND_COUNT),
                               .stratum = (uint32_t)fuzz_number(input)};
}

// Returns its size, which is zero for a metric without one.
static inline uint32_t forge_detail(struct fuzz_input *input, union forged *event) {
    switch (event->sample.head.metric) {
    case WIRE_METRIC_wait:
        event->sample.wait = forge_sum(input, event->record.time_ns);
        return sizeof event->sample.wait;
    case WIRE_METRIC_allocated: event->sample.block = forge_block(input); return sizeof event->sample.block;
    case WIRE_METRIC_tag:
        event->sample.tag =
            (struct wire_tag){.tag = (uint32_t)forge_id(input), .words = {fuzz_number(input)}};
        return sizeof event->sample.tag;
    default: return 0;
    }
}

static inline size_t forge_sample(struct fuzz_input *input, union forged *event) {
    event->sample.head.metric = fuzz_below(input, WIRE_METRIC_COUNT);
    event->sample.head.value = (int64_t)fuzz_number(input);
    if (event->record.type == WIRE_CRASH) {
        event->sample.last_section = (struct wire_section){WIRE_SECTION_FAULT, sizeof event->sample.fault, 0};
        event->sample.fault = (struct wire_fault){1 + (int)fuzz_below(input, 64), (int)fuzz_below(input, 3),
                                                  fuzz_number(input)};
    } else {
        event->sample.last_section =
            (struct wire_section){WIRE_SECTION_DETAIL, forge_detail(input, event), 0};
    }
    event->sample.head.section_count = 2 + (event->sample.last_section.size != 0);
    event->sample.registers_section =
        (struct wire_section){WIRE_SECTION_REGISTERS, sizeof event->sample.registers, 0};
    event->sample.stack_section =
        (struct wire_section){WIRE_SECTION_STACK, sizeof event->sample.stack, FORGE_STACK_ADDRESS};
    for (size_t index = 0; index < WIRE_REGISTER_COUNT; index++)
        event->sample.registers[index] = FORGE_STACK_ADDRESS;
    event->sample.registers[WIRE_REGISTER_COUNT - 1] = fuzz_number(input);
    for (size_t index = fuzz_below(input, 4); index-- > 0;) event->sample.stack[index] = fuzz_number(input);
    return sizeof event->sample;
}

static inline size_t forge_program(struct fuzz_input *input, union forged *event) {
    struct wire_program *program = &event->program.head;
    program->parent_id = forge_id(input);
    program->cpu_ns = fuzz_number(input);
    program->pid = forge_pid(input);
    program->verdict = fuzz_below(input, 2) ? WIRE_SAMPLED : fuzz_below(input, WIRE_VERDICT_COUNT);
    program->starts_pid_namespace = fuzz_below(input, 4) == 0;
    program->text_size = 1 + fuzz_below(input, sizeof event->program.text);
    fuzz_take(input, event->program.text, program->text_size - 1);
    return sizeof event->program;
}

static inline size_t forge_code(struct fuzz_input *input, union forged *event) {
    static const char paths[][sizeof event->code.path] = {"", "[vdso]", "/", "/dev/null", "missing"};
    struct wire_code *code = &event->code.head;
    code->start = fuzz_number(input);
    code->end = code->start + fuzz_number(input);
    code->position = fuzz_number(input);
    code->kind = fuzz_below(input, WIRE_CODE_ANONYMOUS + 1);
    code->build_id_size = fuzz_below(input, 2) * WIRE_MAX_BUILD_ID;
    memcpy(event->code.path, paths[fuzz_below(input, sizeof paths / sizeof *paths)], sizeof *paths);
    return sizeof event->code;
}

// Returns the record's size.
static inline size_t forge_body(struct fuzz_input *input, union forged *event) {
    switch (event->record.type) {
    case WIRE_SAMPLE:
    case WIRE_CRASH: return forge_sample(input, event);
    case WIRE_EXEC:
    case WIRE_BEGIN:
    case WIRE_BEGIN_FORKED: return forge_program(input, event);
    case WIRE_CODE_ADD:
    case WIRE_CODE_REMOVE: return forge_code(input, event);
    case WIRE_FORK:
    case WIRE_CHILD:
        event->child.child_id = forge_id(input);
        event->child.pid = forge_pid(input);
        return sizeof event->child;
    case WIRE_EXIT:
        event->exit.cpu_ns = fuzz_number(input);
        event->exit.children_cpu_ns = fuzz_number(input);
        event->exit.code = fuzz_below(input, 256);
        return sizeof event->exit;
    case WIRE_REAPED:
        event->reaped.cpu_ns = fuzz_number(input);
        event->reaped.pid = forge_pid(input);
        event->reaped.wait_status = (int32_t)fuzz_number(input);
        return sizeof event->reaped;
    case WIRE_THREAD_END: event->thread_end.cpu_ns = fuzz_number(input); return sizeof event->thread_end;
    case WIRE_INHERITED_NAME:
    case WIRE_TITLE:
    case WIRE_THREAD_NAME: fuzz_take(input, event->thread_name.name, 3); return sizeof event->thread_name;
    case WIRE_GAP: event->gap.cause = fuzz_below(input, WIRE_GAP_COUNT); return sizeof event->gap;
    case WIRE_SKIPPED: event->skipped.cpu_ns = fuzz_number(input); return sizeof event->skipped;
    case WIRE_CONTROL:
        event->control.order = fuzz_below(input, WIRE_ORDER_COUNT);
        return sizeof event->control;
    case WIRE_SPAN:
        event->span.key = fuzz_below(input, 4);
        event->span.start_ns = fuzz_number(input);
        event->span.duration_ns = fuzz_number(input);
        event->span.weight = fuzz_number(input);
        return sizeof event->span;
    case WIRE_WAIT: event->wait.sum = forge_sum(input, event->record.time_ns); return sizeof event->wait;
    case WIRE_WAIT_STATE: return forge_wait_state(input, event);
    case WIRE_LOCK_NAME:
        event->lock_name.object = fuzz_below(input, 3);
        fuzz_take(input, event->lock_name.name, 2);
        fuzz_take(input, event->lock_name.type, 1);
        return sizeof event->lock_name;
    case WIRE_HEAP_UNSEEN:
        event->unseen.sign = (struct wire_sign){.kind = fuzz_below(input, WIRE_UNSEEN_SIGN_COUNT),
                                                .address = fuzz_number(input)};
        return sizeof event->unseen;
    case WIRE_JIT_CODE:
        event->jit.head.start = fuzz_number(input);
        event->jit.head.size = (uint32_t)fuzz_number(input);
        event->jit.head.line_count = fuzz_below(input, 3);
        fuzz_take(input, event->jit.rest, sizeof event->jit.rest - 2);
        return sizeof event->jit;
    default: return sizeof event->record;
    }
}

static inline void forge_event(struct fuzz_input *input, uint64_t time_ns, union forged *event) {
    memset(event, 0, sizeof *event);
    event->record.type = 1 + fuzz_below(input, WIRE_TYPE_COUNT - 1);
    event->record.process_id = forge_id(input);
    event->record.tid = forge_pid(input);
    event->record.time_ns = time_ns;
    event->record.size = (uint32_t)forge_body(input, event);
    event->record.checksum = wire_checksum(&event->record);
}

// Adds its event to the batch, and returns that; NULL where the decoder refuses it.
static inline struct event *forge_decode(const union forged *forged, struct batch *batch) {
    size_t size = forged->record.size;
    struct event event;
    return decode_record(batch_copy(batch, forged, size), size, batch, &event) ? batch_add(batch, &event)
                                                                               : NULL;
}

#endif
