#include "sources/system/round.h"

#include "base/clock.h"
#include "sources/system_events.h"

#include <math.h>
#include <sys/param.h>

#define NAME_INTERRUPTS "[interrupts]"
#define NAME_OUTSIDERS "[other processes]" // Outside the runner's pid namespace, or reaped already.
#define NAME_LOST "[lost samples]"

#define NEARLY_FULL 0.5 // The smallest ring has room for only two of the largest samples.

struct report {
    uint64_t time_ns;
    uint32_t sequence, cpu;
    bool is_sample;
    int pid, tid; // Of a sample.
    union {
        struct sample_event sample;
        struct change change;
    };
};

struct last_exit {
    int pid, tid;
};

struct visit {
    struct rounds *rounds;
    struct batch *batch;
    uint32_t cpu;
    bool drops_samples;
    uint64_t throttlings;
};

static void add_report(struct visit *visit, const struct perf_record *record, struct report report) {
    report.time_ns = MAX(record->time_ns, visit->rounds->start_ns);
    report.sequence = (uint32_t)visit->rounds->reports.count;
    report.cpu = visit->cpu;
    VECTOR_PUSH(&visit->rounds->reports, report);
}

static void visit_change(const struct perf_record *record, void *context) {
    struct visit *visit = context;
    struct report report = {0};
    if (change_decode(record, visit->batch, &report.change)) add_report(visit, record, report);
}

static void visit_sample(const struct perf_record *record, void *context) {
    struct visit *visit = context;
    visit->throttlings += record->header->type == PERF_RECORD_THROTTLE;
    if (record->header->type != PERF_RECORD_SAMPLE) return;
    if (visit->drops_samples) {
        visit->rounds->dropped += record->pid != 0 || visit->rounds->events->clock.exclude_idle;
        return;
    }
    struct report report = {.is_sample = true, .pid = record->pid, .tid = record->tid};
    if (!perf_record_decode_sample(record, &visit->rounds->events->clock, visit->batch, &report.sample)) {
        visit->batch->losses.damaged++;
        return;
    }
    report.sample.metric = WIRE_METRIC_cpu;
    add_report(visit, record, report);
}

static int by_time(const void *left, const void *right) {
    const struct report *one = left, *other = right;
    return one->time_ns != other->time_ns ? COMPARE(one->time_ns, other->time_ns)
                                          : COMPARE(one->sequence, other->sequence);
}

// Leaves out the frames of the idle loop. False where the CPU was only idle.
static bool cut_to_interrupt(const struct rounds *rounds, struct sample_event *sample) {
    for (uint16_t count = sample->kernel_frame_count; count > 0; count--) {
        if (!range_holds(rounds->soft_interrupts, sample->call_chain[count - 1])) continue;
        sample->call_chain_count = sample->kernel_frame_count = count;
        return true;
    }
    return false;
}

// Its user code cannot be named.
static void give_to_stand_in(struct rounds *rounds, const char *name, const struct report *report,
                             struct batch *batch) {
    struct event event = {EVENT_SAMPLE, .time_ns = report->time_ns,
                          .process_id = census_stand_in(rounds->census, name, report->time_ns),
                          .sample = report->sample};
    perf_record_drop_user_part(&event.sample);
    batch_add(batch, &event);
}

// A thread that has lost its ids is in the last steps of its exit.
static void take_sample(struct rounds *rounds, struct report *report, struct batch *batch) {
    struct last_exit last = rounds->last_exits.items[report->cpu];
    if (report->pid > 0 && report->tid < 0) report->tid = last.pid == report->pid ? last.tid : report->pid;
    if (report->pid > 0 && report->tid > 0)
        census_take_sample(rounds->census, report->pid, report->tid, &report->sample, report->time_ns);
    else if (report->tid < 0 && census_has_thread(rounds->census, last.tid))
        census_take_sample(rounds->census, last.pid, last.tid, &report->sample, report->time_ns);
    else if (report->tid < 0 || rounds->events->clock.exclude_idle)
        give_to_stand_in(rounds, NAME_OUTSIDERS, report, batch);
    else if (cut_to_interrupt(rounds, &report->sample))
        give_to_stand_in(rounds, NAME_INTERRUPTS, report, batch);
}

