// A profile's files as the writer last left them, by which it knows them from what others put in their place.
#ifndef TICKPROF_STORE_FILE_FOOTPRINT_H
#define TICKPROF_STORE_FILE_FOOTPRINT_H

#include "base/map.h"
#include "store/file/files.h"

#include <sys/types.h>

// It starts zeroed.
struct footprint {
    off_t size, log_size, index_size;
    struct map_key first_page; // Its hash.
    struct {
        bool exists;
        int descriptor; // It keeps the inode's number from being used again.
    } sides[SIDE_FILE_COUNT];
};

// Call these when SQLite has made or removed files beside `path`, written to the database, and committed.
void footprint_note_sides(struct footprint *footprint, const char *path);
void footprint_note_bytes(struct footprint *footprint, int database);
void footprint_note_log(struct footprint *footprint, int pages); // That the log now holds.

// False after `cp` or `>` has written to the file in place.
bool footprint_has_bytes(const struct footprint *footprint, int database);

// Whether all the side files are still beside `path`, and whole.
bool footprint_has_sides(const struct footprint *footprint, const char *path);

// These are about the files beside `name` that are ours.
bool footprint_has_any_side(const struct footprint *footprint, int folder, const char *name);
void footprint_remove_sides(const struct footprint *footprint, int folder, const char *name);

void footprint_free(struct footprint *footprint);

#endif
