#include "code/image/address_space.h"

#include "base/memory.h"
#include "base/vector.h"

#include <string.h>

struct ended_mapping {
    struct mapping mapping;
    uint64_t end_ns;
};

// Every item holds a reference to its image.
struct address_space {
    VECTOR(struct mapping) live;        // Disjoint, by address.
    VECTOR(struct ended_mapping) ended; // By time; ties in the order of their ending.
};

static struct mapping retained_part(const struct mapping *mapping, uint64_t start, uint64_t end) {
    if (mapping->image) image_retain(mapping->image);
    return (struct mapping){start, end, mapping->bias, mapping->image};
}

static void release(const struct mapping *mapping) {
    if (mapping->image) image_release(mapping->image);
}

static size_t first_live_beyond(const struct address_space *space, uint64_t address) {
    return VECTOR_COUNT_LEADING(mapping, &space->live, mapping->end <= address);
}

static size_t first_ended_after(const struct address_space *space, uint64_t time_ns) {
    return VECTOR_COUNT_LEADING(mapping, &space->ended, mapping->end_ns <= time_ns);
}

static void insert_live(struct address_space *space, struct mapping mapping) {
    size_t index = first_live_beyond(space, mapping.start);
    VECTOR_RESERVE(&space->live, space->live.count + 1);
    struct mapping *item = space->live.items + index;
    memmove(item + 1, item, (space->live.count++ - index) * sizeof *item);
    *item = mapping;
}

static void insert_ended(struct address_space *space, struct mapping mapping, uint64_t time_ns) {
    size_t index = first_ended_after(space, time_ns);
    VECTOR_RESERVE(&space->ended, space->ended.count + 1);
    struct ended_mapping *item = space->ended.items + index;
    memmove(item + 1, item, (space->ended.count++ - index) * sizeof *item);
    *item = (struct ended_mapping){mapping, time_ns};
}

// Takes out one live mapping that overlaps [start, end), with its reference.
static bool take_overlap(struct address_space *space, uint64_t start, uint64_t end, struct mapping *taken) {
    size_t index = first_live_beyond(space, start);
    if (index == space->live.count || space->live.items[index].start >= end) return false;
    struct mapping *item = space->live.items + index;
    *taken = *item;
    memmove(item, item + 1, (--space->live.count - index) * sizeof *item);
    return true;
}

// Ends the part of a taken mapping that is in [start, end), and puts the rest back.
static void cut(struct address_space *space, const struct mapping *taken, uint64_t start, uint64_t end,
                uint64_t time_ns) {
    if (start < taken->start) start = taken->start;
    if (end > taken->end) end = taken->end;
    if (taken->start < start) insert_live(space, retained_part(taken, taken->start, start));
    if (end < taken->end) insert_live(space, retained_part(taken, end, taken->end));
    insert_ended(space, retained_part(taken, start, end), time_ns);
}

struct address_space *address_space_create(void) {
    return memory_zeroed(1, sizeof(struct address_space));
}

struct address_space *address_space_fork(const struct address_space *parent) {
    struct address_space *child = address_space_create();
    for (size_t i = 0; i < parent->live.count; i++) {
        const struct mapping *mapping = &parent->live.items[i];
        VECTOR_PUSH(&child->live, retained_part(mapping, mapping->start, mapping->end));
    }
    return child;
}

void address_space_free(struct address_space *space) {
    if (!space) return;
    VECTOR_EACH (mapping, &space->live) release(mapping);
    VECTOR_EACH (ended, &space->ended) release(&ended->mapping);
    VECTOR_FREE(&space->live);
    VECTOR_FREE(&space->ended);
    free(space);
}

void address_space_add(struct address_space *space, const struct mapping *mapping, uint64_t time_ns) {
    if (mapping->start >= mapping->end) return;
    struct mapping added = retained_part(mapping, mapping->start, mapping->end), old;
    while (take_overlap(space, added.start, added.end, &old)) {
        if (old.image == added.image && old.bias == added.bias) {
            if (old.start < added.start) added.start = old.start;
            if (old.end > added.end) added.end = old.end;
        } else {
            cut(space, &old, added.start, added.end, time_ns);
        }
        release(&old);
    }
    insert_live(space, added);
}

void address_space_remove(struct address_space *space, uint64_t start, uint64_t end, uint64_t time_ns) {
    struct mapping old;
    while (start < end && take_overlap(space, start, end, &old)) {
        cut(space, &old, start, end, time_ns);
        release(&old);
    }
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address,
                                         uint64_t time_ns) {
    for (size_t i = first_ended_after(space, time_ns); i < space->ended.count; i++) {
        const struct mapping *mapping = &space->ended.items[i].mapping;
        if (mapping->start <= address && address < mapping->end) return mapping;
    }
    size_t index = first_live_beyond(space, address);
    if (index == space->live.count || space->live.items[index].start > address) return NULL;
    return &space->live.items[index];
}

const struct mapping *address_space_find_below(const struct address_space *space, uint64_t address) {
    size_t index = first_live_beyond(space, address);
    return index ? &space->live.items[index - 1] : NULL;
}

const struct mapping *address_space_find_from(const struct address_space *space, uint64_t address) {
    size_t index = first_live_beyond(space, address);
    return index < space->live.count ? &space->live.items[index] : NULL;
}

void address_space_forget(struct address_space *space, uint64_t time_ns) {
    size_t dropped = time_ns ? first_ended_after(space, time_ns - 1) : 0;
    if (!dropped) return;
    struct ended_mapping *ended = space->ended.items;
    for (size_t i = 0; i < dropped; i++) release(&ended[i].mapping);
    space->ended.count -= dropped;
    memmove(ended, ended + dropped, space->ended.count * sizeof *ended);
}
