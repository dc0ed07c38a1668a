#include "recorder/handed_files.h"

#include "base/memory.h"
#include "os/files/status.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MAX_HANDED_FILES = 64 }; // Of one program.

static int remove_file(struct program *program, struct handed_file *file) {
    int descriptor = file->descriptor;
    free(file->path);
    size_t later = --program->handed_files.count - (size_t)(file - program->handed_files.items);
    memmove(file, file + 1, later * sizeof *file);
    if (!program->handed_files.count) VECTOR_FREE(&program->handed_files);
    return descriptor;
}

void handed_files_add(struct process *process, const struct event_file *file, int descriptor) {
    struct program *program = &process->program;
    const char *path = (const char *)(file + 1);
    int earlier = handed_files_take(program, path);
    if (earlier >= 0) close(earlier);
    if (program->handed_files.count == MAX_HANDED_FILES)
        close(remove_file(program, program->handed_files.items));
    VECTOR_PUSH(&program->handed_files,
                (struct handed_file){memory_copy_string(path), file->record.time_ns, descriptor});
    process->outer_pid = (int)file->outer_pid;
}

// An announced path has the working directory in front.
static bool names_same_file(const char *announced, const char *handed) {
    size_t extra = strlen(announced) - strlen(handed);
    if (*handed == '/' || strlen(announced) <= strlen(handed)) return strcmp(announced, handed) == 0;
    return announced[extra - 1] == '/' && strcmp(announced + extra, handed) == 0;
}

int handed_files_take(struct program *program, const char *path) {
    VECTOR_EACH (file, &program->handed_files)
        if (names_same_file(path, file->path)) return remove_file(program, file);
    return -1;
}

int handed_files_copy(const struct program *program, uint64_t inode) {
    VECTOR_EACH (file, &program->handed_files) {
        struct file_status status;
        if (file_status_cached(file->descriptor, &status) && status.identity.inode == inode)
            return fcntl(file->descriptor, F_DUPFD_CLOEXEC, 0);
    }
    return -1;
}

void handed_files_close_before(struct program *program, uint64_t time_ns) {
    while (program->handed_files.count && program->handed_files.items->time_ns < time_ns)
        close(remove_file(program, program->handed_files.items));
}
