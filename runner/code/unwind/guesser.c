#include "code/unwind/guesser.h"

#include "code/unwind/arch/derive.h"
#include "code/unwind/known_code.h"

void guesser_free(struct guesser *guesser) {
    map_free(&guesser->follows_call);
    map_free(&guesser->is_direct);
    map_free(&guesser->is_python);
}

// NULL unless the caller is in a readable image.
static const struct mapping *find_caller(const struct guesser *guesser, uint64_t return_address) {
    const struct mapping *mapping = address_space_find(guesser->space, return_address - 1, guesser->time_ns);
    return mapping && mapping->image && image_contents(mapping->image) ? mapping : NULL;
}

static bool ask_about_call(struct guesser *guesser, struct map *answers, bool ask(struct image *, uint64_t),
                           uint64_t address) {
    const struct mapping *mapping = find_caller(guesser, address);
    if (!mapping) return false;
    struct map_key key = MAP_KEY((uintptr_t)mapping->image, address - mapping->bias);
    if (!map_get(answers, key)) map_put(answers, key, 1 + ask(mapping->image, key.second));
    return map_get(answers, key) - 1;
}

bool guesser_is_return_address(struct guesser *guesser, uint64_t address) {
    return ask_about_call(guesser, &guesser->follows_call, known_code_follows_call, address);
}

bool guesser_follows_direct_call(struct guesser *guesser, uint64_t address) {
    return ask_about_call(guesser, &guesser->is_direct, derive_follows_direct_call, address);
}

bool guesser_returns_to_python(struct guesser *guesser, uint64_t address) {
    const struct mapping *mapping = find_caller(guesser, address);
    if (!mapping) return false;
    struct map_key key = MAP_KEY((uintptr_t)mapping->image, 0);
    if (!map_get(&guesser->is_python, key))
        map_put(&guesser->is_python, key, 1 + known_code_is_python(image_contents(mapping->image)));
    return map_get(&guesser->is_python, key) - 1;
}
