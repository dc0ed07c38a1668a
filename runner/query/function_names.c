#include "query/function_names.h"

#include "base/map.h"
#include "base/memory.h"
#include "code/symbols/names.h"

#include <inttypes.h>
#include <string.h>

// Functions without a definition may be parts of one, and the names in scripts are their runtimes' own.
static bool may_have_twin(const struct profile *profile, const struct profile_function *function) {
    if (!function->file_id || !function->module_id) return false;
    const char *module = PROFILE_ROW(profile, modules, function->module_id)->path;
    return *module != '[' && strcmp(module, PROFILE_ROW(profile, files, function->file_id)->path) != 0;
}

static const char *file_of(const struct profile *profile, const struct profile_function *function) {
    return basename(PROFILE_ROW(profile, files, function->file_id)->path);
}

// Equal in all builds of a binary, so that their tags agree.
static struct map_key twin_key(const struct profile *profile, const struct profile_function *function) {
    const char *module = basename(PROFILE_ROW(profile, modules, function->module_id)->path);
    return map_key_of_string(map_key_of_string(0, module).first, function->name);
}

// The first function that has this key; `function` if there is none yet.
static const struct profile_function *first_with(struct map *firsts, struct map_key key,
                                                 const struct profile_function *function) {
    if (!map_get_pointer(firsts, key)) map_put_pointer(firsts, key, function);
    return map_get_pointer(firsts, key);
}

enum { DIFFER_IN_FILE = 1, DIFFER_IN_LINE = 2 };

// From twin_key to how the functions of that name differ.
static struct map find_twins(const struct profile *profile) {
    struct map twins = {0}, in_module = {0}, in_file = {0};
    PROFILE_EACH (function, profile, functions) {
        if (!may_have_twin(profile, function)) continue;
        const char *file = file_of(profile, function);
        struct map_key name = map_key_of_string(function->module_id, function->name);
        uint64_t difference = 0;
        if (strcmp(file_of(profile, first_with(&in_module, name, function)), file) != 0)
            difference |= DIFFER_IN_FILE;
        if (first_with(&in_file, map_key_of_string(name.first, file), function)->line != function->line)
            difference |= DIFFER_IN_LINE;
        struct map_key key = twin_key(profile, function);
        if (difference) map_put(&twins, key, map_get(&twins, key) | difference);
    }
    map_free(&in_file);
    map_free(&in_module);
    return twins;
}

void function_names_settle(struct function_names *names, struct profile *profile) {
    struct map twins = find_twins(profile);
    names->namesakes = namesakes_create();
    VECTOR_EACH (function, &profile->functions) {
        const char *plain = function->name;
        uint64_t difference =
            may_have_twin(profile, function) ? map_get(&twins, twin_key(profile, function)) : 0;
        if (difference) {
            const char *file = file_of(profile, function);
            char *tagged = difference & DIFFER_IN_LINE
                               ? memory_format("%s [%s:%" PRIu32 "]", plain, file, function->line)
                               : memory_format("%s [%s]", plain, file);
            VECTOR_PUSH(&profile->strings, tagged);
            function->name = tagged;
        }
        VECTOR_PUSH(&names->by_index, {plain, difference & DIFFER_IN_FILE});
        if (function->kind == FUNCTION_NAMED) namesakes_add(names->namesakes, function->name, strlen(plain));
    }
    map_free(&twins);
}

void function_names_free(struct function_names *names) {
    VECTOR_FREE(&names->by_index);
    namesakes_free(names->namesakes);
}

void function_names_list(const struct function_names *names, const struct profile *profile,
                         uint32_t function_id, string_list *list) {
    VECTOR_PUSH(list, memory_copy_string(names->by_index.items[function_id - 1].plain));
    for (const char *next = PROFILE_ROW(profile, functions, function_id)->aliases; next && *next;) {
        size_t length = strcspn(next, "\n");
        VECTOR_PUSH(list, memory_format("%.*s", (int)length, next));
        next += length + (next[length] != '\0');
    }
}

bool function_names_include(const struct function_names *names, const struct profile *profile,
                            uint32_t function_id, const char *name) {
    string_list all = {0};
    function_names_list(names, profile, function_id, &all);
    bool found = strcmp(PROFILE_ROW(profile, functions, function_id)->name, name) == 0;
    VECTOR_EACH (each, &all) found = found || strcmp(*each, name) == 0;
    string_list_free(&all);
    return found;
}

char *function_names_lasting(const struct function_names *names, const struct profile *profile,
                             uint32_t function_id) {
    const struct function_name *name = &names->by_index.items[function_id - 1];
    return name->tags_file ? memory_format("%s [%s]", name->plain,
                                           file_of(profile, PROFILE_ROW(profile, functions, function_id)))
                           : symbol_without_clone(name->plain);
}
