#include "companions/heap/tag_reader.h"

#include "companions/heap/shadow.h"
#include "companions/heap/tag_sizes.h"

#include <stdatomic.h>

// A load may have overwritten the only register with its pointer, which is then still in a variable: the
// function's, or its caller's. These are counts of words.
enum { BELOW_FRAME = 24, ABOVE_FRAME = 16, ABOVE_STACK_POINTER = 12 };

static _Atomic uint32_t recent[WIRE_RECENT_TAGS];
static _Atomic bool has_untagged;

void tag_reader_note_untagged(void) {
    if (!has_untagged) has_untagged = true;
}

struct pointer_list {
    struct wire_tagged_pointer *items;
    size_t count;
};

static void add(struct pointer_list *list, uint64_t value) {
    uint32_t tag = list->count < WIRE_MAX_POINTERS ? shadow_find(value) : 0;
    if (!tag) return;
    for (size_t index = 0; index < list->count; index++)
        if (list->items[index].value == value) return;
    list->items[list->count++] =
        (struct wire_tagged_pointer){value, tag_sizes_read(tag), shadow_find_extent(value)};
    atomic_store_explicit(&recent[tag % WIRE_RECENT_TAGS], tag, memory_order_relaxed);
}

// Those that were copied.
static void add_words(struct pointer_list *list, const struct wire_section *stack, uint64_t start,
                      size_t count) {
    const uint64_t *words = (const uint64_t *)(stack + 1);
    for (size_t step = 0; step < count; step++) {
        uint64_t index = (start + step * sizeof *words - stack->address) / sizeof *words;
        if (index < stack->size / sizeof *words) add(list, words[index]);
    }
}

void tag_reader_read(const uint64_t *registers, const struct wire_section *stack,
                     struct wire_tag_readings *readings) {
    readings->has_untagged = has_untagged;
    for (size_t index = 0; index < WIRE_RECENT_TAGS; index++)
        readings->recent[index] = tag_sizes_read(atomic_load_explicit(&recent[index], memory_order_relaxed));

    struct pointer_list list = {readings->pointers, 0};
    for (size_t index = 0; index < ARCH_REGISTER_COUNT; index++) add(&list, registers[index]);
    if (stack) {
        add_words(&list, stack, registers[ARCH_REGISTER_FP] - BELOW_FRAME * sizeof(uint64_t),
                  BELOW_FRAME + ABOVE_FRAME);
        add_words(&list, stack, registers[ARCH_REGISTER_SP], ABOVE_STACK_POINTER);
    }
    if (list.count < WIRE_MAX_POINTERS) list.items[list.count].reading = (struct wire_tag_reading){0};
}
