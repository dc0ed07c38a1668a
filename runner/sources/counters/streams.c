#include "sources/counters/streams.h"

#include "base/clock.h"
#include "sources/counters/choice.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

// For each sample of CPU time, all counters together take this many, and each between one and half of that.
enum { SAMPLES_AN_INTERVAL = 8, MAX_FREQUENCY = 4000, ANY_CPU = -1 };

size_t streams_tier_count(const struct counter *counter) {
    if (!counter->is_sampled) return 0;
    return counter_needs_pmu(counter) || counter_is_clock(counter) ? 1 : TIER_COUNT;
}

static uint64_t choose_frequency(const struct counter_list *counters, int64_t interval_ns) {
    int64_t sampled_count = 0;
    for (size_t index = 0; index < counters->count; index++)
        sampled_count += counters->items[index].is_sampled;
    int64_t each = MAX(SAMPLES_AN_INTERVAL / MAX(sampled_count, 2), 1);
    int64_t frequency = MIN(each * NS_PER_SECOND / interval_ns, MIN(MAX_FREQUENCY, perf_max_frequency()));
    return (uint64_t)MAX(frequency, 1);
}

void streams_prepare(struct streams *streams, const struct counter_list *counters, const struct rings *rings,
                     int64_t interval_ns) {
    streams->counters = counters;
    streams->rings = rings;
    uint64_t frequency = choose_frequency(counters, interval_ns);
    for (uint32_t index = 0; index < counters->count; index++) {
        for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
            struct stream *stream = &streams->all[index][tier];
            *stream = (struct stream){index, tier, choice_attributes(&counters->items[index]), {0}};
            if (tier >= streams_tier_count(&counters->items[index]) || !rings->of_tiers[tier]) continue;
            stream->attributes.freq = tier == TIER_FREQUENCY;
            stream->attributes.sample_period = tier == TIER_FREQUENCY ? frequency : tier_period(tier);
            perf_record_set_format(&stream->attributes, rings->stack_bytes);
        }
    }
}

static bool is_of_threads(struct target target) {
    return target.kind == TARGET_CHILD || target.kind == TARGET_THREAD;
}

// `ring` is NULL for an event that only counts. Returns errno, or zero.
static int open_event(struct streams *streams, struct stream *stream, struct target target,
                      struct opened_event event, const struct perf_ring *ring) {
    struct perf_event_attr attributes = stream->attributes;
    attributes.inherit = is_of_threads(target);
    attributes.disabled = target.kind != TARGET_THREAD;
    attributes.enable_on_exec = target.kind == TARGET_CHILD;
    event.descriptor = perf_open(&attributes, target.id, event.cpu, -1,
                                 target.kind == TARGET_CGROUP ? PERF_FLAG_PID_CGROUP : 0);
    if (event.descriptor < 0) return errno;
    VECTOR_PUSH(&stream->events, event);
    if (!ring) return 0;
    uint64_t id;
    if (ioctl(event.descriptor, PERF_EVENT_IOC_ID, &id) != 0 ||
        ioctl(event.descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) != 0)
        return errno;
    map_put_pointer(&streams->by_id, MAP_KEY(id, 0), stream);
    return 0;
}

// Where the CPUs differ, some may lack the event. That time is then made up for as if it were multiplexed.
static int open_stream(struct streams *streams, struct stream *stream, struct target target) {
    const struct perf_ring *rings =
        stream->attributes.sample_period ? streams->rings->of_tiers[stream->tier] : NULL;
    if (!rings && stream->tier != TIER_FREQUENCY) return 0;
    if (!rings && is_of_threads(target))
        return open_event(streams, stream, target, (struct opened_event){.cpu = ANY_CPU}, NULL);
    size_t first = stream->events.count;
    for (size_t index = 0; index < streams->rings->cpus.count; index++) {
        struct opened_event event = {.cpu = streams->rings->cpus.items[index],
                                     .shares_time = is_of_threads(target) && stream->events.count > first};
        int number = open_event(streams, stream, target, event, rings ? &rings[index] : NULL);
        if (number && number != ENOENT && number != ENODEV) return number;
    }
    return stream->events.count > first ? 0 : ENOENT;
}

bool streams_open(struct streams *streams, struct target target, struct error *cause) {
    for (size_t index = 0; index < streams->counters->count; index++) {
        for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
            struct stream *stream = &streams->all[index][tier];
            int number = open_stream(streams, stream, target);
            if (number == ESRCH && target.kind == TARGET_THREAD) return true;
            if (!number || !streams->counters->items[index].is_sampled) continue;
            if (number == EMFILE)
                error_set(cause, "the events take more descriptors than `ulimit -Hn` allows");
            else
                perf_explain(number, &stream->attributes, !is_of_threads(target), cause);
            errno = number;
            return false;
        }
    }
    return true;
}

void streams_close(struct streams *streams) {
    for (size_t index = 0; index < COUNTER_MAX; index++) {
        for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
            struct stream *stream = &streams->all[index][tier];
            VECTOR_EACH (event, &stream->events) close(event->descriptor);
            VECTOR_FREE(&stream->events);
        }
    }
    map_free(&streams->by_id);
}

void streams_switch_tier(const struct streams *streams, enum tier tier, int cpu, bool is_on) {
    for (size_t index = 0; index < COUNTER_MAX; index++)
        VECTOR_EACH (event, &streams->all[index][tier].events)
            if (cpu == ANY_CPU || event->cpu == cpu)
                ioctl(event->descriptor, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

// The first tier gives the counts, so it is on for as long as any other.
void streams_switch_all(const struct streams *streams, bool is_on) {
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        streams_switch_tier(streams, is_on ? tier : TIER_COUNT - 1 - tier, ANY_CPU, is_on);
}

bool streams_read(const struct streams *streams, size_t counter, struct reading *total) {
    const struct stream *stream = &streams->all[counter][TIER_FREQUENCY];
    struct reading of_target = *total = (struct reading){0};
    VECTOR_EACH (event, &stream->events) {
        struct reading reading;
        if (read(event->descriptor, &reading, sizeof reading) != sizeof reading)
            reading = (struct reading){0};
        if (!event->shares_time) {
            reading_add(total, of_target);
            of_target = (struct reading){0};
        }
        reading_add_cpu(&of_target, reading);
    }
    reading_add(total, of_target);

    // Only a PMU is multiplexed.
    if (!counter_needs_pmu(&streams->counters->items[counter])) total->running_ns = total->enabled_ns;
    return stream->events.count > 0;
}
