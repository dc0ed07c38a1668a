#include "metrics/step/cadence.h"

#include "base/clock.h"
#include "base/excess.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MIN_HERTZ 8.0
#define MAX_HERTZ 2500.0 // Beyond it the fine clock's cost at each switch is too much for a default.
#define MIN_WINDOW_NS (15 * NS_PER_MS)
#define MIN_SPAN_NS (300 * NS_PER_MS)
#define SLEEPS_PER_WINDOW 2.5
#define CROWDED_DELAY 0.1 // Of all the time.
#define JITTER 0.05       // Of a loop's count in a window.
#define STEADY_HITS 0.9   // The share of a loop's windows in which nothing holds it up.

// Logarithms of the odds for a loop. A thread that sleeps on nothing but timers is likely to be one.
#define STEADY_EVIDENCE 12.0
#define STEADY_EVIDENCE_ON_TIMERS 5.0
#define HOPELESS_EVIDENCE (-6.0)

enum { MIN_WAITS = 4, MIN_WINDOWS = 8 };

static double seconds_between(const struct cadence_reading *first, const struct cadence_reading *last) {
    return (double)(last->time_ns - first->time_ns) / NS_PER_SECOND;
}

static double hertz_of(const struct cadence *cadence) {
    const struct cadence_reading *first = cadence->readings, *last = first + cadence->count - 1;
    return last == first ? 0 : (double)(last->sleeps - first->sleeps) / seconds_between(first, last);
}

static double weigh_window(double count, double expected) {
    double tolerance = 1 + JITTER * expected, chance = 0;
    for (long near = lround(fmax(0, ceil(expected - tolerance))); (double)near <= expected + tolerance;
         near++)
        chance += exp((double)near * log(expected) - expected - lgamma((double)near + 1));
    chance = fmin(chance, STEADY_HITS);
    return log(fabs(count - expected) <= tolerance ? STEADY_HITS / chance : (1 - STEADY_HITS) / (1 - chance));
}

static double window_ns(const struct cadence_reading *first, const struct cadence_reading *last,
                        bool omits_delay) {
    double delay_ns = omits_delay ? (double)excess(last->delay_ns, first->delay_ns) : 0;
    return fmax((double)(last->time_ns - first->time_ns) - delay_ns, NS_PER_MS);
}

// A loop with relative sleeps stands still while it waits for a CPU, and one with absolute sleeps does not.
static double weigh_windows(const struct cadence_reading *first, const struct cadence_reading *last,
                            bool omits_delay) {
    double sleeps_per_ns = (double)(last->sleeps - first->sleeps) / window_ns(first, last, omits_delay),
           evidence = 0;
    for (const struct cadence_reading *each = first; each < last; each++)
        evidence += weigh_window((double)(each[1].sleeps - each->sleeps),
                                 sleeps_per_ns * window_ns(each, each + 1, omits_delay));
    return evidence;
}

enum cadence_verdict cadence_judge(const struct cadence *cadence, bool is_crowded) {
    const struct cadence_reading *first = cadence->readings, *last = first + cadence->count - 1;
    if (last->time_ns - first->time_ns < MIN_SPAN_NS) return CADENCE_OPEN;

    // A pipeline's stages sleep at a steady rate too, but only as long as their data are alike.
    double own_hertz = (double)(last->sleeps - first->sleeps) * NS_PER_SECOND / window_ns(first, last, true);
    if (own_hertz < MIN_HERTZ || hertz_of(cadence) > MAX_HERTZ || cadence->pipe_waits > cadence->timer_waits)
        return CADENCE_NONE;
    double evidence = fmax(weigh_windows(first, last, false), weigh_windows(first, last, true));

    // On a crowded CPU few loops keep their rate.
    bool is_on_timers = cadence->timer_waits >= MIN_WAITS && !cadence->other_waits && !cadence->pipe_waits;
    if (is_on_timers && (is_crowded || evidence >= STEADY_EVIDENCE_ON_TIMERS)) return CADENCE_STEADY;
    if (evidence >= STEADY_EVIDENCE) return CADENCE_STEADY;
    bool is_hopeless = cadence->count > MIN_WINDOWS && evidence < HOPELESS_EVIDENCE;
    return is_hopeless || cadence->count == CADENCE_MAX_READINGS ? CADENCE_NONE : CADENCE_OPEN;
}

static bool read_sleeps(const struct activity *activity, uint64_t *sleeps) {
    static const char heading[] = "\nvoluntary_ctxt_switches:";
    char text[8192];
    proc_read(activity->pid, activity->tid, "status", text, sizeof text);
    const char *line = strstr(text, heading);
    if (line) *sleeps = strtoull(line + strlen(heading), NULL, 10);
    return line;
}

// The kernel names the function in which a thread sleeps, and says "0" while it runs.
static void count_wait(struct cadence *cadence, const struct activity *activity) {
    char name[64];
    if (proc_read(activity->pid, activity->tid, "wchan", name, sizeof name) <= 1) return;
    if (strstr(name, "nanosleep") || strstr(name, "timerfd"))
        cadence->timer_waits++;
    else if (strstr(name, "pipe"))
        cadence->pipe_waits++;
    else
        cadence->other_waits++;
}

static bool is_due(const struct cadence *cadence, uint64_t now_ns) {
    if (!cadence->count) return true;
    uint64_t window_ns = now_ns - cadence->readings[cadence->count - 1].time_ns;
    double hertz = cadence->count == 1 ? MAX_HERTZ : fmax(hertz_of(cadence), 3 * MIN_HERTZ);
    return window_ns >= MIN_WINDOW_NS && (double)window_ns / NS_PER_SECOND * hertz >= SLEEPS_PER_WINDOW;
}

void cadence_follow(struct cadence *cadence, const struct activity *activity) {
    if (cadence->verdict != CADENCE_OPEN) return;
    bool wants_reading = is_due(cadence, clock_now_ns());
    if (wants_reading || (activity->is_crowded && cadence->timer_waits + cadence->other_waits < MIN_WAITS))
        count_wait(cadence, activity);
    if (!wants_reading) return;
    struct cadence_reading *reading = &cadence->readings[cadence->count++];
    struct proc_schedule schedule = {0};
    bool is_read = read_sleeps(activity, &reading->sleeps) &&
                   proc_read_schedule(activity->pid, activity->tid, &schedule);
    reading->delay_ns = schedule.delay_ns;
    reading->time_ns = clock_now_ns();
    const struct cadence_reading *first = cadence->readings;
    bool is_crowded =
        window_ns(first, reading, true) < (1 - CROWDED_DELAY) * window_ns(first, reading, false);
    cadence->verdict = is_read ? cadence_judge(cadence, is_crowded) : CADENCE_NONE;
}
