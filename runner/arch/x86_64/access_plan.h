// The inside of arch/access.h's access_plan.
#ifndef TICKPROF_ARCH_X86_64_ACCESS_PLAN_H
#define TICKPROF_ARCH_X86_64_ACCESS_PLAN_H

#include "arch/x86_64/value_graph.h"

struct way {
    struct access_way shown;
    struct value address;
    struct value source; // Of a copy, whose `address` is the destination; else NODE_LOST.
    struct value loaded; // By a pointer chase; else NODE_LOST.
    bool is_fault;
    struct value_graph graph;
};

struct access_plan {
    enum access_verdict verdict;
    size_t way_count;
    struct way ways[];
};

#endif
