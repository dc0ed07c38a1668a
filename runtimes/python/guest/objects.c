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
    objects->trusts_members = false;
    for (size_t index = 0; index < COUNT_OF(objects->pages); index++) objects->pages[index] = UINTPTR_MAX;
}

// A freed object may keep its type, but its count is then zero or the allocator's link to another block.
static bool is_counted(const struct python_layout *layout, uint64_t count) {
    uint32_t flags = layout->minor >= 14 ? PYTHON_IMMORTAL | PYTHON_STATIC : 0;
    return (uint32_t)count && !(count >> 32 & ~flags);
}

static bool is_counted_by_kernel(const struct python_objects *objects, uintptr_t object) {
    static const uint32_t flags[] = {0, PYTHON_IMMORTAL, PYTHON_IMMORTAL | PYTHON_STATIC, PYTHON_STATIC};
    const struct target_memory *memory = objects->memory;
    for (size_t index = 0; index < (objects->python->layout.minor >= 14 ? COUNT_OF(flags) : 1); index++)
        if (memory->compare(memory, object + HALF, flags[index]) == TARGET_OK)
            return memory->compare(memory, object, 0) == TARGET_DIFFERS;
    return false;
}

// A free-threaded build has a count for the thread that made the object, and one for all others.
static bool is_shared_or_local(const struct target_memory *memory, uintptr_t object) {
    return python_int(memory, object + PYTHON_LOCAL_COUNT) ||
           python_word(memory, object + PYTHON_SHARED_COUNT) > PYTHON_SHARED_COUNT_FLAGS;
}

static bool is_shared_or_local_by_kernel(const struct target_memory *memory, uintptr_t object) {
    if (memory->compare(memory, object + PYTHON_LOCAL_COUNT, 0) == TARGET_DIFFERS ||
        memory->compare(memory, object + PYTHON_SHARED_COUNT + HALF, 0) == TARGET_DIFFERS)
        return true;
    for (uint32_t flags = 0; flags <= PYTHON_SHARED_COUNT_FLAGS; flags++)
        if (memory->compare(memory, object + PYTHON_SHARED_COUNT, flags) != TARGET_DIFFERS) return false;
    return true;
}

bool python_is_live(struct python_objects *objects, uintptr_t object, enum python_type type) {
    const struct target_memory *memory = objects->memory;
    const struct python_layout *layout = &objects->python->layout;
    if (object % sizeof(uintptr_t)) return false;
    uintptr_t page = object / ARCH_PAGE_BYTES, *known = &objects->pages[page % COUNT_OF(objects->pages)];
    uintptr_t type_field = object + layout->object.type, wanted = objects->python->types[type];
    if (*known == page && type_field / ARCH_PAGE_BYTES == page)
        return python_word(memory, type_field) == wanted &&
               (layout->is_free_threaded ? is_shared_or_local(memory, object)
                                         : is_counted(layout, python_word(memory, object)));

    if (!python_word_is(memory, type_field, wanted) ||
        !(layout->is_free_threaded ? is_shared_or_local_by_kernel(memory, object)
                                   : is_counted_by_kernel(objects, object)))
        return false;
    *known = page;
    return true;
}

bool python_is_live_member(struct python_objects *objects, uintptr_t object, enum python_type type) {
    if (!objects->trusts_members || !object) return python_is_live(objects, object, type);
    return python_word(objects->memory, object + objects->python->layout.object.type) ==
           objects->python->types[type];
}

// The length may be that of no object at all, if this one was freed or half made when it was read.
bool python_reaches(struct python_objects *objects, uintptr_t object, enum python_type type, uintptr_t end) {
    const struct target_memory *memory = objects->memory;
    if (!objects->python->layout.is_free_threaded) return true;
    for (uintptr_t page = object / ARCH_PAGE_BYTES + 1; page * ARCH_PAGE_BYTES < end; page++)
        if (memory->compare(memory, page * ARCH_PAGE_BYTES, 0) == TARGET_UNREADABLE) return false;
    return python_is_live(objects, object, type);
}
