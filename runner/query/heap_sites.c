#include "query/heap_sites.h"

#include "base/memory.h"
#include "query/allocation_sites.h"
#include "query/runtime_blocks.h"

enum heap_fate heap_fate_of(const struct report *report, const struct process_row *process) {
    const struct run_row *run = PROFILE_ROW(&report->profile, runs, process->run_id);
    bool outlives_period = report->options.has_period && report->options.to_ns < run->elapsed_ns &&
                           (process->end_ns == ROW_UNKNOWN || process->end_ns >= report->options.to_ns);
    if (process->state == PROCESS_RUNNING || outlives_period || report->ends_early) return FATE_RUNNING;
    return process->state == PROCESS_KILLED ? FATE_KILLED : FATE_EXITED;
}

static void add_sum(struct heap_sum *sum, struct amount bytes, struct amount blocks) {
    amount_add(&sum->bytes, bytes);
    amount_add(&sum->blocks, blocks);
}

static void add_bucket(struct heap_sum *sums, const struct amount *amounts, enum heap_fate fate,
                       bool is_runtimes) {
    add_sum(&sums[TOPIC_PEAK], amounts[HEAP_PEAK], amounts[HEAP_PEAK_BLOCKS]);
    if (!is_runtimes)
        add_sum(&sums[fate == FATE_EXITED ? TOPIC_NEVER_FREED : TOPIC_STILL_LIVE], amounts[HEAP_LEAKED],
                amounts[HEAP_LEAKED_BLOCKS]);
    add_sum(&sums[TOPIC_ALLOCATED], amounts[HEAP_ALLOCATED], amounts[HEAP_ALLOCATIONS]);
    add_sum(&sums[TOPIC_TEMPORARY], (struct amount){0}, amounts[HEAP_TEMPORARY]);
}

static bool has_blocks(const struct heap_bucket *bucket) {
    for (enum heap_value value = 0; value < HEAP_VALUE_COUNT; value++)
        if (value != HEAP_RESIDENT && value != HEAP_PEAK_RESIDENT && bucket->amounts[value].value)
            return true;
    return false;
}

struct heap_sites heap_sites_build(const struct report *report, unsigned keys) {
    struct heap_sites sites = {.of_buckets = memory_zeroed(report->heap.buckets.count, sizeof(uint32_t)),
                               .is_runtimes = runtime_blocks_find(report)};
    struct allocation_sites *finder = allocation_sites_create(&report->profile);
    struct map numbers = {0}, programs = {0};
    VECTOR_EACH (bucket, &report->heap.buckets) {
        if (bucket->is_left_out) continue;
        struct subject subject = key_subject_of(
            report, &(struct bucket){.thread_id = bucket->thread_id, .scope_id = bucket->scope_id});
        subject.frame = allocation_sites_find(finder, bucket->stack_id).frame;
        struct map_key key = keys_identity(report, keys | KEY_LINE, subject);
        size_t number = map_get(&numbers, key);
        if (!number || number > sites.list.count) {
            VECTOR_PUSH(&sites.list, {.subject = subject});
            map_put(&numbers, key, number = sites.list.count);
        }
        sites.of_buckets[bucket - report->heap.buckets.items] = (uint32_t)number - 1;
        if (!has_blocks(bucket)) continue;
        enum heap_fate fate = heap_fate_of(report, report_process_of(report, bucket->thread_id));
        bool *is_kept = &sites.is_runtimes[bucket - report->heap.buckets.items];
        if (bucket->amounts[HEAP_LEAKED].value &&
            runtime_blocks_include_site(&report->profile, subject.frame))
            *is_kept = true;
        bool is_runtimes = fate == FATE_EXITED && *is_kept;
        if (is_runtimes) sites.runtime_bytes += bucket->amounts[HEAP_LEAKED].value;
        add_bucket(sites.list.items[number - 1].sums, bucket->amounts, fate, is_runtimes);
        add_bucket(sites.totals, bucket->amounts, fate, is_runtimes);
        sites.has_fate[fate] = true;
        map_put(&programs, keys_identity(report, KEY_COMMAND, subject), true);
    }
    sites.has_several_programs = programs.count > 1;
    map_free(&programs);
    map_free(&numbers);
    allocation_sites_free(finder);
    return sites;
}

void heap_sites_free(struct heap_sites *sites) {
    VECTOR_FREE(&sites->list);
    free(sites->of_buckets);
    free(sites->is_runtimes);
}

const struct heap_site *heap_sites_find_largest(const struct report *report, const struct heap_sites *sites,
                                                enum heap_topic topic) {
    const struct heap_site *largest = NULL;
    int64_t most = 0;
    VECTOR_EACH (site, &sites->list) {
        int64_t value = heap_measure_of(site->sums, topic).value;
        if (value <= most ||
            PROFILE_ROW(&report->profile, functions, site->subject.frame->function_id)->kind ==
                FUNCTION_LABEL)
            continue;
        largest = site;
        most = value;
    }
    return largest;
}
