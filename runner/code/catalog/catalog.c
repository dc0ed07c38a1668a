#include "code/catalog/catalog.h"

#include "base/clock.h"
#include "base/map.h"
#include "base/memory.h"
#include "base/vector.h"
#include "code/symbols/kernel.h"

#define READ_KERNEL_EVERY_NS (10 * NS_PER_SECOND) // At most, for modules and BPF programs that come later.

// A frame_description in less than half the room. Its texts are positions in `texts`, from 1.
struct packed_frame {
    uint64_t function_address;
    uint32_t function, file, function_file;
    uint32_t line, function_line;
    uint16_t kind, is_script;
};

// Native code has no frames here, since the symbolizer has its names.
struct location {
    uint64_t address;
    module_handle module;
    uint32_t first_frame, frame_count;
};

struct catalog {
    struct symbolizer *symbolizer;
    VECTOR(struct catalog_module) modules;
    VECTOR(struct location) locations;
    VECTOR(struct packed_frame) frames;
    struct stacks stacks;
    string_list texts;
    struct map module_handles;   // By image, or by name.
    struct map location_handles; // By image and address, or by description.
    struct map text_numbers;
    VECTOR(struct frame_description) unpacked; // What catalog_describe returns.
    struct kernel_symbols kernel;
    uint64_t kernel_read_ns; // Zero until needed.
};

struct catalog *catalog_create(struct symbolizer *symbolizer) {
    return memory_copy(&(struct catalog){.symbolizer = symbolizer}, sizeof(struct catalog));
}

void catalog_free(struct catalog *catalog) {
    if (!catalog) return;
    VECTOR_FREE(&catalog->modules);
    VECTOR_FREE(&catalog->locations);
    VECTOR_FREE(&catalog->frames);
    VECTOR_FREE(&catalog->unpacked);
    stacks_free(&catalog->stacks);
    string_list_free(&catalog->texts);
    map_free(&catalog->module_handles);
    map_free(&catalog->location_handles);
    map_free(&catalog->text_numbers);
    kernel_symbols_free(&catalog->kernel);
    free(catalog);
}

static uint32_t intern_text(struct catalog *catalog, const char *text) {
    if (!text) return 0;
    struct map_key key = map_key_of_string(0, text);
    uint32_t number = (uint32_t)map_get(&catalog->text_numbers, key);
    if (number) return number;
    VECTOR_PUSH(&catalog->texts, memory_copy_string(text));
    map_put(&catalog->text_numbers, key, catalog->texts.count);
    return (uint32_t)catalog->texts.count;
}

static const char *text_of(const struct catalog *catalog, uint32_t number) {
    return number ? catalog->texts.items[number - 1] : NULL;
}

static module_handle add_module(struct catalog *catalog, struct map_key key, struct catalog_module module) {
    VECTOR_PUSH(&catalog->modules, module);
    map_put(&catalog->module_handles, key, catalog->modules.count);
    return (module_handle)catalog->modules.count;
}

module_handle catalog_module_by_name(struct catalog *catalog, const char *name) {
    struct map_key key = map_key_of_string(0, name);
    module_handle module = (module_handle)map_get(&catalog->module_handles, key);
    if (module) return module;
    return add_module(catalog, key,
                      (struct catalog_module){.path = text_of(catalog, intern_text(catalog, name))});
}

static module_handle module_of_image(struct catalog *catalog, struct image *image, uint64_t address) {
    module_handle module = (module_handle)map_get(&catalog->module_handles, MAP_KEY(image, 0));
    if (module) return module;
    // The file may be gone by the time that anyone asks for a name, so its symbols are read now.
    symbolizer_lookup(catalog->symbolizer, image, address);
    return add_module(catalog, MAP_KEY(image, 0), (struct catalog_module){image_path(image), image});
}

struct catalog_module catalog_module(const struct catalog *catalog, module_handle module) {
    return catalog->modules.items[module - 1];
}

static location_handle add_location(struct catalog *catalog, struct location location) {
    VECTOR_PUSH(&catalog->locations, location);
    return (location_handle)catalog->locations.count;
}

location_handle catalog_location_in_image(struct catalog *catalog, struct image *image, uint64_t address) {
    location_handle location = (location_handle)map_get(&catalog->location_handles, MAP_KEY(image, address));
    if (location) return location;
    location = add_location(
        catalog, (struct location){.address = address, .module = module_of_image(catalog, image, address)});
    map_put(&catalog->location_handles, MAP_KEY(image, address), location);
    return location;
}

const char *catalog_function_name(struct catalog *catalog, struct image *image, uint64_t address) {
    return symbolizer_lookup(catalog->symbolizer, image, address).own_name;
}

