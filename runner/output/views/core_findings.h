// The findings about how many cores a program kept busy, and what held it back.
#ifndef TICKPROF_OUTPUT_VIEWS_CORE_FINDINGS_H
#define TICKPROF_OUTPUT_VIEWS_CORE_FINDINGS_H

#include "output/views/evidence.h"

finding_rule find_throttled, find_oversubscribed, find_gil, find_mostly_waiting, find_serial;

bool is_mostly_waiting(const struct evidence *evidence);

#endif
