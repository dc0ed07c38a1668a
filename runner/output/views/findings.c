#include "output/views/findings.h"

#include "output/views/core_findings.h"
#include "output/views/heap_findings.h"
#include "output/views/work_findings.h"
#include "query/in_step.h"

#include <string.h>

#define LARGE_MEMORY_BYTES (100 << 20)
#define FINDING_ALLOCATOR_HEAVY "allocator_heavy"

// The kernel, too, tells its own time from the program's by ticks.
static bool rests_on_shares(finding_rule *applies) {
    return applies == find_unoptimised || applies == find_allocator_heavy || applies == find_kernel_heavy ||
           applies == find_temporary;
}

static bool is_advice_on_sampling(finding_rule *applies) {
    return applies == find_too_short || applies == find_mostly_waiting;
}

// What a run was made for comes first, and what withholds the CPU before how it was used.
static const struct {
    const char *name, *title;
    finding_rule *applies;
    enum { FOR_ANY, FOR_PROGRAM, FOR_SYSTEM } scope; // A machine or a cgroup need not keep its cores busy.
} rules[] = {
    {"growing_heap", "Growing heap", find_growing_heap, FOR_PROGRAM},
    {"never_freed", "Never freed", find_never_freed, FOR_PROGRAM},
    {"temporary", "Temporary allocations", find_temporary, FOR_PROGRAM},
    {"throttled", "Throttled", find_throttled, FOR_ANY},
    {"gil", "Held back by the GIL", find_gil, FOR_PROGRAM},
    {"oversubscribed", "Oversubscribed", find_oversubscribed, FOR_ANY},
    {"mostly_waiting", "Mostly waiting", find_mostly_waiting, FOR_PROGRAM},
    {"unoptimised", "Built without optimisation", find_unoptimised, FOR_ANY},
    {"start_up", "Dominated by process start-up", find_start_up, FOR_PROGRAM},
    {"serial", "Serial", find_serial, FOR_PROGRAM},
    {FINDING_ALLOCATOR_HEAVY, "Allocator-heavy", find_allocator_heavy, FOR_ANY},
    {"kernel_heavy", "Kernel-heavy", find_kernel_heavy, FOR_ANY},
    {FINDING_TOO_SHORT, "Too short to judge", find_too_short, FOR_PROGRAM},
    {FINDING_TOO_SHORT, "Too short to judge", find_too_little_work, FOR_SYSTEM},
};

finding_list findings_of(const struct report *report, const struct run_totals *runs,
                         const struct time_use *use, const struct heap_story *heap) {
    struct evidence evidence = evidence_of(report, runs, use, heap);
    finding_list findings = {0};
    if (!metric_is_in_all_runs(&report->profile, METRIC_NAME_CPU)) return findings;
    for (size_t index = 0; index < COUNT_OF(rules) && findings.count < MAX_FINDINGS; index++) {
        if (rules[index].scope == (evidence_is_of_system(&evidence) ? FOR_PROGRAM : FOR_SYSTEM)) continue;
        if (rests_on_shares(rules[index].applies) && in_step_is_notable(report->total)) continue;
        if (is_advice_on_sampling(rules[index].applies) && findings_is_about_heap(report)) continue;
        struct finding finding = {.name = rules[index].name, .title = rules[index].title};
        if (rules[index].applies(&evidence, &finding)) VECTOR_PUSH(&findings, finding);
    }
    return findings;
}

bool findings_is_about_heap(const struct report *report) {
    return report->profile.runs.items[0].analyses == ANALYSIS_MEMORY;
}

// The hooks need glibc, and see nothing of Java's heap or of Go's.
static bool has_hookable_heap(const struct profile *profile) {
    bool has_libc = false;
    PROFILE_EACH (module, profile, modules) {
        if (strcmp(basename(module->path), "libjvm.so") == 0) return false;
        has_libc |= strcmp(basename(module->path), "libc.so.6") == 0;
    }
    PROFILE_EACH (function, profile, functions)
        if (strcmp(function->name, "runtime.goexit") == 0) return false;
    return has_libc;
}

char *findings_memory_command(const struct report *report, const struct run_totals *runs,
                              const finding_list *findings) {
    const struct run_row *run = &report->profile.runs.items[0];
    bool stands_out = runs->figures[FIGURE_PEAK_MEMORY].value >= LARGE_MEMORY_BYTES;
    VECTOR_EACH (finding, findings) stands_out |= strcmp(finding->name, FINDING_ALLOCATOR_HEAVY) == 0;
    if (!stands_out || run->analyses & ANALYSES_OF_HEAP || !run->source ||
        strcmp(run->source, "preload") != 0 || !has_hookable_heap(&report->profile))
        return NULL;
    return evidence_record_command(&(struct evidence){.report = report, .runs = runs}, ANALYSIS_MEMORY, "");
}

void findings_free(finding_list *findings) {
    VECTOR_EACH (finding, findings) {
        free(finding->evidence);
        free(finding->next_command);
    }
    VECTOR_FREE(findings);
}
