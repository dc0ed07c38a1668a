#include "sources/decoders.h"

enum { MAX_SIGNAL = 64 };

static bool is_tag(const void *detail) {
    return ((const struct wire_tag *)detail)->tag - 1 < (1U << WIRE_TAG_BITS) - 1;
}

static bool is_block(const void *detail) {
    const struct wire_block *block = detail;
    return block->id && block->kind < WIRE_BLOCK_KIND_COUNT && block->size < DECODE_MAX_AMOUNT &&
           block->address <= UINT64_MAX - block->size && block->weight >= 1 &&
           block->weight * (double)(block->size + 1) < (double)DECODE_MAX_AMOUNT;
}

// A metric that is not listed has no detail.
static const struct {
    size_t size;
    bool (*is_valid)(const void *detail);
} details[WIRE_METRIC_COUNT] = {
    [WIRE_METRIC_wait] = {sizeof(struct wire_wait_sum), decode_is_wait_sum},
    [WIRE_METRIC_allocated] = {sizeof(struct wire_block), is_block},
    [WIRE_METRIC_tag] = {sizeof(struct wire_tag), is_tag},
};

// `windows` has room for WIRE_MAX_WINDOWS.
static bool take_section(const struct wire_section *section, struct sample_event *sample,
                         struct stack_window *windows) {
    const void *contents = section + 1;
    switch (section->type) {
    case WIRE_SECTION_REGISTERS:
        sample->registers = contents;
        return section->size == WIRE_REGISTER_COUNT * sizeof(uint64_t);
    case WIRE_SECTION_STACK:
        if (sample->window_count == WIRE_MAX_WINDOWS) return false;
        windows[sample->window_count++] = (struct stack_window){section->address, section->size, contents};
        return section->address <= UINT64_MAX - section->size;
    case WIRE_SECTION_RUNTIME:
        sample->runtime_frames = contents;
        sample->runtime_frames_size = section->size;
        sample->runtime = (uint8_t)section->address;
        return section->address < RUNTIME_COUNT;
    case WIRE_SECTION_TASKS:
        sample->tasks = contents;
        sample->task_count = (uint8_t)(section->size / sizeof(uint64_t));
        return section->size <= WIRE_MAX_OPEN_TASKS * sizeof(uint64_t);
    case WIRE_SECTION_DETAIL:
        sample->detail = contents;
        sample->detail_size = (uint16_t)section->size;
        return section->size && section->size == details[sample->metric].size &&
               details[sample->metric].is_valid(contents);
    case WIRE_SECTION_FAULT:
        sample->fault = contents;
        return section->size == sizeof *sample->fault && sample->fault->signal > 0 &&
               sample->fault->signal <= MAX_SIGNAL;
    case WIRE_SECTION_TAGS: sample->tags = contents; return section->size == sizeof *sample->tags;
    default: return false;
    }
}

// The stack stays where it is, in the record.
bool decode_sample(const void *record, struct batch *batch, struct event *event) {
    const struct wire_sample *sent = record;
    int64_t limit = (int64_t)DECODE_MAX_AMOUNT;
    bool is_escort = sent->metric == WIRE_ESCORT && event->type == EVENT_SAMPLE;
    if (is_escort) event->type = EVENT_COUNTER_SAMPLE;
    if ((sent->metric >= WIRE_METRIC_COUNT && !is_escort) || sent->value >= limit || sent->value <= -limit)
        return false;
    if (sent->mode >= WIRE_MODE_COUNT) return false;
    struct sample_event *sample = &event->sample;
    bool is_crash = event->type == EVENT_CRASH;
    *sample = is_crash || is_escort ? (struct sample_event){.metric = WIRE_METRIC_cpu}
                                    : (struct sample_event){.metric = sent->metric,
                                                            .mode = sent->mode,
                                                            .is_fine = sent->is_fine,
                                                            .is_own = sent->is_own,
                                                            .value = sent->value};

    struct stack_window windows[WIRE_MAX_WINDOWS];
    size_t offset = sizeof *sent, size = sent->record.size;
    for (uint32_t index = 0; index < sent->section_count; index++) {
        if (offset + sizeof(struct wire_section) > size) return false;
        const struct wire_section *section = (const void *)((const char *)record + offset);
        offset += sizeof *section;
        if (section->size > size - offset || !take_section(section, sample, windows)) return false;
        offset += wire_padded(section->size);
    }
    if (sample->window_count)
        sample->windows = batch_copy(batch, windows, sample->window_count * sizeof *windows);
    return sample->registers && is_crash == (sample->fault != NULL) &&
           sample->detail_size == details[sample->metric].size;
}
