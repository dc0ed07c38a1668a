#include "model/shortfall.h"

#include "base/clock.h"
#include "base/excess.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#define MAX_JOINED_NS NS_PER_SECOND   // So that steady work is not held back for ever.
#define MAX_EDGE_NS (150 * NS_PER_MS) // From one reading to the next.
#define ALIKE_ERROR 0.08              // A reading can be a tick old, so even steady work varies.

void shortfall_free(struct shortfall *shortfall) {
    VECTOR_FREE(&shortfall->stretches);
    shortfall->cpu_ns = 0;
}

static uint64_t length_ns(const struct stretch *stretch) { return stretch->end_ns - stretch->start_ns; }

static struct stretch joined(const struct stretch *one, const struct stretch *other) {
    uint64_t cpu_ns = one->cpu_ns + other->cpu_ns;
    double others_share = (double)other->cpu_ns / (double)cpu_ns;
    return (struct stretch){MIN(one->start_ns, other->start_ns), MAX(one->end_ns, other->end_ns), cpu_ns,
                            one->paused_share + (other->paused_share - one->paused_share) * others_share,
                            one->cpu_ns > other->cpu_ns ? one->cause : other->cause};
}

// How much CPU time would lie elsewhere if they were joined.
static double error_of_joining_ns(const struct stretch *one, const struct stretch *other) {
    struct stretch both = joined(one, other);
    double rate = (double)both.cpu_ns / (double)MAX(length_ns(&both), 1);
    return fmax(0, (double)one->cpu_ns - rate * (double)length_ns(one)) +
           fmax(0, (double)other->cpu_ns - rate * (double)length_ns(other));
}

static bool are_alike(const struct stretch *one, const struct stretch *next) {
    return one->cause == next->cause && fabs(one->paused_share - next->paused_share) < 0.01 &&
           next->start_ns <= one->end_ns && next->end_ns - one->start_ns <= MAX_JOINED_NS &&
           error_of_joining_ns(one, next) <= ALIKE_ERROR * (double)MIN(one->cpu_ns, next->cpu_ns);
}

static void remove_at(struct shortfall *shortfall, size_t index) {
    struct stretch *items = shortfall->stretches.items;
    memmove(items + index, items + index + 1, (--shortfall->stretches.count - index) * sizeof *items);
}

static void join_with_next(struct shortfall *shortfall, size_t index) {
    struct stretch *items = shortfall->stretches.items;
    items[index] = joined(&items[index], &items[index + 1]);
    remove_at(shortfall, index + 1);
}

static void make_room(struct shortfall *shortfall) {
    const struct stretch *items = shortfall->stretches.items;
    size_t best = 0;
    double least_ns = INFINITY;
    for (size_t index = 0; index + 1 < shortfall->stretches.count; index++) {
        double error_ns = error_of_joining_ns(&items[index], &items[index + 1]);
        if (error_ns < least_ns) least_ns = error_ns, best = index;
    }
    join_with_next(shortfall, best);
}

void shortfall_add(struct shortfall *shortfall, struct stretch stretch) {
    if (!stretch.cpu_ns) return;
    stretch.start_ns = MIN(stretch.start_ns, stretch.end_ns);
    if (shortfall->stretches.count == SHORTFALL_MAX_STRETCHES) make_room(shortfall);
    size_t index = VECTOR_COUNT_LEADING(each, &shortfall->stretches, each->end_ns <= stretch.end_ns);
    VECTOR_PUSH(&shortfall->stretches, stretch);
    struct stretch *items = shortfall->stretches.items;
    memmove(items + index + 1, items + index, (shortfall->stretches.count - 1 - index) * sizeof *items);
    items[index] = stretch;
    shortfall->cpu_ns += stretch.cpu_ns;
    if (index && are_alike(&items[index - 1], &stretch)) join_with_next(shortfall, index - 1);
}

