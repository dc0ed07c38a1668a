// What this machine allows of perf, which tickprof can do without.
#ifndef TICKPROF_DOCTOR_PERF_FEATURES_H
#define TICKPROF_DOCTOR_PERF_FEATURES_H

#include "base/error.h"

struct perf_feature {
    const char *name;
    bool (*works)(struct error *words); // The words say what it is for or, after a refusal, why.
};

// Ends with a zeroed entry.
extern const struct perf_feature perf_features[];

#endif
