#include "query/filter.h"

#include "base/memory.h"
#include "base/nearest.h"
#include "query/allocation_sites.h"
#include "query/heap_levels.h"

#include <fnmatch.h>
#include <string.h>

bool filter_parse(const char *text, struct filter *filter, struct error *error) {
    const char *equals = strchr(text, '=');
    if (!equals)
        return error_set(error, "--filter takes KEY=GLOB or KEY!=GLOB, such as 'module=libz*', not '%.200s'",
                         text);
    filter->excludes = equals > text && equals[-1] == '!';
    filter->pattern = equals + 1 + strspn(equals + 1, " ");
    text += strspn(text, " ");
    char *word = memory_format("%.*s", (int)strcspn(text, " !="), text);
    filter->key = key_parse(word, KEYS_OF_GROUPS | KEY_STACK, "--filter", error);
    free(word);
    return filter->key && (*filter->pattern || error_set(error, "--filter '%.200s' has no pattern", text));
}

static bool matches(const struct report *report, const struct filter *filter, struct subject subject) {
    string_list spellings = {0};
    key_list_spellings(report, filter->key, subject, &spellings);
    int flags = filter->key == KEY_MODE ? FNM_CASEFOLD : 0; // The other keys have the program's own names.
    bool found = false;
    VECTOR_EACH (spelling, &spellings)
        found = found || strcmp(filter->pattern, *spelling) == 0 ||
                fnmatch(filter->pattern, *spelling, flags) == 0;
    string_list_free(&spellings);
    return found;
}

// The subjects of a key are all threads, all frames, all modes, or all tasks after "none".
static size_t subject_count(const struct report *report, enum key key) {
    if (key == KEY_MODE) return MODE_COUNT;
    if (key == KEY_TASK) return report->profile.tasks.count + 1;
    return key & KEYS_OF_CONTEXT ? report->profile.threads.count : report->profile.frames.count;
}

static struct subject subject_at(const struct report *report, enum key key, size_t index) {
    if (key == KEY_MODE) return (struct subject){.mode = (enum cpu_mode)index};
    if (key == KEY_TASK) return (struct subject){.task_id = (uint32_t)index};
    if (key & KEYS_OF_CONTEXT) return (struct subject){.thread_id = (uint32_t)index + 1};
    return (struct subject){.frame = &report->profile.frames.items[index]};
}

static void fail_unmatched(const struct report *report, const struct filter *filter, struct error *error) {
    string_list spellings = {0};
    struct map seen = {0};
    for (size_t index = 0; index < subject_count(report, filter->key); index++) {
        struct subject subject = subject_at(report, filter->key, index);
        struct map_key key =
            keys_identity(report, filter->key == KEY_STACK ? KEY_FUNCTION : filter->key, subject);
        if (!map_get(&seen, key)) key_list_spellings(report, filter->key, subject, &spellings);
        map_put(&seen, key, true);
    }
    char *nearest = nearest_phrase(filter->pattern, &spellings);
    if (filter->key == KEY_MODE)
        error_set(error,
                  "there is no mode '%.200s' (the modes are user, kernel, syscall, fault and other-kernel)%s",
                  filter->pattern, nearest);
    else
        error_set(error, "no %s with samples matches '%.200s'%s",
                  key_name(filter->key == KEY_STACK ? KEY_FUNCTION : filter->key), filter->pattern, nearest);
    free(nearest);
    map_free(&seen);
    string_list_free(&spellings);
}

// By index of subject. NULL where a filter that includes matches none.
static bool *match_subjects(const struct report *report, const struct filter *filter, struct error *error) {
    size_t count = subject_count(report, filter->key);
    bool *found = memory_zeroed(count, sizeof *found), has_any = false;
    for (size_t index = 0; index < count; index++)
        has_any |= found[index] = matches(report, filter, subject_at(report, filter->key, index));
    if (has_any || filter->excludes) return found;
    fail_unmatched(report, filter, error);
    free(found);
    return NULL;
}

// By stack id.
static bool *match_stacks(const struct report *report, enum key key, const bool *frames_found) {
    const struct profile *profile = &report->profile;
    bool *found = memory_zeroed(profile->stacks.count + 1, sizeof *found);
    for (uint32_t id = 1; id <= profile->stacks.count; id++) {
        size_t count, first = (size_t)(report_frames(report, id, &count) - profile->frames.items);
        found[id] = key == KEY_STACK && found[PROFILE_ROW(profile, stacks, id)->parent_id];
        for (size_t depth = key == KEY_STACK ? 0 : count - 1; depth < count; depth++)
            found[id] |= frames_found[first + depth];
    }
    return found;
}

static bool *match_sites(const struct profile *profile, const bool *frames_found) {
    struct allocation_sites *sites = allocation_sites_create(profile);
    bool *found = memory_zeroed(profile->stacks.count + 1, sizeof *found);
    for (uint32_t id = 1; id <= profile->stacks.count; id++)
        found[id] = frames_found[allocation_sites_find(sites, id).frame - profile->frames.items];
    allocation_sites_free(sites);
    return found;
}

