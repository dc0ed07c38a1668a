#include "metrics/step/rhythm.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/vector.h"
#include "metrics/step/traits.h"

#include <complex.h>
#include <math.h>

enum {
    MAX_PHASES = 25,    // With more, no share is off by more than 3 points.
    MAX_ODD_PHASES = 8, // Up to here any rate is tried, and beyond it only round ones.
    MAX_ODD_CYCLES = 2, // In one interval, likewise.
    MIN_HERTZ = 20,     // Slower ones are mostly housekeeping, and have many phases.
    SLOW_HERTZ = 45,
    MAX_HERTZ = 2000,
    CIRCLE_STEPS = 256,
    MIN_CYCLES = 4,
    COMMON_RATES = 20, // About so many are tried, and so many others.
    OTHER_RATES = 250,
};

#define POSSIBLE_EVIDENCE 0.5
#define LIKELY_EVIDENCE 9.0
#define CERTAIN_EVIDENCE 24.0
#define CERTAIN_SPAN_NS (700 * NS_PER_MS)

#define MAX_LENGTH 0.997          // Of a mean of angles. No look is timed better than that.
#define MAX_BACKGROUND_LENGTH 0.8 // Beyond this the rows' own times leave nothing to compare.
#define MIN_LENGTH_ON_TICKS 0.75
#define MAX_NEAR_DRIFT_HERTZ 2.0
#define LEAST_DRIFT_LIMIT_HERTZ 0.04
#define MAX_LIKELY_DRIFT_HERTZ 0.5 // A loop of fixed work can keep to a rate for a moment.

// So many cycles in so many intervals, in lowest terms.
struct rate {
    unsigned cycles, intervals;
};

// The angles of one trait at one rate, each a number of length 1. The rows within one period give one angle,
// since they may be one event.
struct angles {
    size_t count;
    float complex values[SERIES_MAX_ROWS / 2];
    uint64_t times_ns[SERIES_MAX_ROWS / 2];
};

struct search {
    const struct series *series;
    int64_t interval_ns;
    struct trait traits[MAX_TRAITS];
    size_t trait_count;
    float complex circle[CIRCLE_STEPS];
    float complex row_angles[SERIES_MAX_ROWS]; // At the rate in hand.
    struct angles angles, best_angles;
    struct rhythm best;
};

static unsigned common_divisor(unsigned left, unsigned right) {
    while (right) {
        unsigned rest = left % right;
        left = right;
        right = rest;
    }
    return left;
}

static double hertz_of(struct rate rate, int64_t interval_ns) {
    return (double)NS_PER_SECOND * rate.cycles / ((double)interval_ns * rate.intervals);
}

static bool is_multiple(double number, double step) {
    return fabs(remainder(number, step)) < 1e-4 * number && number > step / 2;
}

// Programs choose round rates, round periods, or a power of two of audio frames, which gives a small
// fraction.
static bool is_worth_trying(struct rate rate, int64_t interval_ns) {
    double hertz = hertz_of(rate, interval_ns);
    if (hertz < MIN_HERTZ && rate.intervals > MAX_ODD_PHASES) return false;
    return rate.intervals == 1 ||
           (rate.intervals <= MAX_ODD_PHASES && rate.cycles <= MAX_ODD_CYCLES * rate.intervals) ||
           is_multiple(hertz, hertz <= 250 ? 10 : 100) || is_multiple(1000 / hertz, hertz >= 25 ? 1 : 10);
}

// The usual rates of frame, audio and control loops, and those at which ticks go furthest wrong.
static bool is_common(struct rate rate, double hertz) {
    return rate.intervals <= 2 || (hertz <= 200 && (is_multiple(hertz, 50) || is_multiple(hertz, 30)));
}

static float squared_length(float complex number) {
    return crealf(number) * crealf(number) + cimagf(number) * cimagf(number);
}

static void add_angle(struct angles *angles, float complex sum, uint64_t time_ns) {
    float square = squared_length(sum);
    if (square < 1e-3F) return;
    angles->values[angles->count] = sum * (1 / sqrtf(square));
    angles->times_ns[angles->count++] = time_ns;
}

