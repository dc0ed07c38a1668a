#include "resolver/own_code.h"

#include "code/image/contents.h"
#include "code/image/elf_section.h"
#include "code/image/exports.h"
#include "common/bare/range.h"
#include "wire/own_code.h"

#include <fnmatch.h>
#include <string.h>

struct library {
    struct range hooks, calls;
};

static struct range section_of(Elf *elf, const char *name) {
    GElf_Shdr header;
    if (!elf_section_find(elf, name, &header)) return (struct range){0};
    return (struct range){header.sh_addr, header.sh_addr + header.sh_size};
}

// NULL where it is not ours. The name only spares other images the reading.
static struct library *read_library(struct image *image) {
    if (fnmatch("libtickprof*.so", basename(image_path(image)), 0) != 0) return NULL;
    const struct image_contents *contents = image_contents(image);
    struct library library = {.hooks = {0, UINTPTR_MAX}}; // Without the file, no callee is taken for ours.
    if (contents)
        library = (struct library){section_of(contents->elf, WIRE_SECTION_OF_HOOKS),
                                   section_of(contents->elf, WIRE_SECTION_OF_CALLS)};
    return library.hooks.end ? memory_copy(&library, sizeof library) : NULL;
}

static const struct library *library_of(struct own_code *own, struct image *image) {
    if (image == own->last_image) return own->last_library;
    struct map_key key = MAP_KEY(image, 0);
    if (!map_get(&own->seen_images, key)) {
        map_put(&own->seen_images, key, true);
        struct library *library = read_library(image);
        if (library) map_put_pointer(&own->libraries, key, library);
    }
    own->last_image = image;
    return own->last_library = map_get_pointer(&own->libraries, key);
}

enum own_role own_code_role(struct resolver *resolver, const struct mapping *mapping, uint64_t address) {
    const struct library *library =
        mapping && mapping->image ? library_of(&resolver->own_code, mapping->image) : NULL;
    if (!library) return OWN_NONE;
    address -= mapping->bias;
    return range_holds(library->calls, address)   ? OWN_CALL
           : range_holds(library->hooks, address) ? OWN_HOOK
                                                  : OWN_WORK;
}

static struct image *find_libc(const struct address_space *space) {
    for (const struct mapping *mapping = address_space_find_from(space, 0); mapping;
         mapping = address_space_find_from(space, mapping->end))
        if (mapping->image && strcmp(basename(image_path(mapping->image)), "libc.so.6") == 0)
            return mapping->image;
    return NULL;
}

uint64_t own_code_find_original(struct resolver *resolver, struct program_code *code,
                                const struct unwound_frame *hook) {
    if (!code->libc) code->libc = find_libc(code->space);
    const char *name =
        catalog_function_name(resolver->catalog, hook->mapping->image, hook->address - hook->mapping->bias);
    if (!name || !code->libc) return 0;

    size_t length = strcspn(name, ". ");
    struct map_key key = map_key_of_bytes((uintptr_t)code->libc, name, length);
    uint64_t known = map_get(&resolver->own_code.originals, key); // The address plus one.
    if (!known) {
        char *bare = memory_format("%.*s", (int)length, name);
        map_put(&resolver->own_code.originals, key, known = image_find_export(code->libc, bare) + 1);
        free(bare);
    }
    return known - 1;
}

void own_code_free(struct own_code *own) {
    MAP_EACH (entry, &own->libraries) free(entry->pointer);
    map_free(&own->libraries);
    map_free(&own->seen_images);
    map_free(&own->originals);
}
