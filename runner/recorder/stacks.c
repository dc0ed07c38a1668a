#include "recorder/stacks.h"

#include "base/map.h"
#include "base/memory.h"
#include "code/symbols/symbols.h"

struct stacks {
    struct writer *writer;
    struct unwinder *unwinder;
    struct symbolizer *symbolizer;
    struct map modules;   // By image, or by name.
    struct map locations; // By image and address, or by the name of code without a file.
    struct map images;    // By module id.
};

struct stacks *stacks_create(struct writer *writer, char *const *search_folders) {
    struct stacks *stacks = memory_zeroed(1, sizeof *stacks);
    stacks->writer = writer;
    stacks->unwinder = unwinder_create();
    stacks->symbolizer = symbolizer_create(search_folders);
    return stacks;
}

void stacks_free(struct stacks *stacks) {
    if (!stacks) return;
    unwinder_free(stacks->unwinder);
    symbolizer_free(stacks->symbolizer);
    map_free(&stacks->modules);
    map_free(&stacks->locations);
    map_free(&stacks->images);
    free(stacks);
}

void stacks_take_apart(const struct wire_sample *sample, struct sample_parts *parts) {
    struct event_sample *event = &parts->event;
    event_read_sample(sample, event);
    for (size_t index = 0; index < event->window_count; index++) {
        const struct event_window *window = &event->windows[index];
        parts->windows[index] = (struct stack_window){window->address, window->size, window->bytes};
    }
    parts->snapshot = (struct snapshot){sample->record.time_ns, event->registers, parts->windows,
                                        event->window_count, sample->record.type == WIRE_SAMPLE};
}

const struct unwound_stack *stacks_unwind(struct stacks *stacks, const struct address_space *space,
                                          const struct wire_sample *sample) {
    struct sample_parts parts;
    stacks_take_apart(sample, &parts);
    return unwinder_walk(stacks->unwinder, space, &parts.snapshot);
}

static uint32_t module_of(struct stacks *stacks, const struct image *image) {
    uint32_t id = (uint32_t)map_get(&stacks->modules, MAP_KEY(image, 0));
    if (id) return id;
    struct module_row row = {image_path(image), image_build_id(image), image_problem(image), NULL};
    id = writer_add_module(stacks->writer, &row);
    map_put(&stacks->modules, MAP_KEY(image, 0), id);
    map_put_pointer(&stacks->images, MAP_KEY(id, 0), image);
    return id;
}

static uint32_t location_in_image(struct stacks *stacks, struct image *image, uint64_t address) {
    uint32_t id = (uint32_t)map_get(&stacks->locations, MAP_KEY(image, address));
    if (id) return id;
    struct symbol_frame symbol = symbolizer_lookup(stacks->symbolizer, image, address);
    struct frame_description frame = {.function = symbol.function,
                                      .kind = symbol.named ? FUNCTION_NAMED : FUNCTION_UNNAMED,
                                      .function_address = symbol.function_address};
    id = writer_add_location(stacks->writer, module_of(stacks, image), address, &frame, 1);
    if (id) map_put(&stacks->locations, MAP_KEY(image, address), id);
    return id;
}

uint32_t stacks_location_by_name(struct stacks *stacks, const char *name, enum function_kind kind) {
    struct map_key key = map_key_of_string(kind, name);
    uint32_t id = (uint32_t)map_get(&stacks->locations, key);
    if (id) return id;
    id = writer_add_location(stacks->writer, 0, 0,
                             &(struct frame_description){.function = name, .kind = kind}, 1);
    if (id) map_put(&stacks->locations, key, id);
    return id;
}

uint32_t stacks_location_in_file(struct stacks *stacks, const struct unwound_frame *frame) {
    return location_in_image(stacks, frame->mapping->image, frame->address - frame->mapping->bias);
}

uint32_t stacks_location_of_call(struct stacks *stacks, const struct address_space *space,
                                 uint64_t return_address) {
    const struct mapping *mapping = address_space_find(space, return_address - 1, UINT64_MAX);
    return mapping && mapping->image
               ? location_in_image(stacks, mapping->image, return_address - 1 - mapping->bias)
               : 0;
}

const char *stacks_function_name(struct stacks *stacks, const struct unwound_frame *frame) {
    struct symbol_frame symbol =
        symbolizer_lookup(stacks->symbolizer, frame->mapping->image, frame->address - frame->mapping->bias);
    return symbol.named ? symbol.function : NULL;
}

char *stacks_variable_name(struct stacks *stacks, struct image *image, uint64_t address) {
    return symbolizer_name_variable(stacks->symbolizer, image, address);
}

uint32_t stacks_module_by_name(struct stacks *stacks, const char *name) {
    struct map_key key = map_key_of_string(0, name);
    uint32_t id = (uint32_t)map_get(&stacks->modules, key);
    if (id) return id;
    id = writer_add_module(stacks->writer, &(struct module_row){.path = name, .build_id = ""});
    if (id) map_put(&stacks->modules, key, id);
    return id;
}

struct symbolizer *stacks_symbolizer(const struct stacks *stacks) {
    return stacks->symbolizer;
}

const struct map *stacks_images(const struct stacks *stacks) { return &stacks->images; }

uint32_t stacks_store_label(struct stacks *stacks, const char *label) {
    return writer_intern_stack(stacks->writer, 0, stacks_location_by_name(stacks, label, FUNCTION_LABEL));
}
