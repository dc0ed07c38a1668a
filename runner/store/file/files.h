// Operations on files that the store's parts share. A `folder` is a descriptor, or AT_FDCWD.
#ifndef TICKPROF_STORE_FILE_FILES_H
#define TICKPROF_STORE_FILE_FILES_H

#include <stdbool.h>
#include <sys/stat.h>

// What SQLite keeps beside a database.
enum side_file { SIDE_WAL, SIDE_SHM, SIDE_JOURNAL, SIDE_FILE_COUNT };

// Free the result.
char *files_side_name(const char *name, enum side_file side);

bool files_has_side(int folder, const char *name, enum side_file side);
void files_remove_sides(int folder, const char *name);

// Whether the name, not followed if it is a symbolic link, is one of the open file's.
bool files_is_named(int descriptor, int folder, const char *name);
bool files_are_same(int descriptor, int other);

// The absolute path that an open file has now, to free; or NULL if it was deleted.
char *files_path_of(int descriptor);

// Appends all of `from` to `to`. A failure leaves its cause in errno.
bool files_copy(int from, int to);

// Gives a new file the mode of the one that it replaces and, where that is allowed, its owner.
bool files_inherit_access(int descriptor, const struct stat *old);

// A new private folder in $TMPDIR, /var/tmp or /tmp, but if possible not within `avoided`, which may be NULL.
// Returns its path to free, or NULL with the cause in errno.
char *files_make_temporary_folder(const char *avoided);

// As fsync, but a file system that has none is no failure, nor is a name that cannot be opened.
bool files_sync_descriptor(int descriptor);
bool files_sync(int folder, const char *name);

// Closes a descriptor unless it is -1, makes it -1, and keeps errno.
void files_close(int *descriptor);

#endif
