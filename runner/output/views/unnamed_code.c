#include "output/views/unnamed_code.h"

#include "base/memory.h"
#include "base/text.h"
#include "code/symbols/debug_file.h"
#include "os/packages.h"

#include <elfutils/libdwelf.h>
#include <string.h>

enum { MIN_PERCENT = 5, MIN_SAMPLES = 10, MAX_LISTED = 4 };

struct stripped {
    const struct module_row *module;
    struct amount unnamed;
};

static int compare_largest_first(const void *left_item, const void *right_item) {
    const struct stripped *left = left_item, *right = right_item;
    int order = COMPARE(right->unnamed.value, left->unnamed.value);
    return order ? order : COMPARE(left->module, right->module);
}

// One for each module, the largest first.
static struct stripped *sum_modules(const struct report *report) {
    const struct profile *profile = &report->profile;
    struct stripped *sums = memory_zeroed(profile->modules.count, sizeof *sums);
    PROFILE_EACH (module, profile, modules) sums[module - profile->modules.items].module = module;
    VECTOR_EACH (bucket, &report->buckets) {
        const struct profile_function *function =
            PROFILE_ROW(profile, functions, report_leaf(report, bucket->stack_id)->function_id);
        if (function->kind == FUNCTION_UNNAMED && function->module_id)
            amount_add(&sums[function->module_id - 1].unnamed, bucket->amount);
    }
    qsort(sums, profile->modules.count, sizeof *sums, compare_largest_first);
    return sums;
}

// The file at the module's path tells its package and its link, if it is still the one that was profiled.
// NULL where it is not stripped, or is no binary.
static char *advise(const struct module_row *module) {
    struct debug_file file;
    const char *id = module->build_id;
    bool is_here = debug_file_open(&file, module->path) && strcmp(file.build_id, id) == 0;
    bool is_stripped = is_here ? !elf_file_has_symbols(file.elf) : *id;
    char *package = is_here && is_stripped ? packages_debug_package_of(module->path) : NULL;
    GElf_Word checksum;
    const char *link = is_here ? dwelf_elf_gnu_debuglink(file.elf, &checksum) : NULL;
    char *advice = NULL;
    if (package)
        advice = memory_format("install %s, or set DEBUGINFOD_URLS, and run `tickprof symbolize`", package);
    else if (is_stripped && link)
        advice =
            memory_format("run `tickprof symbolize` with a --search-dir that has its debug file, %s", link);
    else if (is_stripped && *id)
        advice = memory_format("run `tickprof symbolize` with a --search-dir that has its debug file or an "
                               "unstripped copy, with the build id %s",
                               id);
    else if (is_stripped)
        advice =
            memory_copy_string("it has no build id to find a debug file by, so record an unstripped build");
    free(package);
    debug_file_close(&file);
    return advice;
}

void unnamed_code_print(const struct report *report, const struct page *page) {
    struct stripped *sums = sum_modules(report);
    for (size_t index = 0, listed = 0; index < report->profile.modules.count && listed < MAX_LISTED;
         index++) {
        const struct stripped *sum = &sums[index];
        if (sum->unnamed.samples < MIN_SAMPLES ||
            sum->unnamed.value < report->total.value / 100 * MIN_PERCENT)
            continue;
        // One with a problem has a line of its own in the summary.
        char *advice = *sum->module->path == '/' && !sum->module->problem ? advise(sum->module) : NULL;
        if (!advice) continue;
        if (!listed++) {
            page_print_blank_line(page);
            page_print_line(page, "Code without names:");
        }
        page_print_line(page, "  %s in %s: %s", text_percent(sum->unnamed.value, report->total.value).text,
                        basename(sum->module->path), advice);
        free(advice);
    }
    free(sums);
}
