// Open addressing with linear probing; removal shifts entries back, so there are no tombstones.
#include "base/map.h"

#include "base/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

// For short inputs XXH3 merely adds and xors its seed to the bytes, so a small change in one can cancel a
// small change in the other. This spreads a scope over all bits. Zero stays zero: names on disk are made with
// it.
static uint64_t seed_of(uint64_t scope) {
    scope = (scope ^ (scope >> 32)) * 0x9e3779b97f4a7c15U;
    scope = (scope ^ (scope >> 32)) * 0xd6e8feb86659fd93U;
    return scope ^ (scope >> 32);
}

struct map_key map_key_of_bytes(uint64_t scope, const void *bytes, size_t size) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, seed_of(scope));
    return MAP_KEY(hash.low64, hash.high64);
}

struct map_key map_key_of_string(uint64_t scope, const char *text) {
    return map_key_of_bytes(scope, text, strlen(text));
}

static size_t home_of(const struct map *map, struct map_key key) {
    uint64_t hash = key.first * 0x9e3779b97f4a7c15U;
    hash = (hash ^ (hash >> 32) ^ key.second) * 0xd6e8feb86659fd93U;
    return (hash ^ (hash >> 32)) & (map->capacity - 1);
}

// The key's entry, or the unused one where it belongs. The map has a capacity.
static struct map_entry *entry_for(const struct map *map, struct map_key key) {
    for (size_t index = home_of(map, key);; index = (index + 1) & (map->capacity - 1)) {
        struct map_entry *entry = &map->entries[index];
        if (!entry->number || (entry->key.first == key.first && entry->key.second == key.second))
            return entry;
    }
}

static void grow(struct map *map) {
    struct map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 8};
    larger.entries = memory_zeroed(larger.capacity, sizeof *larger.entries);
    MAP_EACH (entry, map) *entry_for(&larger, entry->key) = *entry;
    free(map->entries);
    *map = larger;
}

uint64_t map_get(const struct map *map, struct map_key key) {
    return map->count ? entry_for(map, key)->number : 0;
}

void *map_get_pointer(const struct map *map, struct map_key key) {
    return map->count ? entry_for(map, key)->pointer : NULL;
}

void map_put(struct map *map, struct map_key key, uint64_t number) {
    if ((map->count + 1) * 4 > map->capacity * 3) grow(map);
    struct map_entry *entry = entry_for(map, key);
    map->count += !entry->number;
    *entry = (struct map_entry){.key = key, .number = number};
}

void map_put_pointer(struct map *map, struct map_key key, const void *pointer) {
    map_put(map, key, (uintptr_t)pointer);
}

void map_remove(struct map *map, struct map_key key) {
    if (!map_get(map, key)) return;
    size_t mask = map->capacity - 1, hole = (size_t)(entry_for(map, key) - map->entries);
    for (size_t next = (hole + 1) & mask; map->entries[next].number; next = (next + 1) & mask) {
        bool may_move = ((next - home_of(map, map->entries[next].key)) & mask) >= ((next - hole) & mask);
        if (!may_move) continue;
        map->entries[hole] = map->entries[next];
        hole = next;
    }
    map->entries[hole].number = 0;
    map->count--;
}

void map_free(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}

struct map_entry *map_next(const struct map *map, const struct map_entry *previous) {
    for (size_t index = previous ? (size_t)(previous - map->entries) + 1 : 0; index < map->capacity; index++)
        if (map->entries[index].number) return &map->entries[index];
    return NULL;
}
