#include "output/views/time_use.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>

#define BRIEF_LIFE_NS (300 * NS_PER_MS)

static const char *const allocator_functions[] = {"malloc",
                                                  "calloc",
                                                  "realloc",
                                                  "reallocarray",
                                                  "free",
                                                  "cfree",
                                                  "aligned_alloc",
                                                  "posix_memalign",
                                                  "memalign",
                                                  "_int_malloc",
                                                  "_int_free*",
                                                  "operator new[[(]*",
                                                  "operator delete[[(]*",
                                                  "_rjem_*",
                                                  "mi_malloc*",
                                                  "mi_free*",
                                                  NULL};
static const char *const allocator_modules[] = {"libjemalloc*", "libtcmalloc*", "libmimalloc*",
                                                "libtbbmalloc*", NULL};
static const char *const launching_functions[] = {
    "fork",         "_Fork",  "vfork", "__vfork", "__libc_fork", "posix_spawn",
    "posix_spawnp", "execve", "execv", "execvp",  NULL};

enum role { ROLE_UNDECIDED, ROLE_OTHER, ROLE_ALLOCATOR, ROLE_LAUNCHER, ROLE_PYTHON_THREAD };

// What a stack has in common with all that it calls.
struct stack_traits {
    bool is_incomplete, launches, is_in_python_thread;
    uint32_t allocator_function_id; // The outermost.
};

static bool matches_any(const char *name, const char *const *globs) {
    for (; *globs; globs++)
        if (fnmatch(*globs, name, 0) == 0) return true;
    return false;
}

static enum role role_of(const struct report *report, uint32_t function_id) {
    const char *name = PROFILE_ROW(&report->profile, functions, function_id)->name;
    const char *module = report_module_name(report, function_id);

    if (strcmp(module, "threading.py") == 0) return ROLE_PYTHON_THREAD;

    // A script has such names too.
    if (matches_any(module, (const char *[]){"*.py", "*.js", "[[]*", NULL})) return ROLE_OTHER;
    if (matches_any(name, allocator_functions) || matches_any(module, allocator_modules))
        return ROLE_ALLOCATOR;
    return matches_any(name, launching_functions) && strncmp(module, "lib", strlen("lib")) == 0
               ? ROLE_LAUNCHER
               : ROLE_OTHER;
}

static uint32_t owner_of(const struct report *report, uint32_t stack_id) {
    size_t count;
    return report_frames(report, stack_id, &count)->function_id;
}

static bool has_label(const struct report *report, uint32_t stack_id, const char *label) {
    const struct profile_function *function =
        PROFILE_ROW(&report->profile, functions, owner_of(report, stack_id));
    return function->kind == FUNCTION_LABEL && strcmp(function->name, label) == 0;
}

// By stack id.
static struct stack_traits *find_traits(const struct report *report) {
    const struct profile *profile = &report->profile;
    struct stack_traits *traits = memory_zeroed(profile->stacks.count + 1, sizeof *traits);
    enum role *roles = memory_zeroed(profile->functions.count + 1, sizeof *roles);
    for (uint32_t id = 1; id <= profile->stacks.count; id++) {
        uint32_t owner = owner_of(report, id);
        if (!roles[owner]) roles[owner] = role_of(report, owner);
        traits[id] = traits[PROFILE_ROW(profile, stacks, id)->parent_id];
        traits[id].is_incomplete |= has_label(report, id, LABEL_INCOMPLETE);
        traits[id].launches |= roles[owner] == ROLE_LAUNCHER;
        traits[id].is_in_python_thread |= roles[owner] == ROLE_PYTHON_THREAD;
        if (roles[owner] == ROLE_ALLOCATOR && !traits[id].allocator_function_id)
            traits[id].allocator_function_id = owner;
    }
    free(roles);
    return traits;
}

// Returns the new sum.
static int64_t add_to(struct map *sums, struct map_key key, int64_t ns) {
    uint64_t sum = map_get(sums, key) + (uint64_t)ns;
    if (sum) map_put(sums, key, sum);
    return (int64_t)sum;
}

