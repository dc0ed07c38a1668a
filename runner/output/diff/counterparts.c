#include "output/diff/counterparts.h"

#include "base/memory.h"
#include "output/diff/matching.h"

#include <string.h>

enum { KERNEL_NAME_LENGTH = 15 };

// The command itself may be a build under another name, which its threads then have unless they take one.
static struct map_key role_of(const struct report *report, uint32_t thread_id, enum side side) {
    const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, thread_id);
    const struct process_row *process = report_process_of(report, thread_id);
    const char *program = report_program_of(report, thread_id)->name;
    bool is_main = thread->tid == process->pid;
    bool has_own_name = !is_main && strncmp(thread->name, program, KERNEL_NAME_LENGTH) != 0;
    struct map_key key = map_key_of_string((uint64_t)side << 1 | is_main, process->parent_id ? program : "");
    return map_key_of_string(key.first, has_own_name ? thread->name : "");
}

int64_t *counterparts_find_in_step_ns(const struct report *report) {
    int64_t *found_ns = memory_zeroed(report->profile.threads.count + 1, sizeof *found_ns);
    struct map sums = {0};
    VECTOR_EACH (bucket, &report->buckets) {
        if (bucket->amount.in_step <= 0) continue;
        struct map_key role = role_of(report, bucket->thread_id, matching_side_of(report, bucket->thread_id));
        map_put(&sums, role, map_get(&sums, role) + (uint64_t)bucket->amount.in_step);
    }
    for (uint32_t id = 1; sums.count && id <= report->profile.threads.count; id++) {
        enum side side = matching_side_of(report, id);
        uint64_t other_ns = map_get(&sums, role_of(report, id, side == BEFORE ? AFTER : BEFORE));
        if (other_ns / 2 > map_get(&sums, role_of(report, id, side))) found_ns[id] = (int64_t)other_ns;
    }
    map_free(&sums);
    return found_ns;
}
