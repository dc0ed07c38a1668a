#include "metrics/ops.h"

const struct metric_ops allocated_ops = {
    .metric = {METRIC_NAME_ALLOCATED, "Allocated", METRIC_BYTES, METRIC_SUM},
    .analyses = ANALYSES_OF_HEAP,
    .is_sent_by_hooks = true,
};
