#include "store/sink/code_rows.h"

void code_rows_free(struct code_rows *rows) {
    VECTOR_FREE(&rows->modules);
    VECTOR_FREE(&rows->locations);
    VECTOR_FREE(&rows->stacks);
    VECTOR_FREE(&rows->unwritten);
    map_free(&rows->images);
}

static uint32_t known_id(const id_list *ids, uint32_t handle) {
    return handle < ids->count ? ids->items[handle] : 0;
}

static uint32_t remember_id(id_list *ids, uint32_t handle, uint32_t id) {
    while (ids->count <= handle) VECTOR_PUSH(ids, 0);
    return ids->items[handle] = id;
}

static uint32_t module_id(struct code_rows *rows, module_handle handle) {
    if (!handle || known_id(&rows->modules, handle)) return known_id(&rows->modules, handle);
    struct catalog_module module = catalog_module(rows->catalog, handle);
    struct module_row row = {.path = module.path,
                             .build_id = module.image ? image_build_id(module.image) : "",
                             .problem = module.image ? image_problem(module.image) : NULL};
    uint32_t id = writer_add_module(rows->writer, &row);
    if (module.image) map_put_pointer(&rows->images, MAP_KEY(id, 0), module.image);
    return remember_id(&rows->modules, handle, id);
}

uint32_t code_rows_location_id(struct code_rows *rows, location_handle handle) {
    if (!handle || known_id(&rows->locations, handle)) return known_id(&rows->locations, handle);
    struct catalog_location location = catalog_describe(rows->catalog, handle);
    return remember_id(&rows->locations, handle,
                       writer_add_location(rows->writer, module_id(rows, location.module), location.address,
                                           location.frames, location.frame_count));
}

void code_rows_update_location(struct code_rows *rows, location_handle location) {
    uint32_t id = known_id(&rows->locations, location);
    if (!id) return;
    struct catalog_location described = catalog_describe(rows->catalog, location);
    writer_replace_location(rows->writer, id, module_id(rows, described.module), described.address,
                            described.frames, described.frame_count);
}

uint32_t code_rows_stack_id(struct code_rows *rows, stack_handle stack) {
    const struct stacks *stacks = catalog_stacks(rows->catalog);
    for (; stack && !known_id(&rows->stacks, stack); stack = stacks_node(stacks, stack)->caller)
        VECTOR_PUSH(&rows->unwritten, stack);
    uint32_t id = known_id(&rows->stacks, stack);
    while (rows->unwritten.count) {
        stack = rows->unwritten.items[--rows->unwritten.count];
        id = writer_add_stack(rows->writer, id,
                              code_rows_location_id(rows, stacks_node(stacks, stack)->location));
        remember_id(&rows->stacks, stack, id);
    }
    return id;
}
