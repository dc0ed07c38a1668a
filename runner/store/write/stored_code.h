// The code that a profile has so far, for describing it anew.
#ifndef TICKPROF_STORE_WRITE_STORED_CODE_H
#define TICKPROF_STORE_WRITE_STORED_CODE_H

#include "base/map.h"
#include "store/write/writer.h"

struct stored_code;

// How much is known of a location.
struct stored_location {
    size_t frame_count;
    bool is_named, has_file, has_definition;
};

// A module that has locations.
struct stored_module {
    const char *path, *build_id;
    void *attachment; // Or NULL.
    size_t location_count;
    const uint64_t *addresses; // Of its locations, rising.
    const struct stored_location *locations;
};

// `attachments` leads from the results of writer_add_module, as MAP_KEY(id, 0), to whatever the caller wants
// back with each module. It may be NULL.
struct stored_code *stored_code_open(struct writer *writer, const struct map *attachments);

// Drops the functions and files to which nothing refers any more. The writer takes no location after it.
void stored_code_close(struct stored_code *code);

size_t stored_code_module_count(const struct stored_code *code);
const struct stored_module *stored_code_module(const struct stored_code *code, size_t index);

// Replaces the frames of the module's location `index`.
void stored_code_describe(struct stored_code *code, const struct stored_module *module, size_t index,
                          const struct frame_description *frames, size_t frame_count);

// `was_read` clears the module's `problem`.
void stored_code_set_problems(struct stored_code *code, const struct stored_module *module, bool was_read,
                              const char *debug_problem);

// Adds a note, or replaces one of that name, in the profile's first run.
void stored_code_put_note(struct stored_code *code, const char *name, const char *message);

#endif