// By scope id.
static bool *match_scopes(const struct profile *profile, const bool *tasks_found) {
    bool *found = memory_zeroed(profile->scopes.count + 1, sizeof *found);
    for (size_t id = 1; id <= profile->scopes.count; id++)
        found[id] = found[PROFILE_ROW(profile, scopes, id)->parent_id] ||
                    tasks_found[PROFILE_ROW(profile, scopes, id)->task_id];
    found[0] = tasks_found[0];
    return found;
}

// The keys, as a set, by which something is included; or EXCLUDED.
#define EXCLUDED (1U << 31)

static unsigned verdict_of(const struct filter *filter) { return filter->excludes ? EXCLUDED : filter->key; }

// What one filter matches: stacks, scopes or else the subjects of its key.
struct matched {
    const struct filter *filter;
    bool *subjects, *stacks, *scopes;
};
typedef VECTOR(struct matched) matched_list;

static bool match_filter(const struct report *report, const struct filter *filter, matched_list *list,
                         struct error *error) {
    struct matched found = {filter, .subjects = match_subjects(report, filter, error)};
    if (!found.subjects) return false;
    if (filter->key & KEYS_OF_CODE && report->options.filters_sites)
        found.stacks = match_sites(&report->profile, found.subjects);
    else if (!(filter->key & KEYS_OF_CONTEXT))
        found.stacks = match_stacks(report, filter->key, found.subjects);
    if (filter->key == KEY_TASK) found.scopes = match_scopes(&report->profile, found.subjects);
    VECTOR_PUSH(list, found);
    return true;
}

// Whether it passes the filters that have one of these keys.
static bool passes(const matched_list *list, unsigned keys, const struct bucket *bucket) {
    unsigned verdict = 0, required = 0;
    VECTOR_EACH (found, list) {
        const struct filter *filter = found->filter;
        if (!(filter->key & keys)) continue;
        if (!filter->excludes) required |= filter->key;
        if (found->stacks   ? found->stacks[bucket->stack_id]
            : found->scopes ? found->scopes[bucket->scope_id]
                            : found->subjects[filter->key == KEY_MODE ? bucket->mode : bucket->thread_id - 1])
            verdict |= verdict_of(filter);
    }
    return verdict == required;
}

static void narrow(struct report *report, const matched_list *list) {
    bool *is_wanted = memory_zeroed(report->buckets.count, sizeof *is_wanted);
    for (size_t index = 0; index < report->buckets.count; index++)
        is_wanted[index] = passes(list, ~0U, &report->buckets.items[index]);
    report_narrow(report, is_wanted);
    free(is_wanted);
    if (!report->options.keeps_heap) return;
    VECTOR_EACH (of_heap, &report->heap.buckets) {
        struct bucket bucket = {
            .thread_id = of_heap->thread_id, .stack_id = of_heap->stack_id, .scope_id = of_heap->scope_id};
        of_heap->is_left_out |= !passes(list, ~0U, &bucket);
        of_heap->is_of_other_process |= !passes(list, KEY_RANK | KEY_COMMAND | KEY_PROCESS, &bucket);
    }
    heap_levels_settle(report);
}

bool filter_apply(struct report *report, const filter_list *filters, struct error *error) {
    if (!filters->count) return true;
    matched_list list = {0};
    bool is_sound = true;
    VECTOR_EACH (filter, filters) is_sound = is_sound && match_filter(report, filter, &list, error);
    if (is_sound) narrow(report, &list);
    VECTOR_EACH (found, &list) {
        free(found->subjects);
        free(found->stacks);
        free(found->scopes);
    }
    VECTOR_FREE(&list);
    return is_sound;
}

bool filter_admits(const struct report *report, const filter_list *filters, unsigned keys,
                   struct subject subject) {
    unsigned verdict = 0, required = 0;
    VECTOR_EACH (filter, filters) {
        if (!(filter->key & keys) || filter->key == KEY_MODE) continue;
        if (!filter->excludes) required |= filter->key;
        if (matches(report, filter, subject)) verdict |= verdict_of(filter);
    }
    return verdict == required;
}

bool filter_admits_span(const struct report *report, const filter_list *filters,
                        const struct span_row *span) {
    const struct report_options *options = &report->options;
    int64_t end_ns = span->start_ns + span->duration_ns;
    if (options->has_period && (end_ns < options->from_ns || end_ns >= options->to_ns)) return false;
    struct subject subject = {.thread_id = span->thread_id, .task_id = span->task_id};
    return !span->thread_id || filter_admits(report, filters, KEYS_OF_CONTEXT, subject);
}

bool *filter_find_functions(const struct report *report, const char *pattern, struct error *error) {
    const struct profile *profile = &report->profile;
    bool *frames_found = match_subjects(report, &(struct filter){KEY_FUNCTION, false, pattern}, error);
    if (!frames_found) return NULL;
    bool *found = memory_zeroed(profile->functions.count + 1, sizeof *found), is_exact = false;
    for (uint32_t id = 1; id <= profile->functions.count; id++)
        is_exact |= found[id] = function_names_include(&report->names, profile, id, pattern);
    PROFILE_EACH (frame, profile, frames)
        if (!is_exact) found[frame->function_id] = frames_found[frame - profile->frames.items];
    free(frames_found);
    return found;
}
