#include "sources/pool/task_totals.h"

#include "sources/task_events.h"

#include <math.h>
#include <string.h>

#define MAX_STEP (UINT64_C(1) << 55)

static bool is_sound(const struct task_totals_event *gain) {
    const struct wire_task_name *name = &gain->name;
    return name->kind < WIRE_TASK_KIND_COUNT && memchr(name->domain, '\0', sizeof name->domain) &&
           memchr(name->name, '\0', sizeof name->name) &&
           gain->key == wire_task_key(name->kind, name->domain, name->name) && gain->count < MAX_STEP &&
           gain->elapsed_ns < MAX_STEP;
}

static void drain_slot(struct task_totals *totals, struct wire_pool *memory, size_t index, uint64_t now_ns,
                       struct batch *batch) {
    struct wire_task_slot *slot = &wire_task_slots(memory)[index];
    __typeof__(&totals->seen[0]) seen = &totals->seen[index];
    // The count is the last to be written, so it is the first to be read.
    uint64_t key = slot->key, count = slot->count, elapsed_ns = slot->elapsed_ns;
    if (key && key == seen->key && count == seen->count && elapsed_ns == seen->elapsed_ns) return;
    struct task_totals_event gain = {.key = key,
                                     .count = count - seen->count,
                                     .elapsed_ns = elapsed_ns - seen->elapsed_ns,
                                     .min_ns = ~slot->min_complement,
                                     .max_ns = slot->max_ns,
                                     .value = slot->value,
                                     .name = slot->name};
    if (!isfinite(gain.value)) gain.value = 0;
    if (is_sound(&gain)) {
        *seen = (__typeof__(*seen)){key, count, elapsed_ns};
        batch_add_copy(
            batch,
            &(struct event){.type = EVENT_TASK_TOTALS, .time_ns = now_ns, .detail = {&gain, sizeof gain}});
        return;
    }
    memory->named_tasks[index / 64] &= ~(UINT64_C(1) << index % 64);
    memset((void *)slot, 0, sizeof *slot);
    memset(seen, 0, sizeof *seen);
    batch->losses.damaged++;
}

void task_totals_drain(struct task_totals *totals, struct wire_pool *memory, uint64_t now_ns,
                       struct batch *batch) {
    for (size_t word = 0; word < WIRE_TASK_SLOTS / 64; word++)
        for (uint64_t bits = memory->named_tasks[word]; bits; bits &= bits - 1)
            drain_slot(totals, memory, word * 64 + (size_t)__builtin_ctzll(bits), now_ns, batch);
}
