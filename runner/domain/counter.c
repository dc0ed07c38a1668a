#include "domain/counter.h"

#include "base/memory.h"
#include "base/nearest.h"

#include <ctype.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <string.h>

enum { MAX_RAW_DIGITS = 16, SW_CGROUP_SWITCHES = 11 }; // Headers before Linux 5.13 lack the second.

#define HARDWARE(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id

static const struct generic {
    const char *name, *alias;
    uint32_t type;
    uint64_t config;
} generics[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES)},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS)},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES)},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES)},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS)},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES)},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES)},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND)},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND)},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES)},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS)},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN)},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ)},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS)},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS)},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES)},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS)},
    {"cgroup-switches", NULL, PERF_TYPE_SOFTWARE, SW_CGROUP_SWITCHES},
    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK)},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK)},
};

// The three parts of a cache event's name, by the kernel's numbers. Of each the first word is the usual one.
enum { MAX_SPELLINGS = 4 };
typedef const char *const spellings[MAX_SPELLINGS];

static spellings caches[PERF_COUNT_HW_CACHE_MAX] = {
    {"L1-dcache", "l1-d", "l1d", "L1-data"},
    {"L1-icache", "l1-i", "l1i", "L1-instruction"},
    {"LLC", "L2"},
    {"dTLB", "d-tlb", "Data-TLB"},
    {"iTLB", "i-tlb", "Instruction-TLB"},
    {"branch", "bpu", "btb", "bpc"},
    {"node"},
};
static spellings operations[PERF_COUNT_HW_CACHE_OP_MAX] = {
    {"load", "loads", "read"},
    {"store", "stores", "write"},
    {"prefetch", "prefetches", "speculative-read", "speculative-load"},
};
static spellings results[PERF_COUNT_HW_CACHE_RESULT_MAX] = {{"refs", "reference", "ops", "access"},
                                                            {"misses", "miss"}};

static void set_title(struct counter *counter) {
    bool is_of_cpu = strncmp(counter->name, "cpu-", strlen("cpu-")) == 0;
    memcpy(counter->title, counter->name, sizeof counter->title);
    for (char *dash = counter->title; (dash = strchr(dash, '-'));) *dash = ' ';
    if (is_of_cpu)
        memcpy(counter->title, "CPU", strlen("CPU"));
    else if (counter->type != PERF_TYPE_RAW && islower((unsigned char)counter->title[1]))
        counter->title[0] = (char)toupper((unsigned char)counter->title[0]);
}

static bool find_generic(const char *name, struct counter *counter) {
    for (const struct generic *each = generics; each < generics + COUNT_OF(generics); each++) {
        if (strcasecmp(name, each->name) != 0 && (!each->alias || strcasecmp(name, each->alias) != 0))
            continue;
        *counter = (struct counter){.type = each->type, .config = each->config};
        snprintf(counter->name, sizeof counter->name, "%s", each->name);
        return true;
    }
    return false;
}

// Moves past the next part, and returns its number; or stays, and returns `otherwise`.
static int take_part(const char **text, spellings *parts, int count, int otherwise) {
    for (int index = 0; index < count * MAX_SPELLINGS; index++) {
        const char *word = parts[index / MAX_SPELLINGS][index % MAX_SPELLINGS];
        size_t length = word ? strlen(word) : 0;
        if (!word || strncasecmp(*text, word, length) != 0) continue;
        const char *rest = *text + length;
        if (*rest && (*rest != '-' || !rest[1])) continue;
        *text = *rest ? rest + 1 : rest;
        return index / MAX_SPELLINGS;
    }
    return otherwise;
}

static struct counter cache_counter(int cache, int operation, int result) {
    struct counter counter = {.type = PERF_TYPE_HW_CACHE,
                              .config = (uint64_t)(cache | operation << 8 | result << 16)};
    bool is_miss = result == PERF_COUNT_HW_CACHE_RESULT_MISS;
    snprintf(counter.name, sizeof counter.name, "%s-%s%s", caches[cache][0], operations[operation][!is_miss],
             is_miss ? "-misses" : "");
    return counter;
}

static bool find_of_cache(const char *name, struct counter *counter) {
    int cache = take_part(&name, caches, COUNT_OF(caches), -1);
    if (cache < 0 || !*name) return false;
    int operation = take_part(&name, operations, COUNT_OF(operations), PERF_COUNT_HW_CACHE_OP_READ);
    int result = take_part(&name, results, COUNT_OF(results), PERF_COUNT_HW_CACHE_RESULT_ACCESS);
    *counter = cache_counter(cache, operation, result);
    return !*name;
}

static bool find_raw(const char *name, struct counter *counter) {
    if (tolower((unsigned char)*name++) != 'r') return false;
    if (strncasecmp(name, "0x", strlen("0x")) == 0) name += strlen("0x");
    size_t digits = strspn(name, "0123456789abcdefABCDEF");
    if (!digits || digits > MAX_RAW_DIGITS || name[digits]) return false;
    *counter = (struct counter){.type = PERF_TYPE_RAW, .config = strtoull(name, NULL, 16)};
    snprintf(counter->name, sizeof counter->name, "r%04" PRIx64, counter->config);
    return true;
}

