// The findings about what the CPU time went to, and whether there was enough of it to tell.
#ifndef TICKPROF_OUTPUT_VIEWS_WORK_FINDINGS_H
#define TICKPROF_OUTPUT_VIEWS_WORK_FINDINGS_H

#include "output/views/evidence.h"

finding_rule find_start_up, find_unoptimised, find_kernel_heavy, find_too_short, find_too_little_work;

#endif