static void add_code(struct time_use *use, const struct report *report, const struct stack_traits *traits) {
    struct map by_allocator = {0}, by_module = {0};
    int64_t top_allocator_ns = 0;
    VECTOR_EACH (bucket, &report->buckets) {
        if (bucket->is_wait) continue;
        const struct stack_traits *stack = &traits[bucket->stack_id];
        int64_t ns = bucket->amount.value - bucket->clock_value;
        use->sampled_ns += ns;
        if (bucket->is_estimate) use->estimated_ns += ns;
        use->sample_count += bucket->amount.samples;
        if (!stack->is_incomplete) use->whole_stack_count += bucket->amount.samples;
        if (has_label(report, bucket->stack_id, LABEL_START_UP))
            use->start_up_ns += bucket->clock_value;
        else if (has_label(report, bucket->stack_id, LABEL_TEARDOWN))
            use->teardown_ns += bucket->clock_value;
        else
            use->unsampled_ns += bucket->clock_value;

        if (stack->launches) use->launching_ns += ns;
        if (stack->allocator_function_id) {
            use->allocating_ns += ns;
            int64_t sum_ns = add_to(&by_allocator, MAP_KEY(stack->allocator_function_id, 0), ns);
            if (sum_ns > top_allocator_ns) use->allocator_function_id = stack->allocator_function_id;
            top_allocator_ns = MAX(top_allocator_ns, sum_ns);
        }
        uint32_t module_id =
            PROFILE_ROW(&report->profile, functions, owner_of(report, bucket->stack_id))->module_id;
        int64_t module_ns = module_id ? add_to(&by_module, MAP_KEY(module_id, 0), ns) : 0;
        if (module_ns > use->top_module_ns) use->top_module_id = module_id;
        use->top_module_ns = MAX(use->top_module_ns, module_ns);
    }
    map_free(&by_allocator);
    map_free(&by_module);
}

// A thread has a row for each program that it runs, but counts once.
static void add_threads(struct time_use *use, const struct report *report) {
    struct map by_thread = {0};
    int64_t *busiest_ns = memory_zeroed(report->profile.runs.count + 1, sizeof *busiest_ns);
    VECTOR_EACH (bucket, &report->buckets) {
        if (bucket->is_wait) continue;
        const struct thread_row *thread = PROFILE_ROW(&report->profile, threads, bucket->thread_id);
        const struct process_row *process = report_process_of(report, bucket->thread_id);
        int64_t ns =
            add_to(&by_thread, MAP_KEY(process->id, thread->tid), bucket->amount.value - bucket->clock_value);
        busiest_ns[process->run_id] = MAX(busiest_ns[process->run_id], ns);
        if (thread->end_ns != ROW_UNKNOWN && thread->end_ns - thread->start_ns < BRIEF_LIFE_NS)
            use->brief_threads_ns += bucket->amount.value;
    }
    use->working_threads = (int64_t)by_thread.count;
    for (size_t run_id = 1; run_id <= report->profile.runs.count; run_id++)
        use->busiest_ns += busiest_ns[run_id];
    free(busiest_ns);
    map_free(&by_thread);
}

static bool has_free_threaded_python(const struct profile *profile) {
    PROFILE_EACH (module, profile, modules)
        if (fnmatch("*python3.[0-9][0-9]t*", basename(module->path), 0) == 0) return true;
    return false;
}

// Such a thread's rival may be the main thread, which has no frame of that module.
static void add_python_threads(struct time_use *use, const struct report *report,
                               const struct stack_traits *traits) {
    struct process_sums {
        int64_t all_ns, busiest_ns;
    } *processes = memory_zeroed(report->profile.processes.count + 1, sizeof *processes);
    struct map by_thread = {0};
    VECTOR_EACH (bucket, &report->buckets) {
        if (bucket->is_wait) continue;
        const struct process_row *process = report_process_of(report, bucket->thread_id);
        int64_t tid = PROFILE_ROW(&report->profile, threads, bucket->thread_id)->tid;
        if (!traits[bucket->stack_id].is_in_python_thread && tid != process->pid) continue;
        struct process_sums *sums = &processes[process->id];
        int64_t ns = bucket->amount.value - bucket->clock_value;
        int64_t thread_ns = add_to(&by_thread, MAP_KEY(process->id, tid), ns);
        sums->all_ns += ns;
        sums->busiest_ns = MAX(sums->busiest_ns, thread_ns);
    }
    for (size_t id = 1; id <= report->profile.processes.count; id++)
        use->rival_python_ns += processes[id].all_ns - processes[id].busiest_ns;
    map_free(&by_thread);
    free(processes);
}

struct time_use time_use_of(const struct report *report) {
    struct time_use use = {0};
    if (!metric_includes(&report->metric, METRIC_NAME_CPU)) return use;
    use.is_of_whole_runs = !report->is_narrowed;
    struct stack_traits *traits = find_traits(report);
    add_code(&use, report, traits);
    if (!has_free_threaded_python(&report->profile)) add_python_threads(&use, report, traits);
    free(traits);
    add_threads(&use, report);
    return use;
}
