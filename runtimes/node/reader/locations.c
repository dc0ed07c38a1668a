#include "runtimes/node/reader/locations.h"

#include "code/jit/names.h"

enum { MAX_DEPTH = 64 };

// Innermost first.
struct nest {
    struct {
        const char *name;
        uint32_t line;
    } levels[MAX_DEPTH];
    size_t depth;
};

// The time of a callee that has no name goes to the line of its call.
static void find_nest(struct nest *nest, const struct generated_code *code, uint64_t address) {
    const struct code_line *place = address - code->start < code->size ? code_map_line(code, address) : NULL;
    uint32_t line = place ? place->line : 0, call = place ? place->call : 0;
    nest->depth = 0;
    for (size_t step = 1; call && call <= code->call_count && step < MAX_DEPTH; step++) {
        const struct code_call *inlined = &code->calls[call - 1];
        nest->levels[nest->depth].name = inlined->callee;
        nest->levels[nest->depth].line = line;
        nest->depth += *inlined->callee != '\0';
        line = inlined->line;
        call = inlined->caller;
    }
    if (call) nest->depth = line = 0;
    nest->levels[nest->depth].name = code->name;
    nest->levels[nest->depth++].line = line;
}

static location_handle add_location(const struct runtime_output *output, const struct nest *nest) {
    struct jit_name names[MAX_DEPTH];
    struct frame_description frames[MAX_DEPTH];
    for (size_t index = 0; index < nest->depth; index++) {
        size_t level = nest->depth - 1 - index;
        names[index] = jit_name_split(nest->levels[level].name);
        frames[index] = jit_name_frame(&names[index]);
        if (frames[index].file) frames[index].line = nest->levels[level].line;
    }
    location_handle location =
        catalog_location(output->catalog, &(struct catalog_location){output->module, 0, frames, nest->depth});
    for (size_t index = 0; index < nest->depth; index++) jit_name_free(&names[index]);
    return location;
}

location_handle node_location(struct map *known, const struct runtime_output *output,
                              const struct generated_code *code, uint64_t address) {
    struct nest nest;
    find_nest(&nest, code, address);
    struct map_key key = {0};
    for (size_t level = 0; level < nest.depth; level++)
        key = map_key_of_string(key.first + nest.levels[level].line, nest.levels[level].name);
    location_handle location = (location_handle)map_get(known, key);
    if (!location) map_put(known, key, location = add_location(output, &nest));
    return location;
}