static void take_report(struct rounds *rounds, struct report *report, struct batch *batch) {
    if (report->is_sample) {
        take_sample(rounds, report, batch);
        return;
    }
    const struct change *change = &report->change;
    if (change->type == CHANGE_EXIT)
        rounds->last_exits.items[report->cpu] = (struct last_exit){change->pid, change->tid};
    census_take_change(rounds->census, change, report->time_ns);
}

static void tell_gap(struct batch *batch, uint64_t process_id, uint64_t time_ns, struct system_gap gap) {
    batch_add_copy(batch, &(struct event){EVENT_SYSTEM_GAP, .time_ns = time_ns, .process_id = process_id,
                                          .detail = {&gap, sizeof gap}});
}

// The kernel's own count is read only after a ring was full: it also holds a few samples that had room.
static void tell_lost(struct rounds *rounds, bool was_full, uint64_t time_ns, struct batch *batch) {
    uint64_t lost = MAX(rounds->lost_in_rings, was_full ? cpu_events_lost_samples(rounds->events) : 0);
    lost = MAX(lost, rounds->told_lost);
    uint64_t count = lost - rounds->told_lost + rounds->dropped;
    rounds->told_lost = lost;
    rounds->dropped = 0;
    if (count)
        tell_gap(batch, census_stand_in(rounds->census, NAME_LOST, time_ns), time_ns,
                 (struct system_gap){SYSTEM_GAP_LOST, count, count * rounds->events->clock.sample_period});
}

static void take_reports(struct rounds *rounds, struct batch *batch) {
    VECTOR_SORT(&rounds->reports, by_time);
    VECTOR_EACH (report, &rounds->reports)
        if (!report->is_sample && report->change.type == CHANGE_EXEC)
            census_expect_exec(rounds->census, report->change.pid, report->time_ns);
    VECTOR_EACH (report, &rounds->reports) take_report(rounds, report, batch);
    rounds->reports.count = 0;
}

static double drain_cpu(struct visit *visit, const struct drain_limits *limits) {
    struct rounds *rounds = visit->rounds;
    struct losses *losses = &visit->batch->losses, of_changes = {0}, of_samples = {0};
    struct drain_limits only_time = {.now_ns = limits->now_ns};
    visit->drops_samples = limits->drop_samples;
    double fullness = fmax(
        perf_ring_drain(&rounds->events->changes[visit->cpu], limits, &of_changes, visit_change, visit),
        perf_ring_drain(&rounds->events->samples[visit->cpu], &only_time, &of_samples, visit_sample, visit));
    losses->dropped_events += of_changes.dropped_samples + of_changes.dropped_events;
    losses->damaged += of_changes.damaged + of_samples.damaged;
    rounds->lost_in_rings += of_samples.dropped_samples;
    return fullness;
}

double rounds_drain(struct rounds *rounds, const struct drain_limits *limits, struct batch *batch) {
    struct visit visit = {rounds, batch, .cpu = 0};
    double fullness = 0;
    while (rounds->last_exits.count < rounds->events->count) VECTOR_PUSH(&rounds->last_exits, {0});
    census_begin_round(rounds->census, batch, rounds->start_ns);
    for (; visit.cpu < rounds->events->count; visit.cpu++)
        fullness = fmax(fullness, drain_cpu(&visit, limits));
    take_reports(rounds, batch);

    uint64_t now_ns = limits->now_ns == DRAIN_ALL ? clock_now_ns() : limits->now_ns;
    tell_lost(rounds, fullness > NEARLY_FULL, now_ns, batch);
    if (visit.throttlings)
        tell_gap(batch, EVENT_FROM_RUNNER, now_ns,
                 (struct system_gap){SYSTEM_GAP_THROTTLED, .count = visit.throttlings});
    census_end_round(rounds->census, limits->now_ns);
    return fullness;
}

void rounds_free(struct rounds *rounds) {
    VECTOR_FREE(&rounds->reports);
    VECTOR_FREE(&rounds->last_exits);
}
