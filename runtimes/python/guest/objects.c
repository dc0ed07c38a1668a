#include "runtimes/python/guest/objects.h"

#include "common/bare/bytes.h"

enum { HALF = sizeof(uint32_t) };

bool python_word_is(const struct target_memory *memory, uintptr_t address, uint64_t value) {
    return memory->compare(memory, address, (uint32_t)value) == TARGET_OK &&
           memory->compare(memory, address + HALF, (uint32_t)(value >> 32)) == TARGET_OK;
}

void python_objects_start(struct python_objects *objects, const struct python *python,
                          const struct target_memory *memory) {
    objects->memory = memory;
    objects->python = python;
    for (size_t index = 0; index < COUNT_OF(objects->pages); index++) objects->pages[index] = UINTPTR_MAX;
}

// A freed object may keep its type, but its count is then zero or the allocator's link to another block.
bool python_is_live(struct python_objects *objects, uintptr_t object, enum python_type type) {
    const struct target_memory *memory = objects->memory;
    if (object % sizeof(uintptr_t)) return false;
    uintptr_t page = object / ARCH_PAGE_BYTES, *known = &objects->pages[page % COUNT_OF(objects->pages)];
    uintptr_t type_field = object + PYTHON_OBJECT_TYPE, wanted = objects->python->types[type];
    if (*known == page && type_field / ARCH_PAGE_BYTES == page)
        return python_word(memory, type_field) == wanted && python_word(memory, object) - 1 < UINT32_MAX;

    if (!python_word_is(memory, type_field, wanted) ||
        memory->compare(memory, object + HALF, 0) != TARGET_OK ||
        memory->compare(memory, object, 0) != TARGET_DIFFERS)
        return false;
    *known = page;
    return true;
}
