#include "store/file/footprint.h"

#include "store/file/connection.h"
#include "store/format.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_MAGIC "\x37\x7f\x06"
enum { LOG_HEADER_BYTES = 32, FRAME_HEADER_BYTES = 24 };

static off_t size_of(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_size : -1;
}

static off_t index_size(const struct footprint *footprint) {
    return footprint->sides[SIDE_SHM].exists ? size_of(footprint->sides[SIDE_SHM].descriptor) : 0;
}

// SQLite goes on writing where it was, so a log that was emptied soon has its size again, but no header.
static bool has_whole_log(const struct footprint *footprint) {
    if (!footprint->log_size || !footprint->sides[SIDE_WAL].exists) return true;
    int log = footprint->sides[SIDE_WAL].descriptor;
    char magic[sizeof LOG_MAGIC - 1];
    return size_of(log) >= footprint->log_size && pread(log, magic, sizeof magic, 0) == sizeof magic &&
           memcmp(magic, LOG_MAGIC, sizeof magic) == 0;
}

static struct map_key hash_first_page(int database) {
    char page[CONNECTION_PAGE_BYTES];
    ssize_t size = pread(database, page, sizeof page, 0);
    return map_key_of_bytes(0, page, size > 0 ? (size_t)size : 0);
}

void footprint_note_sides(struct footprint *footprint, const char *path) {
    footprint_free(footprint);
    for (enum side_file side = 0; side < SIDE_FILE_COUNT; side++) {
        // Closing a file that was really opened drops SQLite's locks on it, but the log has none.
        int access = side == SIDE_WAL ? O_RDONLY | O_NONBLOCK : O_PATH;
        char *side_path = files_side_name(path, side);
        footprint->sides[side].descriptor = open(side_path, access | O_NOFOLLOW | O_CLOEXEC);
        footprint->sides[side].exists = footprint->sides[side].descriptor >= 0;
        free(side_path);
    }
    footprint->index_size = index_size(footprint);
}

void footprint_note_bytes(struct footprint *footprint, int database) {
    char magic[sizeof FORMAT_SQLITE_MAGIC];
    footprint->first_page = hash_first_page(database);
    footprint->size = size_of(database);
    // Somebody has written to it since SQLite did.
    if (pread(database, magic, sizeof magic, 0) != sizeof magic ||
        memcmp(magic, FORMAT_SQLITE_MAGIC, sizeof magic) != 0)
        footprint->first_page = MAP_KEY(0, 0);
}

void footprint_note_log(struct footprint *footprint, int pages) {
    footprint->log_size = LOG_HEADER_BYTES + (off_t)pages * (FRAME_HEADER_BYTES + CONNECTION_PAGE_BYTES);
}

bool footprint_has_bytes(const struct footprint *footprint, int database) {
    struct map_key hash = hash_first_page(database);
    return size_of(database) == footprint->size && hash.first == footprint->first_page.first &&
           hash.second == footprint->first_page.second;
}

static bool has_side(const struct footprint *footprint, enum side_file side, int folder, const char *name) {
    if (!footprint->sides[side].exists) return false;
    char *side_name = files_side_name(name, side);
    bool is_there = files_is_named(footprint->sides[side].descriptor, folder, side_name);
    free(side_name);
    return is_there;
}

bool footprint_has_sides(const struct footprint *footprint, const char *path) {
    for (enum side_file side = 0; side < SIDE_FILE_COUNT; side++)
        if (footprint->sides[side].exists && !has_side(footprint, side, AT_FDCWD, path)) return false;
    return has_whole_log(footprint) && index_size(footprint) >= footprint->index_size;
}

bool footprint_has_any_side(const struct footprint *footprint, int folder, const char *name) {
    for (enum side_file side = 0; side < SIDE_FILE_COUNT; side++)
        if (has_side(footprint, side, folder, name)) return true;
    return false;
}

void footprint_remove_sides(const struct footprint *footprint, int folder, const char *name) {
    for (enum side_file side = 0; side < SIDE_FILE_COUNT; side++) {
        char *side_name = files_side_name(name, side);
        if (has_side(footprint, side, folder, name)) unlinkat(folder, side_name, 0);
        free(side_name);
    }
}

void footprint_free(struct footprint *footprint) {
    for (enum side_file side = 0; side < SIDE_FILE_COUNT; side++)
        if (footprint->sides[side].exists) files_close(&footprint->sides[side].descriptor);
    *footprint = (struct footprint){0};
}
