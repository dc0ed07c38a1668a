#include "code/jit/growing_file.h"

#include "base/clock.h"
#include "base/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { READ_SIZE = 256 * 1024, MAX_BYTES_AT_ONCE = 1 << 30 };

#define FILE_CLOCK_STEP_NS (10 * NS_PER_MS) // A file's times can lag by a kernel tick.

struct growing_file *growing_file_create(char *path, jit_parse_function *parse, struct code_map *map) {
    struct growing_file *file = memory_zeroed(1, sizeof *file);
    file->path = path;
    file->parse = parse;
    file->parser.map = map;
    return file;
}

static void start_over(struct growing_file *file) {
    jit_parser_reset(&file->parser);
    VECTOR_FREE(&file->unused);
    file->offset = 0;
    file->head_size = 0;
}

void growing_file_free(struct growing_file *file) {
    if (!file) return;
    start_over(file);
    file_close(&file->opened);
    free(file->path);
    free(file);
}

static bool runs_as(int pid, uid_t user) {
    char *path = memory_format("/proc/%d/status", pid), line[256];
    FILE *status = fopen(path, "re");
    free(path);
    bool found = false;
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, "Uid:", strlen("Uid:")) != 0) continue;
        char *next = line + strlen("Uid:");
        for (int kind = 0; kind < 4; kind++) found |= strtoul(next, &next, 10) == user;
    }
    if (status) fclose(status);
    return found;
}

static bool is_new(const struct growing_file *file, const struct file_status *status) {
    return S_ISREG(status->mode) &&
           (!file->opened.is_open || status->identity.inode != file->opened.status.identity.inode);
}

static bool open_if_new(struct growing_file *file, int location, const struct file_author *author) {
    struct file_status status;
    if (!file_status_cached(location, &status) || !is_new(file, &status)) return false;
    if (status.owner != geteuid() && !runs_as(author->pid, status.owner)) {
        file->refusal = FILE_FOREIGN;
        return false;
    }
    struct file opened;
    if (!file_open_location(&opened, location)) return false;
    file_close(&file->opened);
    file->opened = opened;
    start_over(file);
    return true;
}

// The process may have a /tmp of its own. Anyone can put anything there, so no link is followed.
static int locate(const struct growing_file *file, const struct file_author *author) {
    char *root = memory_format("/proc/%d/root", author->pid),
         *inside = memory_format("%s/%s", root, file->path);
    bool is_reachable = readlink(root, &(char){0}, 1) > 0;
    int location = file_locate(is_reachable ? inside : file->path, O_NOFOLLOW);
    free(inside);
    free(root);
    return location;
}

static bool notice_rewriting(struct growing_file *file, uint64_t file_size) {
    char head[sizeof file->head];
    ssize_t size = file_read(&file->opened, head, sizeof head, 0);
    if (size < 0) return false;
    if (size < (ssize_t)file->head_size || memcmp(head, file->head, file->head_size) != 0 ||
        file_size < file->offset)
        start_over(file);
    file->head_size = (size_t)size;
    memcpy(file->head, head, file->head_size);
    return true;
}

static void feed(struct growing_file *file) {
    size_t used = file->parse(&file->parser, file->unused.items, file->unused.count);
    file->unused.count -= used;
    memmove(file->unused.items, file->unused.items + used, file->unused.count);
}

static bool read_rest(struct growing_file *file, const struct file_author *author) {
    struct file_status status;
    if (!file->opened.is_open || !file_read_status(&file->opened, &status)) return false;
    uint64_t file_size = status.identity.size;
    if (!notice_rewriting(file, file_size) || file_size == file->offset) return false;

    uint64_t now_ns = clock_now_ns(), wall_ns = clock_read_ns(CLOCK_REALTIME),
             modified_ns = status.identity.modified_ns;
    uint64_t age_ns = wall_ns > modified_ns ? wall_ns - modified_ns : 0;
    file->refusal = age_ns > now_ns - author->start_ns + FILE_CLOCK_STEP_NS ? FILE_STALE : FILE_NOT_REFUSED;
    if (file->refusal == FILE_STALE) {
        // Left by an earlier process with this pid. This one may yet append to it.
        file->offset = file_size;
        return false;
    }
    file->parser.written_ns = now_ns - age_ns;
    file->parser.earliest_ns = author->start_ns;
    file->parser.latest_ns = now_ns;
    for (uint64_t end = MIN(file_size, file->offset + MAX_BYTES_AT_ONCE); file->offset < end;) {
        size_t wanted = MIN(end - file->offset, READ_SIZE);
        VECTOR_RESERVE(&file->unused, file->unused.count + wanted);
        ssize_t size =
            file_read(&file->opened, file->unused.items + file->unused.count, wanted, file->offset);
        if (size <= 0) break;
        file->offset += (uint64_t)size;
        file->unused.count += (size_t)size;
        feed(file);
    }
    return true;
}

bool growing_file_read(struct growing_file *file, const struct file_author *author, bool is_last) {
    bool grew = read_rest(file, author);
    int location = locate(file, author);
    if (location >= 0 && open_if_new(file, location, author)) grew |= read_rest(file, author);
    if (location >= 0) close(location);
    if (!is_last || !file->unused.count) return grew;
    file->parser.is_last = true;
    feed(file);
    return true;
}
