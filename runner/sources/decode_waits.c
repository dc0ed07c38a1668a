#include "sources/decoders.h"
#include "sources/wait_events.h"

#include <string.h>

bool decode_is_wait_sum(const void *detail) {
    const struct wire_wait_sum *sum = detail;
    return wire_call_of(sum->call_site) < WIRE_CALL_COUNT && sum->elapsed_ns < DECODE_MAX_AMOUNT &&
           sum->off_cpu_ns <= sum->elapsed_ns && sum->longest_ns <= sum->elapsed_ns;
}

bool decode_wait_sum(const void *record, struct batch *batch, struct event *event) {
    (void)batch;
    const struct wire_wait *wait = record;
    event->detail = (struct event_detail){&wait->sum, sizeof wait->sum};
    return decode_is_wait_sum(&wait->sum);
}

// The event does not point into the record: wait_slots.c has it on the stack.
bool decode_wait_state(const void *record, struct batch *batch, struct event *event) {
    const struct wire_wait_state *sent = record;
    if (sent->record.size > sizeof *sent || wire_call_of(sent->slot.head.call_site) >= WIRE_CALL_COUNT)
        return false;
    const struct wire_wait_sum *sums = sent->slot.sums;
    size_t count = (sent->record.size - offsetof(struct wire_wait_state, slot.sums)) / sizeof *sums;
    for (size_t index = 0; index < count; index++)
        if (sums[index].count && !decode_is_wait_sum(&sums[index])) return false;

    struct wait_state_event *state = batch_allocate(batch, sizeof *state + count * sizeof *sums);
    *state = (struct wait_state_event){sent->slot.head, 0};
    for (size_t index = 0; index < count; index++)
        if (sums[index].count) state->sums[state->sum_count++] = sums[index];
    event->detail = (struct event_detail){state, sizeof *state + state->sum_count * sizeof *sums};
    return true;
}

bool decode_lock_name(const void *record, struct batch *batch, struct event *event) {
    const struct wire_lock_name *sent = record;
    struct lock_name_event *named = batch_allocate(batch, sizeof *named);
    named->object = sent->object;
    memcpy(named->name, sent->name, sizeof named->name);
    memcpy(named->type, sent->type, sizeof named->type);
    event->detail = (struct event_detail){named, sizeof *named};
    return memchr(named->name, '\0', sizeof named->name) && memchr(named->type, '\0', sizeof named->type);
}