// Leaves the frames at the end of `frames`.
static struct location pack(struct catalog *catalog, const struct catalog_location *description) {
    struct location location = {description->address, description->module, (uint32_t)catalog->frames.count,
                                (uint32_t)description->frame_count};
    for (size_t depth = 0; depth < description->frame_count; depth++) {
        const struct frame_description *frame = &description->frames[depth];
        VECTOR_PUSH(&catalog->frames,
                    {frame->function_address, intern_text(catalog, frame->function),
                     intern_text(catalog, frame->file), intern_text(catalog, frame->function_file),
                     frame->line, frame->function_line, frame->kind, frame->is_script});
    }
    return location;
}

location_handle catalog_location(struct catalog *catalog, const struct catalog_location *description) {
    _Static_assert(sizeof(struct packed_frame) == 32, "padding would take part in the key");
    struct location packed = pack(catalog, description);
    struct map_key key = map_key_of_bytes(packed.module, catalog->frames.items + packed.first_frame,
                                          packed.frame_count * sizeof *catalog->frames.items);
    key.second ^= packed.address;
    location_handle location = (location_handle)map_get(&catalog->location_handles, key);
    if (location)
        catalog->frames.count = packed.first_frame;
    else
        map_put(&catalog->location_handles, key, location = add_location(catalog, packed));
    return location;
}

location_handle catalog_location_by_name(struct catalog *catalog, const char *name, enum function_kind kind) {
    struct frame_description frame = {.function = name, .kind = kind};
    return catalog_location(catalog, &(struct catalog_location){.frames = &frame, .frame_count = 1});
}

bool catalog_lacks_kernel_names(const struct catalog *catalog) {
    return catalog->kernel_read_ns && !catalog->kernel.symbols.count;
}

static const char *name_kernel_code(struct catalog *catalog, uint64_t address, uint64_t *start) {
    const char *name = kernel_symbols_find(&catalog->kernel, address, start);
    if (name || catalog_lacks_kernel_names(catalog) ||
        (catalog->kernel_read_ns && clock_now_ns() < catalog->kernel_read_ns + READ_KERNEL_EVERY_NS))
        return name;
    kernel_symbols_read(&catalog->kernel);
    catalog->kernel_read_ns = clock_now_ns();
    return kernel_symbols_find(&catalog->kernel, address, start);
}

location_handle catalog_location_in_kernel(struct catalog *catalog, uint64_t address) {
    struct map_key key = MAP_KEY(&catalog->kernel, address);
    location_handle location = (location_handle)map_get(&catalog->location_handles, key);
    if (location) return location;
    uint64_t start = 0;
    const char *name = name_kernel_code(catalog, address, &start);
    struct frame_description frame = {.function = name ? name : "[kernel code]",
                                      .kind = name ? FUNCTION_NAMED : FUNCTION_UNNAMED};
    location =
        catalog_location(catalog, &(struct catalog_location){catalog_module_by_name(catalog, MODULE_KERNEL),
                                                             name ? address - start : 0, &frame, 1});
    if (name) map_put(&catalog->location_handles, key, location);
    return location;
}

location_handle catalog_provisional_location(struct catalog *catalog,
                                             const struct catalog_location *description) {
    return add_location(catalog, pack(catalog, description));
}

void catalog_describe_anew(struct catalog *catalog, location_handle location,
                           const struct catalog_location *description) {
    catalog->locations.items[location - 1] = pack(catalog, description);
}

static struct frame_description unpack(const struct catalog *catalog, const struct packed_frame *frame) {
    return (struct frame_description){.function = text_of(catalog, frame->function),
                                      .kind = frame->kind,
                                      .function_address = frame->function_address,
                                      .file = text_of(catalog, frame->file),
                                      .line = frame->line,
                                      .function_line = frame->function_line,
                                      .function_file = text_of(catalog, frame->function_file),
                                      .is_script = frame->is_script};
}

static struct frame_description describe_native(struct catalog *catalog, const struct location *location) {
    struct symbol_frame symbol = symbolizer_lookup(
        catalog->symbolizer, catalog_module(catalog, location->module).image, location->address);
    return (struct frame_description){.function = symbol.function,
                                      .aliases = symbol.aliases,
                                      .kind = symbol.named ? FUNCTION_NAMED : FUNCTION_UNNAMED,
                                      .function_address = symbol.function_address};
}

struct catalog_location catalog_describe(struct catalog *catalog, location_handle location) {
    const struct location *known = &catalog->locations.items[location - 1];
    catalog->unpacked.count = 0;
    if (!known->frame_count) VECTOR_PUSH(&catalog->unpacked, describe_native(catalog, known));
    for (size_t depth = 0; depth < known->frame_count; depth++)
        VECTOR_PUSH(&catalog->unpacked, unpack(catalog, &catalog->frames.items[known->first_frame + depth]));
    return (struct catalog_location){known->module, known->address, catalog->unpacked.items,
                                     catalog->unpacked.count};
}

struct stacks *catalog_stacks(struct catalog *catalog) {
    return &catalog->stacks;
}

stack_handle catalog_label_stack(struct catalog *catalog, const char *label) {
    return stacks_extend(&catalog->stacks, 0, catalog_location_by_name(catalog, label, FUNCTION_LABEL));
}
