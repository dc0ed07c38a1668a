#include "sources/perf/record.h"

#include "domain/kinds.h"
#include "sources/perf/arch/registers.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

// A sample begins with the first, and any other record ends with the second.
struct sample_head {
    uint64_t id, address;
    int32_t pid, tid;
    uint64_t time_ns;
};

struct trailer {
    int32_t pid, tid;
    uint64_t time_ns, id;
};

void perf_record_set_format(struct perf_event_attr *attributes, uint32_t stack_bytes) {
    attributes->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                              PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    // With a fixed period, this field would make a software event take a sample every time.
    if (attributes->freq) attributes->sample_type |= PERF_SAMPLE_PERIOD;
    attributes->sample_regs_user = perf_register_mask;
    attributes->sample_stack_user = MIN(stack_bytes, PERF_RECORD_MAX_STACK_BYTES) & ~UINT32_C(7);
    attributes->exclude_callchain_user = true;
    attributes->exclude_callchain_kernel = attributes->exclude_kernel;
    attributes->sample_id_all = true;
    attributes->use_clockid = true;
    attributes->clockid = CLOCK_MONOTONIC;
}

bool perf_record_parse(const struct perf_event_header *header, struct perf_record *record) {
    const char *body = (const char *)(header + 1);
    bool is_sample = header->type == PERF_RECORD_SAMPLE;
    size_t common_size = sizeof *header + (is_sample ? sizeof(struct sample_head) : sizeof(struct trailer));
    if (header->size < common_size || header->size % sizeof(uint64_t)) return false;
    size_t size = header->size - common_size;
    if (is_sample) {
        const struct sample_head *head = (const void *)body;
        *record = (struct perf_record){header, head + 1, size, head->id, head->time_ns, head->pid, head->tid};
    } else {
        const struct trailer *end = (const void *)(body + size);
        *record = (struct perf_record){header, body, size, end->id, end->time_ns, end->pid, end->tid};
    }
    return true;
}

struct reader {
    const uint64_t *next;
    size_t words_left;
    bool has_failed;
};

static const uint64_t *take_words(struct reader *reader, uint64_t count) {
    reader->has_failed |= count > reader->words_left;
    if (reader->has_failed) return NULL;
    reader->next += count;
    reader->words_left -= count;
    return reader->next - count;
}

static uint64_t take_word(struct reader *reader) {
    const uint64_t *word = take_words(reader, 1);
    return word ? *word : 0;
}

struct sample_fields {
    uint64_t period, chain_count, abi, stack_size;
    const uint64_t *chain, *registers, *stack;
};

static bool read_fields(const struct perf_record *record, const struct perf_event_attr *attributes,
                        struct sample_fields *fields) {
    struct reader reader = {record->body, record->body_size / sizeof(uint64_t), false};
    *fields =
        (struct sample_fields){.period = attributes->freq ? take_word(&reader) : attributes->sample_period};
    fields->chain_count = take_word(&reader);
    fields->chain = take_words(&reader, fields->chain_count);
    fields->abi = take_word(&reader);
    if (fields->abi != PERF_SAMPLE_REGS_ABI_NONE)
        fields->registers = take_words(&reader, (uint64_t)__builtin_popcountll(perf_register_mask));
    uint64_t stack_room = take_word(&reader);
    if (stack_room) {
        fields->stack = take_words(&reader, stack_room / sizeof(uint64_t));
        fields->stack_size = take_word(&reader);
    }
    return !reader.has_failed && stack_room % sizeof(uint64_t) == 0 && fields->stack_size <= stack_room &&
           fields->period <= INT64_MAX >> 16;
}

static uint64_t *copy_kernel_frames(const struct perf_record *record, const struct sample_fields *fields,
                                    struct batch *batch, uint16_t *count) {
    uint64_t *chain = batch_allocate(batch, (fields->chain_count + 1) * sizeof *chain);
    *count = 0;
    if ((record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL) return chain;
    for (size_t index = 0; index < fields->chain_count; index++)
        if (fields->chain[index] && fields->chain[index] < (uint64_t)PERF_CONTEXT_MAX)
            chain[(*count)++] = fields->chain[index];
    if (!*count) chain[(*count)++] = ((const struct sample_head *)(record->header + 1))->address;
    return chain;
}

static enum cpu_mode mode_of(const struct sample_fields *fields, bool is_in_kernel) {
    if (!is_in_kernel) return MODE_USER;
    if (fields->abi != PERF_SAMPLE_REGS_ABI_64) return MODE_KERNEL;
    return perf_registers_are_of_system_call(fields->registers) ? MODE_SYSTEM_CALL : MODE_FAULT;
}

static void copy_stack(const struct sample_fields *fields, struct batch *batch, struct sample_event *sample) {
    uint64_t address = sample->registers[ARCH_REGISTER_SP];
    if (!fields->stack_size || address > UINT64_MAX - fields->stack_size) return;
    struct stack_window window = {address, fields->stack_size,
                                  batch_copy(batch, fields->stack, fields->stack_size)};
    sample->windows = batch_copy(batch, &window, sizeof window);
    sample->window_count = 1;
}

bool perf_record_decode_sample(const struct perf_record *record, const struct perf_event_attr *attributes,
                               struct batch *batch, struct sample_event *sample) {
    struct sample_fields fields;
    if (!read_fields(record, attributes, &fields)) return false;
    *sample = (struct sample_event){.value = (int64_t)fields.period};
    uint64_t *chain = copy_kernel_frames(record, &fields, batch, &sample->kernel_frame_count);
    sample->call_chain_count = sample->kernel_frame_count;
    sample->mode = (uint8_t)mode_of(&fields, sample->kernel_frame_count > 0);

    uint64_t registers[ARCH_REGISTER_COUNT] = {0};
    if (fields.registers) perf_registers_in_dwarf_order(fields.registers, registers);
    // A worker of io_uring's has user registers, with a pc of zero. In exec and exit they outlast their
    // memory.
    bool is_without_program = sample->mode == MODE_SYSTEM_CALL && !fields.stack_size;
    if (registers[ARCH_REGISTER_PC] && !is_without_program) {
        sample->registers = batch_copy(batch, registers, sizeof registers);
        if (fields.abi == PERF_SAMPLE_REGS_ABI_64) copy_stack(&fields, batch, sample);
    }
    if (sample->call_chain_count) sample->call_chain = chain;
    return sample->registers || sample->call_chain;
}
