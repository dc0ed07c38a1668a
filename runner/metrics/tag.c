// The stacks of tags (wire/tags.h). The resolver keeps them, and nothing is stored.
#include "metrics/ops.h"

const struct metric_ops tag_ops = {.analyses = ANALYSIS_ACCESS, .is_sent_by_hooks = true};
