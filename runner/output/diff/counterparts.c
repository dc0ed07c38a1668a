#include "output/diff/counterparts.h"

#include "base/memory.h"
#include "common/bare/kernel_name.h"
#include "output/diff/matching.h"

#include <string.h>
#include <sys/param.h>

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

// Not from its samples, since a filter on a function that they have missed leaves none.
static int64_t time_in_step_ns(const struct report *report, const struct thread_row *thread) {
    if (thread->in_step_ns <= 0 || thread->stored_id) return 0;
    const struct report_options *options = &report->options;
    int64_t from_ns = thread->in_step_ns;
    int64_t to_ns =
        thread->end_ns != ROW_UNKNOWN ? thread->end_ns : report_run_of(report, thread->id)->elapsed_ns;
    return options->has_period ? MIN(to_ns, options->to_ns) - MAX(from_ns, options->from_ns)
                               : to_ns - from_ns;
}

int64_t *counterparts_find_in_step_ns(const struct report *report) {
    int64_t *found_ns = memory_zeroed(report->profile.threads.count + 1, sizeof *found_ns);
    struct map sums = {0};
    PROFILE_EACH (thread, &report->profile, threads) {
        int64_t ns = time_in_step_ns(report, thread);
        if (ns <= 0) continue;
        struct map_key role = role_of(report, thread->id, matching_side_of(report, thread->id));
        map_put(&sums, role, MIN(map_get(&sums, role) + (uint64_t)ns, PROFILE_MAX_NS));
    }
    for (uint32_t id = 1; sums.count && id <= report->profile.threads.count; id++) {
        enum side side = matching_side_of(report, id);
        uint64_t other_ns = map_get(&sums, role_of(report, id, side == BEFORE ? AFTER : BEFORE));
        if (other_ns / 2 > map_get(&sums, role_of(report, id, side))) found_ns[id] = (int64_t)other_ns;
    }
    map_free(&sums);
    return found_ns;
}