static void gather_angles(struct search *search, const struct trait *trait, uint64_t period_ns) {
    const uint64_t *times_ns = search->series->times_ns;
    search->angles.count = 0;
    for (size_t index = 0; index < trait->count;) {
        uint64_t start_ns = times_ns[trait->rows[index]];
        float complex sum = 0;
        do sum += search->row_angles[trait->rows[index++]];
        while (index < trait->count && times_ns[trait->rows[index]] - start_ns < period_ns * 7 / 8);
        add_angle(&search->angles, sum, start_ns);
    }
}

// The evidence in one angle, where the mean of all has that length; and its derivative.
static double surprise(double length) { return (length * length - log(1 - length * length)) / 2; }
static double surprise_slope(double length) { return length + length / (1 - length * length); }

// `background` is the mean over all rows: on a crowded CPU, their own times are not spread evenly.
static double weigh(const struct search *search, struct rate rate, float complex background) {
    const struct angles *angles = &search->angles;
    if (angles->count < MIN_CYCLES) return 0;
    float complex mean = 0;
    for (size_t index = 0; index < angles->count; index++) mean += angles->values[index];
    mean /= (float)angles->count;
    double length = fmin(sqrtf(squared_length(mean)), MAX_LENGTH);
    double usual = sqrtf(squared_length(background)) + 1e-9;
    double along = (crealf(mean) * crealf(background) + cimagf(mean) * cimagf(background)) / usual;
    double each = surprise(length) - surprise(usual) - surprise_slope(usual) * (along - usual);
    // A hypervisor's own timer shifts where some ticks land. A paced loop is at the same place nearly each
    // time.
    bool is_faint =
        length < MIN_LENGTH_ON_TICKS || 2 * angles->count * rate.intervals < search->series->row_count;
    if (search->series->is_on_ticks && is_faint) return 0;
    // Among few phases, chance hits the same one often.
    if (search->series->is_on_ticks)
        each = fmin(each, squared_length(mean - background) * log(rate.intervals));
    return each * (double)(angles->count - 1);
}

static void try_rate(struct search *search, struct rate rate) {
    const struct series *series = search->series;
    double hertz = hertz_of(rate, search->interval_ns), steps_per_ns = hertz * CIRCLE_STEPS / NS_PER_SECOND;
    float complex background = 0;
    for (size_t row = 0; row < series->row_count; row++) {
        double steps = (double)(int64_t)(series->times_ns[row] - series->times_ns[0]) * steps_per_ns;
        background += search->row_angles[row] = search->circle[(int64_t)steps & (CIRCLE_STEPS - 1)];
    }
    background /= (float)series->row_count;
    if (cabsf(background) > MAX_BACKGROUND_LENGTH) return;
    double chance = log((double)search->trait_count * (is_common(rate, hertz) ? COMMON_RATES : OTHER_RATES));
    // At a slow rate with many phases, what is too brief to be seen in most cycles is harmless housekeeping.
    double cycles =
        (double)(series->times_ns[series->row_count - 1] - series->times_ns[0]) * hertz / NS_PER_SECOND;
    double least_angles = hertz < SLOW_HERTZ && rate.intervals > MAX_ODD_PHASES ? cycles * 0.6 : 0;
    for (size_t index = 0; index < search->trait_count; index++) {
        gather_angles(search, &search->traits[index], (uint64_t)(NS_PER_SECOND / hertz));
        if ((double)search->angles.count < least_angles) continue;
        double evidence = weigh(search, rate, background) - chance;
        if (evidence <= search->best.evidence) continue;
        search->best = (struct rhythm){.evidence = evidence, .hertz = hertz, .phase_count = rate.intervals};
        search->best.is_common = is_common(rate, hertz);
        search->best_angles = search->angles;
    }
}

static double seconds_at(const struct angles *angles, size_t index) {
    return (double)(angles->times_ns[index] - angles->times_ns[0]) / NS_PER_SECOND;
}

static double complex turned_back(const struct angles *angles, size_t index, double drift_hertz) {
    return angles->values[index] * cexp(I * 2 * M_PI * drift_hertz * seconds_at(angles, index));
}

static double complex sum_turned_back(const struct angles *angles, double drift_hertz) {
    double complex sum = 0;
    for (size_t index = 0; index < angles->count; index++) sum += turned_back(angles, index, drift_hertz);
    return sum;
}