bool counter_find(const char *name, struct counter *counter) {
    char *plain = memory_copy_string(name);
    for (char *each = plain; (each = strchr(each, '_'));) *each = '-';
    bool is_found = find_generic(plain, counter) || find_of_cache(plain, counter) || find_raw(plain, counter);
    free(plain);
    if (is_found) set_title(counter);
    return is_found;
}

static bool fail_unknown(const char *name, struct error *error) {
    string_list names = {0};
    for (size_t index = 0; index < COUNT_OF(generics); index++)
        VECTOR_PUSH(&names, memory_copy_string(generics[index].name));
    for (int cache = 0; cache < PERF_COUNT_HW_CACHE_MAX; cache++)
        for (int kind = 0; kind < 2 * PERF_COUNT_HW_CACHE_OP_MAX; kind++)
            VECTOR_PUSH(&names, memory_copy_string(cache_counter(cache, kind / 2, kind % 2).name));
    char *nearest = nearest_phrase(name, &names);
    error_set(
        error,
        "--event takes the kernel's generic events, such as page-faults, cycles or LLC-load-misses, and "
        "raw codes, such as r01c2, not '%s'%s",
        name, nearest);
    free(nearest);
    string_list_free(&names);
    return false;
}

size_t counter_list_index(const struct counter_list *list, const struct counter *counter) {
    size_t index = 0;
    while (index < list->count && strcmp(list->items[index].name, counter->name) != 0) index++;
    return index;
}

static bool add_named(struct counter_list *list, char *name, struct error *error) {
    char *modifier = strchr(name, ':');
    bool is_user_only = modifier && strcasecmp(modifier, ":u") == 0;
    if (modifier) *modifier++ = '\0';
    struct counter counter;
    if (!counter_find(name, &counter)) {
        if (modifier) modifier[-1] = ':';
        return fail_unknown(name, error);
    }
    if (modifier && !is_user_only)
        return error_set(error, "of perf's modifiers --event takes only ':u', for user mode, not ':%s'",
                         modifier);
    if (is_user_only && counter_is_of_kernel_only(&counter))
        return error_set(error, "%s happen only in the kernel, so they cannot have ':u'", counter.name);
    counter.is_user_only = is_user_only;
    size_t index = counter_list_index(list, &counter);
    if (index < list->count)
        return list->items[index].is_user_only == is_user_only ||
               error_set(error, "--event takes %s with ':u' or without, not both", counter.name);
    if (list->count == COUNTER_MAX) return error_set(error, "--event takes at most %d events", COUNTER_MAX);
    list->items[list->count++] = counter;
    return true;
}

bool counter_list_parse(struct counter_list *list, const char *names, struct error *error) {
    char *copy = memory_copy_string(names), *rest = copy;
    bool is_valid = true;
    for (char *name; is_valid && (name = strsep(&rest, ","));) {
        name += strspn(name, " ");
        for (size_t length = strlen(name); length && name[length - 1] == ' ';) name[--length] = '\0';
        is_valid =
            *name ? add_named(list, name, error)
                  : error_set(error, "--event has an empty name in '%s'; write it as in cycles,page-faults",
                              names);
    }
    free(copy);
    return is_valid;
}

const char *counter_generic_name(size_t index) {
    return index < COUNT_OF(generics) ? generics[index].name : NULL;
}

bool counter_needs_pmu(const struct counter *counter) { return counter->type != PERF_TYPE_SOFTWARE; }

bool counter_is_clock(const struct counter *counter) {
    return counter->type == PERF_TYPE_SOFTWARE &&
           (counter->config == PERF_COUNT_SW_CPU_CLOCK || counter->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool counter_is_of_kernel_only(const struct counter *counter) {
    return counter->type == PERF_TYPE_SOFTWARE &&
           (counter->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
            counter->config == PERF_COUNT_SW_CPU_MIGRATIONS || counter->config == SW_CGROUP_SWITCHES);
}

bool counter_has_escort(const struct counter *counter) {
    return counter->type == PERF_TYPE_SOFTWARE &&
           (counter->config == PERF_COUNT_SW_PAGE_FAULTS || counter->config == PERF_COUNT_SW_PAGE_FAULTS_MIN);
}

bool counter_list_has_escort(const struct counter_list *list) {
    for (size_t index = 0; list && index < list->count; index++)
        if (counter_has_escort(&list->items[index])) return true;
    return false;
}

struct counter counter_of_figure(enum figure figure) {
    struct counter counter = {0};
    counter_find(figure_name(figure), &counter);
    return counter;
}

enum figure counter_figure(const struct counter *counter) {
    enum figure figure = FIGURE_FIRST_OF_PMU;
    while (figure < FIGURE_COUNT && strcmp(counter_of_figure(figure).name, counter->name) != 0) figure++;
    return figure;
}
