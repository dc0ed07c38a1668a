#include "query/allocation_sites.h"

#include "base/map.h"
#include "base/memory.h"
#include "query/languages.h"
#include "query/short_name.h"

#include <fnmatch.h>
#include <string.h>

// The patterns are fnmatch's, with its extensions.
#define RUST_LIBRARY_MODULE "*/libstd-*.so"

// An inlined function may have no scope in its name, but has its file.
#define LIBRARY_FILES                                                                                        \
    "@(*/include/?(*/)c++/*|/rustc/*|/rust/deps/*|*/rustc-*/library/*|*/rust/library/*|*/include/"           \
    "*intrin.h|*/bits/string_fortified.h)"
#define LIBRARY_FUNCTIONS "@(_start|*(<|&|mut )@(std|__gnu_cxx|__cxxabiv1|alloc|core|hashbrown)::*)"

// As in "<T as alloc::string::ToString>::to_string". The same with a type of the program's is its own code.
#define BLANKET_FUNCTIONS "<*(&|mut )@([A-Z]|str|\\[*\\]) as @(std|alloc|core)::*"

// Of Python and Node.js by their files, and of Java by its packages.
#define SCRIPT_LIBRARY_FILES "@(node:*|<frozen *|*/lib?(64)/python3.+([0-9])?(t)/!(@(site|dist)-packages/*))"
#define JAVA_LIBRARY_FUNCTIONS "@(java|javax|jdk|sun|com.sun).*"

static const char *const allocators[] = {
    "operator new*",
    "?(__rustc::)__@(rust|rdl|rg)_?(re)alloc*",
    "?(_)Py@(Mem|Object)_*@(alloc|Malloc)*",
    "?(sh_|ruby_|ap_)@(x|e|z|s|ck|safe_|checked_)@(m|c|re|z)alloc?(0|array|_usable)",
    "x@(strdup|strndup|memdup|2nrealloc|nmalloc|palloc)",
    "g_?(try_|slice_)@(?(m|re)alloc|strdup|strndup|memdup)*",
    "CRYPTO_@(*alloc|strdup|memdup)",
    "sqlite3?(_|Db|Mem|Page)@([mM]alloc|[rR]ealloc|Str?(N)Dup)*",
    "@(dbMallocRawFinish|dbReallocFinish|mallocWithAlarm)", // SQLite's too.
    "av_@(?(m|c|re)alloc|strdup)*",
    "@(uv__@(m|c|re)alloc|ngx_?(c)alloc|luaM_*alloc*|l_alloc)",
    "@(os::@(m|re)alloc|AllocateHeap)", // HotSpot's.
};

// Such a name alone proves nothing: `leak_with_malloc` is a site.
#define POSSIBLE_WRAPPERS "*@(alloc|str?(n)dup|memdup)?(ate)?([0z]|_@(array|zero|zeroed|aligned|or_die))"

enum {
    WRAPPER_MIN_CALLERS = 3, // Functions.
    WRAPPER_MAX_HELPERS = 3, // Frames without a name or with a wrapper's, below it in its module.
};

enum role {
    ROLE_OWN,
    ROLE_LANGUAGE,
    ROLE_LANGUAGE_LIBRARY,
    ROLE_VM,
    ROLE_LIBRARY,
    ROLE_ALLOCATOR,
    ROLE_LABEL,
};

struct function_facts {
    enum role role;
    bool may_be_wrapper;
    unsigned caller_count;
};

struct allocation_sites {
    const struct profile *profile;
    struct function_facts *functions; // By id.
    bool *has_language_frame;         // By stack id.
};

static bool matches(const char *pattern, const char *text) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_allocator(const char *name) {
    for (size_t index = 0; index < COUNT_OF(allocators); index++)
        if (matches(allocators[index], name)) return true;
    return false;
}

