// What can be done with a file's location, an O_PATH descriptor, without a proxy. Any thread may call these.
#ifndef TICKPROF_OS_FILES_LOCATION_H
#define TICKPROF_OS_FILES_LOCATION_H

#include <errno.h>

// Values of errno.
enum { FILE_STALLED = ETIMEDOUT, FILE_NOT_REGULAR = ENODEV };

#define FILE_STALLED_TEXT "its file system does not answer"

// Like file_locate, but it never blocks: it fails with EAGAIN where the kernel cannot answer from its cache.
int file_locate_cached(const char *path, int flags);

// The path of a location or an open file, without links. The caller frees it. NULL where /proc does not tell.
char *file_real_path(int descriptor);

// Opens a location for reading, which can block. It allocates nothing.
int file_reopen(int location);

#endif
