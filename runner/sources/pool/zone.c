#include "sources/pool/zone.h"

#include "base/memory.h"
#include "sources/decode.h"
#include "wire/disguise.h"

struct group_state {
    uint64_t waiting; // Ready units that were left for the next round.
    uint64_t idle; // Claimed units that have held no finished record since the last scan for abandoned ones.
};

struct zone zone_create(struct wire_group *groups, size_t group_count, size_t unit_size, char *units) {
    return (struct zone){groups, memory_zeroed(group_count, sizeof(struct group_state)), group_count,
                         unit_size, units};
}

void zone_free(struct zone *zone) { free(zone->states); }

static void free_units(struct zone *zone, size_t first, size_t count) {
    size_t index = first / WIRE_UNITS_PER_GROUP;
    size_t span = (count + WIRE_UNITS_PER_GROUP - 1) / WIRE_UNITS_PER_GROUP;
    uint64_t bits = span > 1 ? UINT64_MAX : wire_unit_bits(count) << (first % WIRE_UNITS_PER_GROUP);
    zone->groups[index].ready &= ~(UINT64_C(1) << (first % WIRE_UNITS_PER_GROUP));
    for (size_t end = index + span; index < end; index++) {
        zone->groups[index].claimed &= ~bits;
        zone->states[index].idle &= ~bits;
    }
}

// Returns the number of units to free.
static size_t take_record(const struct zone *zone, size_t unit, const struct drain_limits *limits,
                          struct batch *batch) {
    struct wire_record *shared = (struct wire_record *)(zone->units + unit * zone->unit_size);
    size_t size = __atomic_load_n(&shared->size, __ATOMIC_RELAXED);
    size_t units = (size + zone->unit_size - 1) / zone->unit_size, in_group = unit % WIRE_UNITS_PER_GROUP;
    bool fits = size >= sizeof *shared && size <= WIRE_MAX_RECORD &&
                unit + units <= zone->group_count * WIRE_UNITS_PER_GROUP &&
                (in_group == 0 || in_group + units <= WIRE_UNITS_PER_GROUP);
    struct batch_position before = batch->position;
    struct wire_record *record = fits ? batch_copy(batch, shared, size) : NULL;
    shared->checksum = 0; // So that a stray ready bit cannot bring it back.
    if (record && record->type & WIRE_DISGUISED) wire_disguise_record(record, size);

    struct event event;
    bool is_valid = record && decode_record(record, size, batch, &event);
    // Those who send blocks slow down by themselves.
    bool may_drop = is_valid && event.type == EVENT_SAMPLE && event.sample.metric != WIRE_METRIC_allocated;
    uint64_t *loss = !is_valid                          ? &batch->losses.damaged
                     : may_drop && limits->drop_samples ? &batch->losses.dropped_samples
                     : limits->drop_events              ? &batch->losses.dropped_events
                                                        : NULL;
    if (loss) {
        ++*loss;
        batch->position = before;
    } else {
        batch_add(batch, &event);
    }
    return is_valid ? units : 1;
}

double zone_drain(struct zone *zone, const struct drain_limits *limits, struct batch *batch) {
    size_t used = 0;
    for (size_t index = 0; index < zone->group_count; index++) {
        uint64_t claimed = zone->groups[index].claimed, waited = zone->states[index].waiting;
        if (claimed) used += (size_t)__builtin_popcountll(claimed);
        zone->states[index].waiting = 0;
        for (uint64_t ready = zone->groups[index].ready; ready; ready &= ready - 1) {
            uint64_t bit = ready & -ready;
            size_t unit = index * WIRE_UNITS_PER_GROUP + (size_t)__builtin_ctzll(ready);
            const struct wire_record *shared = (struct wire_record *)(zone->units + unit * zone->unit_size);
            if (!(waited & bit) && shared->time_ns > limits->now_ns)
                zone->states[index].waiting |= bit;
            else
                free_units(zone, unit, take_record(zone, unit, limits, batch));
        }
    }
    return (double)used / (double)(zone->group_count * WIRE_UNITS_PER_GROUP);
}

// Units stay claimed when their writer is killed, or when the bits are overwritten. A slow writer looks the
// same, so they are taken back only after damage, or once they are so many that the zone suffers.
void zone_free_abandoned(struct zone *zone, bool after_damage, struct losses *losses) {
    size_t idle = 0;
    for (size_t index = 0; index < zone->group_count; index++)
        idle += (size_t)__builtin_popcountll(zone->states[index].idle);
    bool suffers = idle >= zone->group_count * WIRE_UNITS_PER_GROUP / 4;
    losses->damaged += suffers;
    for (size_t index = 0; index < zone->group_count; index++) {
        if (suffers || after_damage) zone->groups[index].claimed &= ~zone->states[index].idle;
        zone->states[index].idle = zone->groups[index].claimed;
    }
}
