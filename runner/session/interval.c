#include "session/interval.h"

#include "base/clock.h"
#include "session/session.h"
#include "sources/pool/fine_clock.h"

#include <math.h>

#define SAME_AS_TICK 0.99 // A tick of 3.333 ms may be given as 3.33.

int64_t interval_choose_ns(double requested_ms, struct error *notice) {
    *notice->text = '\0';
    int64_t tick_ns = session_tick_ns(), requested_ns = llround(requested_ms * NS_PER_MS);
    if (requested_ms <= 0 || (double)requested_ns >= SAME_AS_TICK * (double)tick_ns)
        return session_interval_ns(requested_ms);

    struct error cause;
    if (!fine_clock_is_allowed(&cause)) {
        error_set(
            notice,
            "this kernel's tick is %.3g ms, so that is the interval rather than %g ms. A shorter one needs "
            "the fine clock, which is refused: %s",
            (double)tick_ns / NS_PER_MS, requested_ms, cause.text);
        return tick_ns;
    }
    int64_t least_ns = fine_clock_least_interval_ns();
    if (requested_ns >= least_ns) return requested_ns;
    if (least_ns > tick_ns) least_ns = tick_ns;
    error_set(notice, "%s %.3g ms, so that is the interval rather than %g ms",
              least_ns > FINE_CLOCK_LEAST_INTERVAL_NS
                  ? "kernel.perf_event_max_sample_rate allows no less than"
                  : "the fine clock goes down to",
              (double)least_ns / NS_PER_MS, requested_ms);
    return least_ns;
}
