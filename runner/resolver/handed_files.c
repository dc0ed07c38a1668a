#include "resolver/handed_files.h"

#include "base/memory.h"
#include "os/files/status.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MAX_HANDED_FILES = 64 }; // Of one program.

static int remove_file(handed_file_list *files, struct handed_file *file) {
    int descriptor = file->descriptor;
    free(file->path);
    size_t later = --files->count - (size_t)(file - files->items);
    memmove(file, file + 1, later * sizeof *file);
    if (!files->count) VECTOR_FREE(files);
    return descriptor;
}

void handed_files_add(handed_file_list *files, const char *path, int descriptor, uint64_t time_ns) {
    int earlier = handed_files_take(files, path);
    if (earlier >= 0) close(earlier);
    if (files->count == MAX_HANDED_FILES) close(remove_file(files, files->items));
    VECTOR_PUSH(files, (struct handed_file){memory_copy_string(path), time_ns, descriptor});
}

// An announced path has the working directory in front.
static bool names_same_file(const char *announced, const char *handed) {
    size_t extra = strlen(announced) - strlen(handed);
    if (*handed == '/' || strlen(announced) <= strlen(handed)) return strcmp(announced, handed) == 0;
    return announced[extra - 1] == '/' && strcmp(announced + extra, handed) == 0;
}

int handed_files_take(handed_file_list *files, const char *path) {
    VECTOR_EACH (file, files)
        if (names_same_file(path, file->path)) return remove_file(files, file);
    return -1;
}

int handed_files_copy(const handed_file_list *files, uint64_t inode) {
    VECTOR_EACH (file, files) {
        struct file_status status;
        if (file_status_cached(file->descriptor, &status) && status.identity.inode == inode)
            return fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    }
    return -1;
}

void handed_files_close_before(handed_file_list *files, uint64_t time_ns) {
    while (files->count && files->items->time_ns < time_ns) close(remove_file(files, files->items));
}