void shortfall_add_across_pauses(struct shortfall *shortfall, struct stretch stretch,
                                 const struct pauses *pauses, struct pause_reading earlier) {
    struct pause_reading last = pauses->last_switch;
    if (stretch.start_ns < last.time_ns) {
        struct stretch before = stretch;
        before.paused_share = earlier.time_ns < last.time_ns ? pauses_share(earlier, last) : !last.is_paused;
        if (stretch.end_ns > last.time_ns) {
            before.end_ns = last.time_ns;
            before.cpu_ns = (uint64_t)llround((double)stretch.cpu_ns * (double)length_ns(&before) /
                                              (double)length_ns(&stretch));
        }
        shortfall_add(shortfall, before);
        stretch.start_ns = last.time_ns;
        stretch.cpu_ns = excess(stretch.cpu_ns, before.cpu_ns);
    }
    stretch.paused_share = last.is_paused;
    shortfall_add(shortfall, stretch);
}

// How long the edge takes at the other's pace, if that is shorter.
static uint64_t sharp_length_ns(const struct stretch *edge, const struct stretch *other) {
    double at_pace_ns = (double)edge->cpu_ns * (double)length_ns(other) / (double)other->cpu_ns;
    bool is_edge = length_ns(edge) <= MAX_EDGE_NS && at_pace_ns < (double)length_ns(edge);
    return is_edge ? MAX((uint64_t)at_pace_ns, MIN(edge->cpu_ns, length_ns(edge))) : length_ns(edge);
}

void shortfall_sharpen(struct shortfall *shortfall, uint64_t now_ns) {
    size_t count = shortfall->stretches.count;
    if (count < 2) return;
    struct stretch *last = &shortfall->stretches.items[count - 1], *before = last - 1;
    if (before->end_ns != last->start_ns) return;
    if (last->end_ns < now_ns)
        last->end_ns = last->start_ns + sharp_length_ns(last, before);
    else if (count == 2 || before[-1].end_ns < before->start_ns)
        before->start_ns = before->end_ns - sharp_length_ns(before, last);
}

uint64_t shortfall_since_ns(const struct shortfall *shortfall, uint64_t since_ns) {
    uint64_t sum_ns = 0;
    VECTOR_EACH (stretch, &shortfall->stretches)
        if (stretch->end_ns > since_ns) sum_ns += stretch->cpu_ns;
    return sum_ns;
}

// Without `to`, the time is dropped.
static uint64_t take(struct shortfall *from, struct shortfall *to, struct shortfall_claim claim) {
    uint64_t left_ns = claim.cpu_ns;
    for (size_t index = from->stretches.count; left_ns && index-- > 0;) {
        struct stretch *stretch = &from->stretches.items[index], part = *stretch;
        if (stretch->end_ns <= claim.since_ns) break;
        part.cpu_ns = MIN(part.cpu_ns, left_ns);
        if (to) {
            part.start_ns = MAX(part.start_ns, claim.since_ns);
            part.cpu_ns = MIN(part.cpu_ns, length_ns(&part) + claim.slack_ns);
            if (!part.cause) part.cause = claim.cause;
            shortfall_add(to, part);
        }
        left_ns -= part.cpu_ns;
        if (!(stretch->cpu_ns -= part.cpu_ns)) remove_at(from, index);
    }
    from->cpu_ns -= claim.cpu_ns - left_ns;
    return claim.cpu_ns - left_ns;
}

uint64_t shortfall_cancel(struct shortfall *shortfall, uint64_t cpu_ns, uint64_t since_ns) {
    return take(shortfall, NULL, (struct shortfall_claim){.cpu_ns = cpu_ns, .since_ns = since_ns});
}

uint64_t shortfall_move(struct shortfall *from, struct shortfall *to, struct shortfall_claim claim) {
    return take(from, to, claim);
}

struct stretch shortfall_take_oldest(struct shortfall *shortfall) {
    struct stretch oldest = *shortfall->stretches.items;
    shortfall->cpu_ns -= oldest.cpu_ns;
    remove_at(shortfall, 0);
    return oldest;
}
