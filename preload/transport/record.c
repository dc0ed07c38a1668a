#include "transport/record.h"

#include "transport/pool.h"
#include "transport/record_clock.h"
#include "wire/disguise.h"

struct zone {
    struct wire_group *groups;
    size_t group_count, unit_size;
    char *units;
};

static struct zone event_zone(void) {
    struct wire_pool *pool = pool_mapping.start;
    return (struct zone){pool->event_groups, WIRE_EVENT_GROUPS, WIRE_EVENT_UNIT,
                         (char *)pool + WIRE_EVENTS_OFFSET};
}

static struct zone sample_zone(void) {
    struct wire_pool *pool = pool_mapping.start;
    size_t group_count = (pool_mapping.size - WIRE_SAMPLES_OFFSET) / WIRE_SAMPLE_GROUP_SIZE;
    return (struct zone){pool->sample_groups, group_count, WIRE_SAMPLE_UNIT,
                         (char *)pool + WIRE_SAMPLES_OFFSET};
}

// The bits at which `count` clear bits in a row start.
static uint64_t free_runs(uint64_t claimed, size_t count) {
    uint64_t runs = ~claimed;
    for (size_t length = 1; length < count && runs;) {
        size_t step = length < count - length ? length : count - length;
        runs &= runs >> step;
        length += step;
    }
    return runs;
}

// Returns the first unit, or -1. Gives up on a group that others keep changing.
static int claim_in_group(struct wire_group *group, size_t count) {
    uint64_t claimed = atomic_load_explicit(&group->claimed, memory_order_relaxed);
    for (int attempt = 0; attempt < 8; attempt++) {
        uint64_t runs = free_runs(claimed, count);
        if (!runs) break;
        int first = __builtin_ctzll(runs);
        if (atomic_compare_exchange_strong(&group->claimed, &claimed,
                                           claimed | wire_unit_bits(count) << first))
            return first;
    }
    return -1;
}

static int claim_whole_groups(struct wire_group *groups, size_t count) {
    for (size_t taken = 0; taken < count; taken++) {
        if (claim_in_group(&groups[taken], WIRE_UNITS_PER_GROUP) == 0) continue;
        while (taken--) groups[taken].claimed = 0;
        return -1;
    }
    return 0;
}

// Takes the lowest free units, so that few pages of the pool are ever touched.
static struct wire_record *claim_in_zone(struct zone zone, size_t size) {
    size_t units = (size + zone.unit_size - 1) / zone.unit_size;
    size_t span = (units + WIRE_UNITS_PER_GROUP - 1) / WIRE_UNITS_PER_GROUP;
    for (size_t index = 0; index + span <= zone.group_count; index++) {
        struct wire_group *group = &zone.groups[index];
        int first = span == 1 ? claim_in_group(group, units) : claim_whole_groups(group, span);
        if (first < 0) continue;
        return (struct wire_record *)(zone.units + (index * WIRE_UNITS_PER_GROUP + first) * zone.unit_size);
    }
    return NULL;
}

static struct wire_record *with_header(struct wire_record *record, enum wire_type type, size_t size) {
    if (!record) {
        pool_leave();
        return NULL;
    }
    *record = (struct wire_record){.size = (uint32_t)size,
                                   .type = type,
                                   .tid = thread.tid,
                                   .time_ns = record_clock_stamp(pool_mapping.start),
                                   .process_id = self.ticket.process_id};
    return record;
}

static void *claim(enum wire_type type, size_t size, bool count_loss) {
    struct wire_pool *pool = pool_enter();
    if (!pool) return NULL;
    bool is_sample = type == WIRE_SAMPLE || type == WIRE_CRASH;
    struct wire_record *record = is_sample ? NULL : claim_in_zone(event_zone(), size);
    if (!record) record = claim_in_zone(sample_zone(), size);
    if (!record && count_loss) ++*(is_sample ? &pool->dropped_samples : &pool->dropped_events);
    return with_header(record, type, size);
}

// The lowest units are taken first. Those of a writer that was killed stay claimed, so only a record that is
// ready counts: the runner is sure to take that.
bool record_samples_are_crowded(void) {
    struct zone zone = sample_zone();
    for (size_t index = zone.group_count / 2; index < zone.group_count && zone.groups[index].claimed; index++)
        if (zone.groups[index].ready) return zone.groups[0].claimed;
    return false;
}

void *record_claim_detail(enum wire_type type, size_t size) {
    if (!pool_enter()) return NULL;
    struct zone zone = event_zone();
    zone.group_count /= 2;
    return with_header(claim_in_zone(zone, size), type, size);
}

void *record_claim(enum wire_type type, size_t size) { return claim(type, size, true); }

void *record_try_claim(enum wire_type type, size_t size) { return claim(type, size, false); }

void record_publish(struct wire_record *record) {
    record->checksum = wire_checksum(record);
    if (self.has_heap_checker) wire_disguise_record(record, record->size);
    struct zone zone =
        (char *)record < (char *)pool_mapping.start + WIRE_SAMPLES_OFFSET ? event_zone() : sample_zone();
    size_t unit = (size_t)((char *)record - zone.units) / zone.unit_size;
    zone.groups[unit / WIRE_UNITS_PER_GROUP].ready |= UINT64_C(1) << (unit % WIRE_UNITS_PER_GROUP);
    pool_leave();
}

void record_send(enum wire_type type) {
    struct wire_record *record = record_claim(type, sizeof *record);
    if (record) record_publish(record);
}

void record_send_gap(enum wire_gap_cause cause) {
    struct wire_gap *gap = record_claim(WIRE_GAP, sizeof *gap);
    if (!gap) return;
    gap->cause = cause;
    record_publish(&gap->record);
}

bool record_send_name(enum wire_type type, int tid, const char *name, size_t max_length) {
    struct wire_name *named = record_claim(type, sizeof *named);
    if (!named) return false;
    named->record.tid = tid;
    bool ended = false;
    for (size_t index = 0; index < sizeof named->name; index++) {
        ended = ended || index == sizeof named->name - 1 || index == max_length || !name[index];
        named->name[index] = (char)(ended ? '\0' : name[index]);
    }
    record_publish(&named->record);
    return true;
}
