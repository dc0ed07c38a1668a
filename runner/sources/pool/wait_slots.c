#include "sources/pool/wait_slots.h"

#include "base/clock.h"
#include "base/map.h"
#include "sources/decode.h"

#include <string.h>

#define EACH_CLAIMED(index, table)                                                                           \
    for (size_t word_ = 0, (index); word_ < WIRE_WAIT_SLOTS / 64; word_++)                                   \
        for (uint64_t bits_ = (table)->claimed[word_];                                                       \
             bits_ && ((index) = word_ * 64 + (size_t)__builtin_ctzll(bits_), 1); bits_ &= bits_ - 1)

// A copy that is torn is followed by a better one, so it is no damage.
static void drain_slot(struct wait_slots *slots, size_t index, uint64_t now_ns, struct batch *batch) {
    const struct wire_wait_slot *shared = &slots->table->slots[index];
    uint64_t owner = __atomic_load_n(&shared->head.owner, __ATOMIC_ACQUIRE);
    uint32_t version = __atomic_load_n(&shared->head.version, __ATOMIC_ACQUIRE);
    if (!owner || (owner == slots->seen[index].owner && version == slots->seen[index].version)) return;

    // The same record as a thread sends at its end, so that it is checked alike.
    struct wire_wait_state state;
    struct wire_wait_head *head = memcpy(&state.slot.head, &shared->head, sizeof *head);
    size_t count = 0;
    for (size_t each = 0; each < WIRE_WAIT_SUMS; each++)
        if (shared->sums[each].count) state.slot.sums[count++] = shared->sums[each];
    state.record = (struct wire_record){
        .size = (uint32_t)(offsetof(struct wire_wait_state, slot.sums) + count * sizeof *shared->sums),
        .type = WIRE_WAIT_STATE,
        .tid = head->tid,
        .time_ns = head->changed_ns,
        .process_id = head->process_id};
    state.record.checksum = wire_checksum(&state.record);

    // A later change may have causes that this round misses. One much later is damage.
    bool is_early = head->changed_ns > now_ns && head->changed_ns - now_ns < NS_PER_SECOND;
    struct event event;
    if (is_early || head->owner != owner || __atomic_load_n(&shared->head.owner, __ATOMIC_ACQUIRE) != owner ||
        !decode_record(&state.record, state.record.size, batch, &event))
        return;
    slots->seen[index].owner = owner;
    slots->seen[index].version = version;
    batch_add(batch, &event);
}

void wait_slots_drain(struct wait_slots *slots, uint64_t now_ns, struct batch *batch) {
    EACH_CLAIMED (index, slots->table) drain_slot(slots, index, now_ns, batch);
}

void wait_slots_free_ended(struct wait_slots *slots, const struct batch *batch) {
    if (!batch->ended_waiters.count) return;
    struct map ended = {0};
    VECTOR_EACH (owner, &batch->ended_waiters) map_put(&ended, MAP_KEY(*owner, 0), true);
    EACH_CLAIMED (index, slots->table) {
        uint64_t owner = __atomic_load_n(&slots->table->slots[index].head.owner, __ATOMIC_RELAXED);
        if (map_get(&ended, MAP_KEY(owner, 0))) wire_free_wait_slot(slots->table, index, owner);
    }
    map_free(&ended);
}
