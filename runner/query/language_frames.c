#include "query/language_frames.h"

#include "base/map.h"
#include "base/memory.h"
#include "query/languages.h"

#define STAND_IN_MODULE "[runtime]"

// What a stack has become.
struct folded {
    uint32_t stack_id;
    uint32_t root_id;      // Its "[incomplete stack]", or zero.
    uint32_t vm_module_id; // Of its last frame, if that is the VM's.
    bool is_in_runtime;    // Its last frame that is not the system's is the language's or the VM's.
    bool has_language_frame;
    bool has_own_frame; // So it is more than the way from the entry point to a runtime.
    bool ends_in_stand_in;
};

struct folding {
    struct profile *profile;
    struct map stacks;                  // By parent and location.
    uint32_t stand_ins[LANGUAGE_COUNT]; // Locations.
};

static uint32_t extend(struct folding *folding, uint32_t parent_id, uint32_t location_id) {
    struct map_key key = MAP_KEY(parent_id, location_id);
    if (!map_get(&folding->stacks, key)) {
        VECTOR_PUSH(&folding->profile->stacks, {parent_id, location_id});
        map_put(&folding->stacks, key, folding->profile->stacks.count);
    }
    return (uint32_t)map_get(&folding->stacks, key);
}

static uint32_t stand_in_for(struct folding *folding, enum language language) {
    struct profile *profile = folding->profile;
    if (folding->stand_ins[language]) return folding->stand_ins[language];
    VECTOR_PUSH(&profile->modules, {.path = STAND_IN_MODULE, .build_id = ""});
    VECTOR_PUSH(&profile->functions, {.module_id = (uint32_t)profile->modules.count,
                                      .name = language_runtime_label(language),
                                      .kind = FUNCTION_NAMED});
    VECTOR_PUSH(&profile->locations, {.first_frame = profile->frames.count, .frame_count = 1});
    VECTOR_PUSH(&profile->frames, {.function_id = (uint32_t)profile->functions.count,
                                   .location_id = (uint32_t)profile->locations.count});
    return folding->stand_ins[language] = (uint32_t)profile->locations.count;
}

// Where a runtime's first frame hangs.
static uint32_t base_of(const struct folding *folding, const struct folded *caller) {
    if (caller->ends_in_stand_in) return PROFILE_ROW(folding->profile, stacks, caller->stack_id)->parent_id;
    return caller->has_own_frame || caller->has_language_frame ? caller->stack_id : caller->root_id;
}

static struct folded fold_frame(struct folding *folding, struct folded stack, uint32_t location_id,
                                struct code_role role, uint32_t module_id) {
    // In a program that has the VM linked in, the VM's private functions are known only by their callers.
    if (role.kind == CODE_OTHER && module_id && module_id == stack.vm_module_id) return stack;
    if (role.kind == CODE_SYSTEM && stack.is_in_runtime) return stack;
    stack.vm_module_id = role.kind == CODE_VM ? module_id : 0;
    if (role.kind == CODE_VM) {
        stack.is_in_runtime = true;
        if (stack.has_language_frame || stack.ends_in_stand_in) return stack;
        stack.stack_id = extend(folding, base_of(folding, &stack), stand_in_for(folding, role.language));
        stack.ends_in_stand_in = true;
        return stack;
    }
    bool is_language = role.kind == CODE_LANGUAGE;
    stack.stack_id = extend(folding, is_language ? base_of(folding, &stack) : stack.stack_id, location_id);
    if (role.kind == CODE_LABEL) stack.root_id = stack.stack_id;
    stack.is_in_runtime = is_language;
    stack.has_language_frame |= is_language;
    stack.has_own_frame |= role.kind == CODE_OTHER;
    stack.ends_in_stand_in = false;
    return stack;
}

uint32_t *language_frames_fold(struct profile *profile) {
    struct code_role *roles = languages_find_roles(profile);
    if (!roles) return NULL;
    struct folding folding = {.profile = profile};
    size_t count = profile->stacks.count;
    for (size_t id = 1; id <= count; id++) {
        const struct profile_stack *stack = PROFILE_ROW(profile, stacks, id);
        map_put(&folding.stacks, MAP_KEY(stack->parent_id, stack->location_id), id);
    }
    struct folded *folded = memory_zeroed(count + 1, sizeof *folded);
    uint32_t *ids = memory_zeroed(count + 1, sizeof *ids);
    for (size_t id = 1; id <= count; id++) {
        struct profile_stack stack = *PROFILE_ROW(profile, stacks, id);
        size_t owner = PROFILE_ROW(profile, locations, stack.location_id)->first_frame;
        uint32_t function_id = profile->frames.items[owner].function_id;
        folded[id] = fold_frame(&folding, folded[stack.parent_id], stack.location_id, roles[function_id],
                                PROFILE_ROW(profile, functions, function_id)->module_id);
        ids[id] = folded[id].stack_id;
    }
    map_free(&folding.stacks);
    free(folded);
    free(roles);
    return ids;
}
