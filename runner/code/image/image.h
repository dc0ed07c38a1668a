// An ELF file whose code a profiled process has mapped. One image serves every process that maps that file.
// Addresses in an image are the file's own virtual addresses. Not thread-safe.
#ifndef TICKPROF_CODE_IMAGE_IMAGE_H
#define TICKPROF_CODE_IMAGE_IMAGE_H

#include <libelf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct debug_frame;
struct file_identity;
struct image;
struct image_cache;
struct image_contents;

// What a process said of a file. None of it is trusted.
struct image_request {
    const char *path; // As the process saw it; "[vdso]" for the vDSO, which the runner's own stands in for.
    const uint8_t *build_id; // As loaded in the process. A file with another one is never used.
    size_t build_id_size;    // Zero where unknown: then the file that was opened is taken as it is.
    int descriptor;          // The file opened earlier with O_PATH, or -1. Always closed by the cache.
    int pid;          // Of a process that may still have it mapped, or 0: leads to a file that is gone.
    uint64_t address; // Some address in that process's mapping of it.
    const struct process_map *map; // That mapping, where the caller has just read it; or NULL.
    bool is_real_path;             // `path` is as the kernel named the mapping's file.

    // Where the kernel has reported the mapping itself, which is then from `address` to `end`. Only a file
    // with that inode is taken, or one that the process still maps.
    uint64_t inode, end;
    const int
        *ancestors; // Pids, ended by zero, through which the process's root may be reached once it is gone.
};

struct image_cache *image_cache_create(void);
void image_cache_free(struct image_cache *cache);

// Reads .debug_frame from an image's separate debug file. Returns that file for the image to end, or NULL.
struct separate_frame_reader {
    Elf *(*read)(const void *context, struct image *image, struct debug_frame *frame);
    const void *context;
};

// Before the first image.
void image_cache_set_frame_reader(struct image_cache *cache, struct separate_frame_reader reader);

// Returns a new reference, never NULL: a file that cannot be read gives an image with a problem.
// Cheap, since nothing but headers is read before the contents are needed. An image keeps its file open only
// while it is referenced and not yet read, or for its DWARF (kept_file.h). The object itself, and its
// address, last as long as the cache.
struct image *image_cache_get(struct image_cache *cache, const struct image_request *request);
void image_retain(struct image *image);
void image_release(struct image *image);

const char *image_path(const struct image *image);
const char *image_build_id(const struct image *image); // Lower-case hex; empty where there is none.
const char *image_problem(const struct image *image);  // Why the contents are unavailable, or NULL.

// What to subtract from a process's addresses to get the image's, where `file_offset` is mapped at `start`
// as code. False where the file is unreadable or has no such segment.
bool image_bias_of(struct image *image, uint64_t start, uint64_t file_offset, uint64_t *bias);

// Reads the contents (contents.h) on first use; they last as long as the cache. NULL while the image has a
// problem.
const struct image_contents *image_contents(struct image *image);

// Its own, or else that of its separate debug file, which the first call searches for. It may be empty. The
// contents must be readable.
const struct debug_frame *image_debug_frame(struct image *image);

// Opens the file again for a few bytes, so keep the answer. False where the file has gone or changed.
bool image_read_code(struct image *image, uint64_t address, void *bytes, size_t size);

// The extent of the code segment that holds the address. False where none does.
bool image_find_code(const struct image *image, uint64_t address, uint64_t *start, uint64_t *end);

// Whether the address is in its code or its data.
bool image_spans(const struct image *image, uint64_t address);

// The room that its thread-local variables take in each thread.
uint64_t image_thread_bytes(const struct image *image);

// These describe the file from which the contents were read.
const struct file_identity *image_identity(const struct image *image);
bool image_has_dwarf(const struct image *image);
bool image_is_local(const struct image *image); // Reading it takes no proxy (os/files/file.h).
bool image_has_musl(const struct image *image); // It is musl's libc, or is linked statically with it.

// The whole of a file with DWARF, though it may be gone. NULL where it could not be kept; see kept_file.h.
Elf *image_begin_kept(const struct image *image);

// The descriptor that a child needs for either kind of reading, or -1.
int image_held_descriptor(const struct image *image);

#endif
