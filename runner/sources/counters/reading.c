#include "sources/counters/reading.h"

#include <math.h>
#include <sys/param.h>

// The CPUs' events are enabled, disabled and read one after the other, so their times never quite agree.
#define WHOLE_SHARE 0.99
#define MAX_COUNT 0x1p60

void reading_add(struct reading *sum, struct reading more) {
    sum->value += more.value;
    sum->enabled_ns += more.enabled_ns;
    sum->running_ns += more.running_ns;
}

void reading_add_cpu(struct reading *sum, struct reading more) {
    sum->value += more.value;
    sum->enabled_ns = MAX(sum->enabled_ns, more.enabled_ns);
    sum->running_ns += more.running_ns;
}

double reading_share(struct reading reading) {
    double share = reading.enabled_ns ? (double)reading.running_ns / (double)reading.enabled_ns : 1;
    return share < WHOLE_SHARE ? share : 1;
}

int64_t reading_scale(struct reading reading, uint64_t value) {
    double share = reading_share(reading);
    return llround(fmin((double)value / (share > 0 ? share : 1), MAX_COUNT));
}
