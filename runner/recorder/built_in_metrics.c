#include "recorder/built_in_metrics.h"

#define HEAP_METRICS(X) X(allocations) X(temporary) X(leaked) X(leaked_blocks)
#define ALL_OPS(X)                                                                                           \
    WIRE_METRICS(X)                                                                                          \
    HEAP_METRICS(X)                                                                                          \
    X(tasks) X(unread) X(counters) X(system) X(step) X(resident) X(unseen) X(heap_table) X(data)
#define DECLARE_OPS(name) extern const struct metric_ops name##_ops;
#define OPS_ADDRESS(name) &name##_ops,

ALL_OPS(DECLARE_OPS)
const struct metric_ops *const built_in_metrics[] = {ALL_OPS(OPS_ADDRESS) NULL};
