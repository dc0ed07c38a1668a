#include "query/runtime_blocks.h"

#include "base/memory.h"

#include <fnmatch.h>

// The patterns are fnmatch's, with its extensions.
#define LOADER "*/ld-*.so*"
#define JVM "*/libjvm.so"
#define RUNTIME_MODULES "*/lib@(c|stdc++|c++|c++abi|gcc_s|nss_*).so*"
#define STATIC_RUNTIME "?(<)@(std|__gnu_cxx|alloc)::*"
#define STATIC_EMERGENCY_POOL "_GLOBAL__sub_I_eh_alloc.cc"

enum purpose {
    PURPOSE_NONE,
    PURPOSE_LOADER,
    PURPOSE_STREAMS,
    PURPOSE_LOCALE,
    PURPOSE_NAMES,
    PURPOSE_OTHER,
    PURPOSE_COUNT
};

// None of these gives its caller anything to free. libc's own names for them have a prefix.
#define ANY_OF(names) "*(_)?(GI_)*(_)@(" names ")"
static const char *const keepers[PURPOSE_COUNT] = {
    [PURPOSE_STREAMS] = ANY_OF("IO_?(w)file_doallocate|IO_?(w)doallocbuf|std::ios_base::sync_with_stdio*"),
    [PURPOSE_LOCALE] = ANY_OF("setlocale|?(bind)textdomain|bind_textdomain_codeset|?(d|dc)?(i|n)gettext|"
                              "mb?(s)?(r)towc?(s)|wc?(s)?(r)tomb?(s)|btowc|wcsmbs_load_conv|gconv_load_conf"),
    [PURPOSE_NAMES] =
        ANY_OF("get@(pw|gr|sp)@(nam|uid|gid|ent)?(_r)*(@*)|getgrouplist|initgroups|getlogin?(_r)|"
               "get@(host|serv|proto)by*|nss_*|check_pf|resolv_context_get*|res_?(n)init"),
    [PURPOSE_OTHER] = ANY_OF("tzset*|tz_convert|tzfile_read|@(local|gm|c|mk)time?(_r)|strftime?(_l)|"
                             "cxa_atexit|on_exit|register_atfork|@(set|put)env|add_to_environ|strerror?(_l)|"
                             "strsignal|ttyname|dl@(open|sym|vsym|error)*|pthread_setspecific*|"
                             "std::sys::*::stack_overflow::*"),
};

// Beyond this, the program keeps asking for more: it does not close its files, or join its threads.
enum { MAX_BYTES_OF_PURPOSE = 256 * 1024 };

struct verdict {
    bool is_known, is_runtime;
    enum purpose purpose;
};

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static const char *module_of(const struct profile *profile, const struct profile_function *function) {
    return function->module_id ? PROFILE_ROW(profile, modules, function->module_id)->path : "";
}

// The loader's purpose includes the runtime's constructors, which it calls.
static struct verdict examine(const struct profile *profile, const struct profile_function *function) {
    const char *module = module_of(profile, function);
    if (matches(LOADER, module) || matches(STATIC_EMERGENCY_POOL, function->name))
        return (struct verdict){true, true, PURPOSE_LOADER};
    if (!matches(RUNTIME_MODULES, module) && !matches(STATIC_RUNTIME, function->name))
        return (struct verdict){.is_known = true};
    for (enum purpose purpose = 0; purpose < PURPOSE_COUNT; purpose++)
        if (keepers[purpose] && matches(keepers[purpose], function->name))
            return (struct verdict){true, true, purpose};
    return (struct verdict){true, true, PURPOSE_NONE};
}

// Only the frames below the innermost one of the program's have a say. `verdicts` are by function id.
static enum purpose purpose_of(const struct profile *profile, struct verdict *verdicts, uint32_t stack_id) {
    for (; stack_id; stack_id = PROFILE_ROW(profile, stacks, stack_id)->parent_id) {
        const struct profile_location *location =
            PROFILE_ROW(profile, locations, PROFILE_ROW(profile, stacks, stack_id)->location_id);
        uint32_t function_id = profile->frames.items[location->first_frame].function_id;
        struct verdict *verdict = &verdicts[function_id];
        if (!verdict->is_known) *verdict = examine(profile, PROFILE_ROW(profile, functions, function_id));
        if (!verdict->is_runtime || verdict->purpose) return verdict->purpose;
    }
    return PURPOSE_NONE;
}

bool *runtime_blocks_find(const struct report *report) {
    const struct profile *profile = &report->profile;
    const struct heap_bucket *buckets = report->heap.buckets.items;
    size_t count = report->heap.buckets.count;
    struct verdict *verdicts = memory_zeroed(profile->functions.count + 1, sizeof *verdicts);
    int64_t(*sums)[PURPOSE_COUNT] = memory_zeroed(profile->processes.count + 1, sizeof *sums);
    const int64_t **sum_of = (const int64_t **)memory_zeroed(count, sizeof *sum_of);
    for (size_t index = 0; index < count; index++) {
        int64_t bytes = buckets[index].amounts[HEAP_LEAKED].value;
        enum purpose purpose = bytes ? purpose_of(profile, verdicts, buckets[index].stack_id) : PURPOSE_NONE;
        if (!purpose) continue;
        int64_t *sum = &sums[report_process_of(report, buckets[index].thread_id)->id][purpose];
        *sum += bytes;
        sum_of[index] = sum;
    }
    bool *found = memory_zeroed(count, sizeof *found);
    for (size_t index = 0; index < count; index++)
        found[index] = sum_of[index] && *sum_of[index] <= MAX_BYTES_OF_PURPOSE;
    free((void *)sum_of);
    free(sums);
    free(verdicts);
    return found;
}

bool runtime_blocks_include_site(const struct profile *profile, const struct profile_frame *site) {
    return matches(JVM, module_of(profile, PROFILE_ROW(profile, functions, site->function_id)));
}
