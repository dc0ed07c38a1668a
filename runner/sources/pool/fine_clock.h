// One thread's fine clock: the kernel's task clock, which expires on a high-resolution timer.
//
// One timer of a fixed period locks onto a loop that sleeps: a sample near the end of a turn makes that turn
// longer, which draws the next sample to the same place. So such a thread's clock is staggered. It has
// several slower timers of unrelated periods, and each one's samples shake the others loose.
#ifndef TICKPROF_SOURCES_POOL_FINE_CLOCK_H
#define TICKPROF_SOURCES_POOL_FINE_CLOCK_H

#include "base/error.h"
#include "sources/pool/fine_target.h"

enum { FINE_CLOCK_LEAST_INTERVAL_NS = 100 * 1000, FINE_CLOCK_STAGGERED_TIMERS = 6 };

// Whether this machine has one. The cause follows a colon.
bool fine_clock_is_allowed(struct error *cause);

// The least interval that the kernel will not throttle.
int64_t fine_clock_least_interval_ns(void);

// A period a little below the interval, so that it is in step with no loop of a round frequency.
uint32_t fine_clock_period_for_interval(int64_t interval_ns);

// For a thread that runs in that share of the time.
uint32_t fine_clock_period_for_duty(double duty, bool is_staggered);

// For wire_settings.
int fine_clock_choose_label(void);

// The kernel queues every real-time signal, and sends SIGIO, which kills, once the user's queue is full. So
// such a clock stops by itself after an allowance of signals, and all allowances together fit in the queue.
struct fine_clock {
    int events[FINE_CLOCK_STAGGERED_TIMERS];
    uint32_t event_count;
    struct fine_target target;
    uint32_t allowance, granted; // Zero for a signal that does not queue.
};

// It does not run yet. Here and below, a failure leaves the cause empty where the thread is gone.
bool fine_clock_open(struct fine_clock *clock, const struct fine_target *target, struct wire_fine_slot *slot,
                     int label, bool is_escort, struct error *cause);

// `promised` is the sum of all allowances, which these three keep.

bool fine_clock_start(struct fine_clock *clock, struct wire_fine_slot *slot, uint64_t *promised,
                      struct error *cause);

// Grants more signals if they are due. False where the clock must be closed.
bool fine_clock_refill(struct fine_clock *clock, struct wire_fine_slot *slot, uint64_t *promised,
                       struct error *cause);

void fine_clock_close(struct fine_clock *clock, uint64_t *promised);

#endif
