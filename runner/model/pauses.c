#include "model/pauses.h"

#include "base/excess.h"

#include <math.h>

void pauses_free(struct pauses *pauses) { VECTOR_FREE(&pauses->history); }

static struct pause_reading carry_on(struct pause_reading reading, uint64_t time_ns) {
    uint64_t since_ns = excess(time_ns, reading.time_ns);
    reading.time_ns += since_ns;
    if (reading.is_paused) reading.paused_ns += since_ns;
    return reading;
}

void pauses_toggle(struct pauses *pauses, uint64_t now_ns) {
    if (pauses->keeps_history) VECTOR_PUSH(&pauses->history, pauses->last_switch);
    pauses->last_switch = carry_on(pauses->last_switch, now_ns);
    pauses->last_switch.is_paused = !pauses->last_switch.is_paused;
}

struct pause_reading pauses_read(const struct pauses *pauses, uint64_t time_ns) {
    if (time_ns >= pauses->last_switch.time_ns || !pauses->history.count)
        return carry_on(pauses->last_switch, time_ns);
    size_t before = VECTOR_COUNT_LEADING(item, &pauses->history, item->time_ns <= time_ns);
    return carry_on(pauses->history.items[before ? before - 1 : 0], time_ns);
}

double pauses_share(struct pause_reading earlier, struct pause_reading later) {
    if (later.time_ns <= earlier.time_ns) return later.is_paused;
    return fmin(1, (double)excess(later.paused_ns, earlier.paused_ns) /
                       (double)(later.time_ns - earlier.time_ns));
}
