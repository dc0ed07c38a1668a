// What the tests of images, unwinding and symbols share.
#ifndef TICKPROF_TESTS_PROCESS_CODE_H
#define TICKPROF_TESTS_PROCESS_CODE_H

#include "base/memory.h"
#include "code/image/address_space.h"
#include "code/symbols/symbols.h"
#include "os/process_maps.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define FIXTURE(name) BUILD_DIR "/tests/fixtures/" name

struct process_code {
    int pid;
    struct image_cache *images;
    struct address_space *space;
    struct symbolizer *symbolizer;
};

static inline void process_code_add(const struct process_map *map, void *context) {
    struct process_code *code = context;
    struct mapping mapping = {.start = map->start, .end = map->end};
    if (map->path) {
        struct image_request request = {map->path, .descriptor = -1, .pid = code->pid, .address = map->start};
        mapping.image = image_cache_get(code->images, &request);
        assert_true(image_bias_of(mapping.image, map->start, map->file_offset, &mapping.bias));
    }
    address_space_add(code->space, &mapping, 0);
    image_release(mapping.image);
}

static inline void process_code_refresh(struct process_code *code) {
    assert_true(process_maps_read(code->pid, process_code_add, code));
}

static inline struct process_code process_code_open(int pid) {
    struct process_code code = {pid, image_cache_create(), address_space_create(), symbolizer_create(NULL)};
    process_code_refresh(&code);
    return code;
}

static inline void process_code_close(struct process_code *code) {
    symbolizer_free(code->symbolizer);
    address_space_free(code->space);
    image_cache_free(code->images);
}

static inline const char *process_code_name(struct process_code *code, uint64_t address) {
    const struct mapping *mapping = address_space_find(code->space, address, UINT64_MAX);
    if (!mapping || !mapping->image) return "?";
    return symbolizer_lookup(code->symbolizer, mapping->image, address - mapping->bias).function;
}

// The same sequence for the same seed, on every machine.
static inline uint64_t random_below(unsigned short seed[3], uint64_t limit) {
    uint64_t high = (uint32_t)jrand48(seed), low = (uint32_t)jrand48(seed);
    return (high << 32 | low >> 4) % limit;
}

#endif
