// Reads the profiled program's files, which may lie on a mount that has stopped answering.
//
// There any path look-up, open, stat, read or close can block for ever. So the runner itself holds such a
// file only by its "location", an O_PATH descriptor, and a proxy (proxy.h) does the rest. Paths that the
// kernel has cached, and files on local disks, need no proxy.
//
// A function that fails sets errno. One thread at a time may use these, except where noted.
#ifndef TICKPROF_OS_FILES_FILE_H
#define TICKPROF_OS_FILES_FILE_H

#include "os/files/location.h"
#include "os/files/status.h"

// Zeroed, it is closed.
struct file {
    bool is_open;
    struct file_status status; // When it was opened.
    int descriptor;            // A location if `serial` is set.
    uint64_t serial;           // Set where the proxy reads it.
    int copy;                  // See file_descriptor; or -1.
};

// Returns a location for the caller to close, or -1. `flags` is zero or O_NOFOLLOW.
int file_locate(const char *path, int flags);

// The path without links, like realpath. The caller frees it.
char *file_resolve(const char *path);

// These open only a regular file, since merely opening a device can have effects. The location stays the
// caller's.
bool file_open(struct file *file, const char *path);
bool file_open_location(struct file *file, int location);
void file_close(struct file *file);

// Reads less than `size` only at the end of the file. Returns -1 after an error.
ssize_t file_read(struct file *file, void *bytes, size_t size, uint64_t offset);

bool file_read_status(struct file *file, struct file_status *status);
bool file_has_identity(struct file *file, const struct file_identity *identity);

// A descriptor for a library to read from, which lasts until file_close; or -1. Where the file needs the
// proxy it is that of a copy in memory, which has only the ranges that were fetched after this call.
int file_descriptor(struct file *file);
bool file_fetch(struct file *file, uint64_t offset, uint64_t size);
static inline bool file_needs_fetching(const struct file *file) { return file->serial != 0; }

// Call in the child of a fork that its parent gives up on if it blocks. There file_descriptor makes no copy.
void files_begin_child(void);

// Ends the proxy. A process that leaves through exit() need not call it.
void files_end(void);

// Whether it is among the system's files, which programs seldom delete or unmount.
bool file_is_of_system(const char *path);

#endif
