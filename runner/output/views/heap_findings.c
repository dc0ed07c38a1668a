#include "output/views/heap_findings.h"

#include <sys/param.h>

#define ALLOCATOR_SHARE 0.3
#define NEVER_FREED_BYTES (16 << 20)
#define NEVER_FREED_SHARE_OF_PEAK 0.1
#define TEMPORARY_SHARE 0.5
#define TEMPORARY_ALLOCATOR_SHARE 0.1

static void lead_to_memory(const struct evidence *evidence, struct finding *finding) {
    finding->next_command = evidence_report_command(evidence, "memory", NULL);
    finding->leads_to_memory = true;
}

bool find_growing_heap(const struct evidence *evidence, struct finding *finding) {
    if (!(finding->evidence = heap_story_growth(evidence->heap))) return false;
    lead_to_memory(evidence, finding);
    return true;
}

// Of one process: the steps of a build each leave their little to the kernel.
static int64_t most_never_freed(const struct report *report, const struct heap_sites *sites) {
    int64_t *sums = memory_zeroed(report->profile.processes.count + 1, sizeof *sums), most = 0;
    VECTOR_EACH (bucket, &report->heap.buckets)
        if (!bucket->is_left_out && !sites->is_runtimes[bucket - report->heap.buckets.items])
            sums[report_process_of(report, bucket->thread_id)->id] += bucket->amounts[HEAP_LEAKED].value;
    PROFILE_EACH (process, &report->profile, processes)
        if (heap_fate_of(report, process) == FATE_EXITED) most = MAX(most, sums[process->id]);
    free(sums);
    return most;
}

bool find_never_freed(const struct evidence *evidence, struct finding *finding) {
    const struct heap_story *heap = evidence->heap;
    const struct heap_site *top = heap_sites_find_largest(evidence->report, &heap->sites, TOPIC_NEVER_FREED);
    if (!top) return false;
    int64_t most = most_never_freed(evidence->report, &heap->sites), highest = 0;
    VECTOR_EACH (peak, &evidence->report->heap.peaks) highest = MAX(highest, peak->bytes);
    if (most < NEVER_FREED_BYTES || (double)most < NEVER_FREED_SHARE_OF_PEAK * (double)highest) return false;
    char *site = heap_story_site(heap, top);
    finding->evidence = memory_format("%s was still allocated at exit, %s of it from %s.",
                                      heap_story_size(heap->sites.totals[TOPIC_NEVER_FREED].bytes).text,
                                      text_percent(top->sums[TOPIC_NEVER_FREED].bytes.value,
                                                   heap->sites.totals[TOPIC_NEVER_FREED].bytes.value)
                                          .text,
                                      site);
    lead_to_memory(evidence, finding);
    free(site);
    return true;
}

// Its site that has most, where blocks that are freed at once cost real time; or NULL.
static const struct heap_site *find_costly_temporaries(const struct evidence *evidence) {
    const struct heap_sites *sites = &evidence->heap->sites;
    if (!evidence->has_enough_samples ||
        seconds_of(evidence->use->allocating_ns) < TEMPORARY_ALLOCATOR_SHARE * evidence->cpu_seconds ||
        (double)sites->totals[TOPIC_TEMPORARY].blocks.value <
            TEMPORARY_SHARE * (double)sites->totals[TOPIC_ALLOCATED].blocks.value)
        return NULL;
    return heap_sites_find_largest(evidence->report, sites, TOPIC_TEMPORARY);
}

bool find_temporary(const struct evidence *evidence, struct finding *finding) {
    const struct heap_sum *totals = evidence->heap->sites.totals;
    const struct heap_site *top = find_costly_temporaries(evidence);
    if (!top) return false;
    char *site = heap_story_site(evidence->heap, top);
    finding->evidence = memory_format(
        "allocating and freeing took %.0f%% of the CPU time, and %.0f%% of the blocks were freed at once, "
        "most often by %s. Reuse a buffer there.",
        percent(seconds_of(evidence->use->allocating_ns), evidence->cpu_seconds),
        percent((double)totals[TOPIC_TEMPORARY].blocks.value, (double)totals[TOPIC_ALLOCATED].blocks.value),
        site);
    lead_to_memory(evidence, finding);
    free(site);
    return true;
}

bool find_allocator_heavy(const struct evidence *evidence, struct finding *finding) {
    const struct time_use *use = evidence->use;
    double seconds = seconds_of(use->allocating_ns);
    if (!evidence->has_enough_samples || !use->allocator_function_id ||
        seconds < ALLOCATOR_SHARE * evidence->cpu_seconds || find_costly_temporaries(evidence))
        return false;
    finding->evidence = memory_format("allocating and freeing memory took %.0f%% of the CPU time.",
                                      percent(seconds, evidence->cpu_seconds));
    if (evidence->heap->sites.totals[TOPIC_ALLOCATED].blocks.value)
        lead_to_memory(evidence, finding);
    else
        finding->next_command = evidence_report_command(
            evidence, "callers",
            PROFILE_ROW(&evidence->report->profile, functions, use->allocator_function_id)->name);
    return true;
}
