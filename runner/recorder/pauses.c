#include "recorder/pauses.h"

#include "recorder/tasks.h"

#include <math.h>

static struct pause_reading carry_on(struct pause_reading reading, uint64_t time_ns) {
    uint64_t since_ns = model_excess(time_ns, reading.time_ns);
    reading.time_ns += since_ns;
    if (reading.is_paused) reading.paused_ns += since_ns;
    return reading;
}

struct pause_reading pauses_read(const struct recorder *recorder) {
    return carry_on(recorder->last_switch, recorder->now_ns);
}

static struct pause_reading read_at(const struct recorder *recorder, uint64_t time_ns) {
    if (time_ns >= recorder->last_switch.time_ns || !recorder->earlier_switches.count)
        return carry_on(recorder->last_switch, time_ns);
    size_t before = VECTOR_COUNT_LEADING(item, &recorder->earlier_switches, item->time_ns <= time_ns);
    return carry_on(recorder->earlier_switches.items[before ? before - 1 : 0], time_ns);
}

void pauses_switch(struct recorder *recorder, bool is_paused) {
    if (recorder->last_switch.is_paused == is_paused) return;
    if (!is_paused) tasks_add_own(recorder, TASK_PAUSE, "[paused]", recorder->last_switch.time_ns);
    if (recorder->run.analyses & ANALYSIS_THREADING)
        VECTOR_PUSH(&recorder->earlier_switches, recorder->last_switch);
    recorder->last_switch = pauses_read(recorder);
    recorder->last_switch.is_paused = is_paused;
}

static double share_between(struct pause_reading earlier, struct pause_reading later) {
    if (later.time_ns <= earlier.time_ns) return later.is_paused;
    return fmin(1, (double)model_excess(later.paused_ns, earlier.paused_ns) /
                       (double)(later.time_ns - earlier.time_ns));
}

double pauses_share_since(const struct recorder *recorder, struct pause_reading earlier) {
    return share_between(earlier, pauses_read(recorder));
}

double pauses_share_between(const struct recorder *recorder, uint64_t start_ns, uint64_t end_ns) {
    return share_between(read_at(recorder, start_ns), read_at(recorder, end_ns));
}
