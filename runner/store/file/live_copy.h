// A copy of a profile and its log as they were at one instant, made without locks while a tickprof may be
// writing them. It is read like the files of a killed recording.
#ifndef TICKPROF_STORE_FILE_LIVE_COPY_H
#define TICKPROF_STORE_FILE_LIVE_COPY_H

// Returns the copy's path, in a temporary folder; or NULL, with the cause in errno.
char *live_copy_make(const char *path);

// Frees the path too. SQLite can go on reading files that it has open.
void live_copy_remove(char *copy_path);

#endif