static struct function_facts examine(const struct profile *profile, const struct profile_function *function,
                                     struct code_role in_language, bool is_in_library) {
    if (function->kind == FUNCTION_LABEL) return (struct function_facts){.role = ROLE_LABEL};
    const char *file = function->file_id ? PROFILE_ROW(profile, files, function->file_id)->path : "";
    if (in_language.kind == CODE_LANGUAGE) {
        bool is_standard = in_language.language == LANGUAGE_JAVA
                               ? matches(JAVA_LIBRARY_FUNCTIONS, function->name)
                               : matches(SCRIPT_LIBRARY_FILES, file);
        return (struct function_facts){.role = is_standard ? ROLE_LANGUAGE_LIBRARY : ROLE_LANGUAGE};
    }
    char *bare = short_name_bare(function->name);
    struct function_facts facts = {.role = ROLE_OWN};
    if (is_allocator(bare))
        facts.role = ROLE_ALLOCATOR;
    else if (in_language.kind == CODE_VM)
        facts.role = ROLE_VM;
    else if (is_in_library || matches(LIBRARY_FILES, file) ||
             matches(LIBRARY_FUNCTIONS, *function->name == '<' ? function->name : bare) ||
             matches(BLANKET_FUNCTIONS, function->name))
        facts.role = ROLE_LIBRARY;
    else
        facts.may_be_wrapper = fnmatch(POSSIBLE_WRAPPERS, bare, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
    free(bare);
    return facts;
}

static void examine_functions(struct allocation_sites *sites) {
    const struct profile *profile = sites->profile;
    struct code_role *roles = languages_find_roles(profile);
    bool *is_library = memory_zeroed(profile->modules.count + 1, sizeof *is_library);
    for (size_t id = 1; id <= profile->modules.count; id++) {
        const char *path = PROFILE_ROW(profile, modules, id)->path;
        is_library[id] = languages_is_system_module(path) || matches(RUST_LIBRARY_MODULE, path);
    }
    for (size_t id = 1; id <= profile->functions.count; id++) {
        const struct profile_function *function = PROFILE_ROW(profile, functions, id);
        sites->functions[id] = examine(profile, function, roles ? roles[id] : (struct code_role){0},
                                       is_library[function->module_id]);
    }
    free(is_library);
    free(roles);
}

static struct allocation_site leaf_of(const struct profile *profile, uint32_t stack_id) {
    if (!stack_id) return (struct allocation_site){0};
    const struct profile_location *location =
        PROFILE_ROW(profile, locations, PROFILE_ROW(profile, stacks, stack_id)->location_id);
    return (struct allocation_site){&profile->frames.items[location->first_frame + location->frame_count - 1],
                                    stack_id};
}

// Without a frame above the root.
static struct allocation_site caller_of(const struct profile *profile, struct allocation_site callee) {
    const struct profile_stack *stack = PROFILE_ROW(profile, stacks, callee.stack_id);
    size_t first = PROFILE_ROW(profile, locations, stack->location_id)->first_frame;
    if (callee.frame == &profile->frames.items[first]) return leaf_of(profile, stack->parent_id);
    return (struct allocation_site){callee.frame - 1, callee.stack_id};
}

static struct function_facts *facts_of(const struct allocation_sites *sites, struct allocation_site place) {
    return &sites->functions[place.frame->function_id];
}

static void examine_stacks(struct allocation_sites *sites) {
    const struct profile *profile = sites->profile;
    struct map calls = {0};
    for (uint32_t id = 1; id <= profile->stacks.count; id++) {
        sites->has_language_frame[id] =
            sites->has_language_frame[PROFILE_ROW(profile, stacks, id)->parent_id];
        for (struct allocation_site callee = leaf_of(profile, id), caller; callee.stack_id == id;
             callee = caller) {
            struct function_facts *facts = facts_of(sites, callee);
            sites->has_language_frame[id] |=
                facts->role == ROLE_LANGUAGE || facts->role == ROLE_LANGUAGE_LIBRARY;
            caller = caller_of(profile, callee);
            if (!facts->may_be_wrapper || !caller.frame) continue;
            struct map_key call = MAP_KEY(callee.frame->function_id, caller.frame->function_id);
            facts->caller_count += !map_get(&calls, call);
            map_put(&calls, call, true);
        }
    }
    map_free(&calls);
}

struct allocation_sites *allocation_sites_create(const struct profile *profile) {
    struct allocation_sites *sites = memory_zeroed(1, sizeof *sites);
    sites->profile = profile;
    sites->functions = memory_zeroed(profile->functions.count + 1, sizeof *sites->functions);
    sites->has_language_frame = memory_zeroed(profile->stacks.count + 1, sizeof *sites->has_language_frame);
    examine_functions(sites);
    examine_stacks(sites);
    return sites;
}

void allocation_sites_free(struct allocation_sites *sites) {
    if (!sites) return;
    free(sites->functions);
    free(sites->has_language_frame);
    free(sites);
}

// Whether the frame is a wrapper, or only does the work of one.
static bool is_in_wrapper(const struct allocation_sites *sites, struct allocation_site place) {
    const struct profile *profile = sites->profile;
    uint32_t module_id = PROFILE_ROW(profile, functions, place.frame->function_id)->module_id;
    for (int depth = 0; place.frame && depth <= WRAPPER_MAX_HELPERS; depth++) {
        const struct profile_function *function = PROFILE_ROW(profile, functions, place.frame->function_id);
        const struct function_facts *facts = facts_of(sites, place);
        if (function->module_id != module_id) return false;
        if (facts->role == ROLE_ALLOCATOR || facts->caller_count >= WRAPPER_MIN_CALLERS) return true;
        if (!facts->may_be_wrapper && function->kind != FUNCTION_UNNAMED) return false;
        place = caller_of(profile, place);
    }
    return false;
}

static bool is_site(const struct allocation_sites *sites, struct allocation_site place) {
    bool is_below_language = sites->has_language_frame[place.stack_id];
    switch (facts_of(sites, place)->role) {
    case ROLE_LANGUAGE: return true;
    case ROLE_VM: return !is_below_language && !is_in_wrapper(sites, place);
    // An extension without source lines is someone else's.
    case ROLE_OWN: return (place.frame->line || !is_below_language) && !is_in_wrapper(sites, place);
    default: return false;
    }
}

struct allocation_site allocation_sites_find(const struct allocation_sites *sites, uint32_t stack_id) {
    struct allocation_site leaf = leaf_of(sites->profile, stack_id), in_library = {0}, in_language = {0};
    for (struct allocation_site place = leaf; place.frame; place = caller_of(sites->profile, place)) {
        // What has started the VM has not asked for this.
        if (in_language.frame && !sites->has_language_frame[place.stack_id]) break;
        if (is_site(sites, place)) return place;
        enum role role = facts_of(sites, place)->role;
        if (!in_library.frame && role == ROLE_LIBRARY) in_library = place;
        if (!in_language.frame && role == ROLE_LANGUAGE_LIBRARY) in_language = place;
    }
    return in_language.frame ? in_language : in_library.frame ? in_library : leaf;
}
