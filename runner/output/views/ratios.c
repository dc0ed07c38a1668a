#include "output/views/ratios.h"

#include <stdio.h>

const struct ratio ratios[] = {
    [RATIO_IPC] = {"IPC", "instructions_per_cycle", "instructions", "cycles", false},
    [RATIO_CACHE_MISSES] = {"Cache miss", "cache_miss_percent", "cache-misses", "cache-references", true},
    [RATIO_BRANCH_MISSES] = {"Branch miss", "branch_miss_percent", "branch-misses", "branches", true},
    {"L1d miss", "l1_dcache_miss_percent", "L1-dcache-load-misses", "L1-dcache-loads", true},
    {"LLC miss", "llc_miss_percent", "LLC-load-misses", "LLC-loads", true},
    {"dTLB miss", "dtlb_miss_percent", "dTLB-load-misses", "dTLB-loads", true},
    {"Front stall", "frontend_stall_percent", "stalled-cycles-frontend", "cycles", true},
    {"Back stall", "backend_stall_percent", "stalled-cycles-backend", "cycles", true},
    {0},
};

struct short_text ratio_text(const struct ratio *ratio, double part, double whole, bool is_for_people) {
    struct short_text result;
    int digits = !is_for_people ? 4 : ratio->is_percent ? 1 : 2;
    snprintf(result.text, sizeof result.text, "%.*f%s", digits, (ratio->is_percent ? 100 : 1) * part / whole,
             ratio->is_percent && is_for_people ? "%" : "");
    return result;
}