// The drift that lines the angles up best: on a grid, and then on ever finer ones around the best so far.
static double find_drift(const struct angles *angles, double span) {
    double best = 0, best_length = 0, step = 0.4 / span;
    for (int level = 0, reach = 8; level < 7; level++, step /= 2, reach = 1) {
        double middle = best;
        for (int offset = -reach; offset <= reach; offset++) {
            double length = level && !offset ? 0 : cabs(sum_turned_back(angles, middle + offset * step));
            if (length <= best_length) continue;
            best = middle + offset * step;
            best_length = length;
        }
    }
    return best;
}

// The error is that of the slope of a line through the angles.
static void measure_drift(struct rhythm *rhythm, const struct angles *angles) {
    double count = (double)angles->count, middle = 0, spread = 0, scatter = 0;
    rhythm->span_ns = angles->times_ns[angles->count - 1] - angles->times_ns[0];
    double drift = find_drift(angles, seconds_at(angles, angles->count - 1));
    double complex sum = sum_turned_back(angles, drift);
    for (size_t index = 0; index < angles->count; index++) middle += seconds_at(angles, index) / count;
    for (size_t index = 0; index < angles->count; index++) {
        spread += pow(seconds_at(angles, index) - middle, 2);
        scatter += pow(cimag(turned_back(angles, index, drift) * conj(sum)) / cabs(sum), 2) / (count - 2);
    }
    rhythm->drift_hertz = fabs(drift);
    rhythm->error_hertz = sqrt(scatter / spread) * count / cabs(sum) / (2 * M_PI);
}

struct rhythm rhythm_find(const struct series *series, int64_t interval_ns) {
    struct search *search = memory_resize(NULL, 1, sizeof *search);
    search->series = series;
    search->interval_ns = interval_ns;
    search->best = (struct rhythm){0};
    search->trait_count = traits_find(series, search->traits);
    for (size_t step = 0; search->trait_count && step < CIRCLE_STEPS; step++)
        search->circle[step] = cexpf(I * (float)(2 * M_PI * (double)step / CIRCLE_STEPS));

    for (unsigned intervals = 1; search->trait_count && intervals <= MAX_PHASES; intervals++)
        for (struct rate rate = {1, intervals}; hertz_of(rate, interval_ns) <= MAX_HERTZ; rate.cycles++) {
            // On ticks, a faster rate looks like one of these.
            if (series->is_on_ticks && 2 * rate.cycles > intervals) break;
            if (common_divisor(rate.cycles, intervals) == 1 && is_worth_trying(rate, interval_ns))
                try_rate(search, rate);
        }
    struct rhythm rhythm = search->best;
    if (rhythm.evidence >= POSSIBLE_EVIDENCE) measure_drift(&rhythm, &search->best_angles);
    // Ticks see no drift until it has reached the next phase.
    if (rhythm.span_ns && series->is_on_ticks)
        rhythm.error_hertz =
            fmax(rhythm.error_hertz, 0.5 * NS_PER_SECOND / (rhythm.phase_count * (double)rhythm.span_ns));
    free(search);
    return rhythm;
}

// With n phases and a drift of d, a share is off by up to 1 / (4 d n^2 t) after t seconds.
static double drift_limit_hertz(const struct rhythm *rhythm) {
    return LEAST_DRIFT_LIMIT_HERTZ + 1.0 / (rhythm->phase_count * rhythm->phase_count);
}

enum rhythm_verdict rhythm_judge(const struct rhythm *rhythm) {
    if (rhythm->evidence < POSSIBLE_EVIDENCE) return RHYTHM_NONE;
    double limit = drift_limit_hertz(rhythm), drift = rhythm->drift_hertz, error = rhythm->error_hertz;
    if (drift - 3 * error > limit) return RHYTHM_NONE;
    if (rhythm->evidence >= CERTAIN_EVIDENCE && rhythm->span_ns >= CERTAIN_SPAN_NS && drift + error < limit)
        return RHYTHM_CERTAIN;
    bool is_steady = drift + error < fmin(2 * limit, MAX_LIKELY_DRIFT_HERTZ);
    return rhythm->evidence >= LIKELY_EVIDENCE && is_steady ? RHYTHM_LIKELY : RHYTHM_POSSIBLE;
}

bool rhythm_is_near_common_rate(const struct rhythm *rhythm) {
    return rhythm->is_common && rhythm->evidence >= LIKELY_EVIDENCE &&
           rhythm->drift_hertz < MAX_NEAR_DRIFT_HERTZ;
}
