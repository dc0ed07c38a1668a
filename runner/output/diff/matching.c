#include "output/diff/matching.h"

#include "base/memory.h"

#include <string.h>

enum { BOTH_SIDES = 1 << BEFORE | 1 << AFTER };

enum side matching_side_of(const struct report *report, uint32_t thread_id) {
    return report_run_of(report, thread_id)->id > report->runs_of_first_path ? AFTER : BEFORE;
}

static void find_sides(struct matching *matching) {
    const struct report *report = matching->report;
    const struct profile *profile = &report->profile;
    uint8_t *sides_of_stacks = memory_zeroed(profile->stacks.count + 1, 1);
    matching->sides_of_modules = memory_zeroed(profile->modules.count + 1, 1);
    VECTOR_EACH (bucket, &report->buckets)
        sides_of_stacks[bucket->stack_id] |= 1 << matching_side_of(report, bucket->thread_id);
    for (size_t id = profile->stacks.count; id > 0; id--) {
        const struct profile_stack *stack = PROFILE_ROW(profile, stacks, id);
        sides_of_stacks[stack->parent_id] |= sides_of_stacks[id];
        matching->sides_of_modules[PROFILE_ROW(profile, locations, stack->location_id)->module_id] |=
            sides_of_stacks[id];
    }
    for (size_t id = 1; id <= profile->modules.count; id++) {
        struct map_key key = map_key_of_string(0, basename(PROFILE_ROW(profile, modules, id)->path));
        if (matching->sides_of_modules[id])
            map_put(&matching->sides_of_names, key,
                    map_get(&matching->sides_of_names, key) | matching->sides_of_modules[id]);
    }
    free(sides_of_stacks);
}

// Code without a name is known by its address, which means nothing in another build.
static char *function_label(const struct matching *matching, uint32_t function_id) {
    const struct profile_function *function = PROFILE_ROW(&matching->report->profile, functions, function_id);
    bool is_lost =
        function->kind == FUNCTION_UNNAMED && matching->sides_of_modules[function->module_id] != BOTH_SIDES;
    return is_lost
               ? memory_copy_string("[unnamed code]")
               : function_names_lasting(&matching->report->names, &matching->report->profile, function_id);
}

static char *label_of(const struct matching *matching, struct subject subject) {
    if (matching->key == KEY_FUNCTION) return function_label(matching, subject.frame->function_id);
    char *label = keys_label(matching->report, matching->key, subject);
    if (matching->key == KEY_FILE) memmove(label, basename(label), strlen(basename(label)) + 1);
    return label;
}

// A module whose name only one side has may have been renamed, so all such modules count as one.
static struct map_key identity(const void *context, unsigned keys, struct subject subject) {
    const struct matching *matching = context;
    uint64_t scope = keys & KEYS_OF_CONTEXT ? matching_side_of(matching->report, subject.thread_id) : 0;
    if (!(keys & matching->key)) return MAP_KEY(scope, 0);
    if (matching->key == KEY_FUNCTION) {
        struct map_key module =
            map_key_of_string(0, report_module_name(matching->report, subject.frame->function_id));
        if (map_get(&matching->sides_of_names, module) == BOTH_SIDES) scope = module.first;
    }
    char *label = label_of(matching, subject);
    struct map_key key = map_key_of_string(scope, label);
    free(label);
    return key;
}

void matching_build(struct matching *matching, const struct report *report, enum key key) {
    *matching = (struct matching){.report = report, .key = key};
    find_sides(matching);
    // The rank only stands in for the side.
    matching->groups = groups_build_with(report, key | KEY_RANK, identity, matching);
}

void matching_free(struct matching *matching) {
    groups_free(&matching->groups);
    map_free(&matching->sides_of_names);
    free(matching->sides_of_modules);
}

char *matching_label(const struct matching *matching, uint32_t group) {
    return label_of(matching, matching->groups.members.items[group]);
}
