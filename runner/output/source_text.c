#include "output/source_text.h"

#include "base/memory.h"
#include "os/files/source_hash.h"

#include <string.h>
#include <sys/param.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { TAB_COLUMNS = 8, NEIGHBOURS = 3, MAX_LINE_BYTES = 1000 };

// To plain newlines, without a byte order mark. Returns the new size.
static size_t normalise(char *bytes, size_t size) {
    size_t kept = 0, mark = strlen(BYTE_ORDER_MARK);
    for (size_t index = strncmp(bytes, BYTE_ORDER_MARK, mark) == 0 ? mark : 0; index < size; index++)
        if (bytes[index] != '\r' || bytes[index + 1] != '\n')
            bytes[kept++] = bytes[index] == '\r' ? '\n' : bytes[index];
    bytes[kept] = '\0';
    return kept;
}

static bool has_hash(const struct profile_file *file, const char *bytes, size_t size) {
    return file->hash && strcmp(source_hash_of_bytes(bytes, size).text, file->hash) == 0;
}

// Goes by where the open file is, since ".." and symbolic links lead out of a folder.
static bool lies_in(const struct file *file, const string_list *folders) {
    char *path = file_real_path(file->descriptor);
    bool is_inside = false;
    VECTOR_EACH (folder, folders) {
        char *root = path ? file_resolve(*folder) : NULL;
        size_t length = root && root[1] ? strlen(root) : 0;
        is_inside |= root && strncmp(path, root, length) == 0 && path[length] == '/';
        free(root);
    }
    free(path);
    return is_inside;
}

// Takes over `path`.
static void try_path(struct source_text *best, const struct profile_file *file, const string_list *folders,
                     char *path) {
    size_t size = 0;
    struct source_text found = {.state = SOURCE_MISSING, .audience = best->audience, .path = path};
    bool may_differ = best->audience == SOURCE_FOR_USER;
    struct file opened;
    if (best->state != SOURCE_SAME && file_open(&opened, path)) {
        found.bytes = source_hash_read(&opened, &size);
        may_differ = may_differ || lies_in(&opened, folders);
        file_close(&opened);
    }
    if (found.bytes) {
        bool is_same = has_hash(file, found.bytes, size);
        size = normalise(found.bytes, size);
        found.state = is_same || has_hash(file, found.bytes, size) ? SOURCE_SAME
                      : !may_differ                                ? SOURCE_MISSING
                      : file->hash                                 ? SOURCE_CHANGED
                                                                   : SOURCE_UNCHECKED;
    }
    if (found.state >= best->state) {
        source_text_free(&found);
        return;
    }
    for (char *line = found.bytes, *end = line + size, *next; line < end; line = next + 1) {
        next = memchr(line, '\n', (size_t)(end - line));
        *(next = next ? next : end) = '\0';
        VECTOR_PUSH(&found.lines, line);
    }
    source_text_free(best);
    *best = found;
}

struct source_text source_text_find(const struct profile_file *file, const string_list *folders,
                                    enum source_audience audience) {
    struct source_text best = {
        .state = SOURCE_MISSING, .audience = audience, .path = memory_copy_string(file->path)};
    VECTOR_EACH (folder, folders)
        for (const char *ending = file->path; ending; ending = strchr(ending, '/')) {
            ending += strspn(ending, "/");
            try_path(&best, file, folders, memory_format("%s/%s", *folder, ending));
        }
    try_path(&best, file, folders, memory_copy_string(file->path));
    return best;
}

void source_text_free(struct source_text *text) {
    free(text->path);
    free(text->bytes);
    VECTOR_FREE(&text->lines);
}

char *source_text_line(const struct source_text *text, size_t number) {
    const char *line = number && number <= text->lines.count ? text->lines.items[number - 1] : "";
    struct memory_stream result;
    memory_stream_open(&result);
    size_t column = 0;
    for (; *line && column < MAX_LINE_BYTES; line++)
        column += *line == '\t'
                      ? (size_t)fprintf(result.file, "%*s", (int)(TAB_COLUMNS - column % TAB_COLUMNS), "")
                      : fwrite(line, 1, 1, result.file);
    if (*line) fputs("...", result.file);
    return memory_stream_close(&result);
}

char *source_text_warning(const struct source_text *text) {
    switch (text->state) {
    case SOURCE_UNCHECKED:
        return memory_format("%s may have changed: the profile has no checksum of it.", text->path);
    case SOURCE_CHANGED:
        return memory_format("%s has changed since the profile, so the times may be on the wrong lines.",
                             text->path);
    case SOURCE_MISSING:
        // One wording, so that a page does not tell which files exist.
        if (text->audience == SOURCE_FOR_SHARING)
            return memory_format(
                "%s is left out, since no file here is known to be the profiled one: name its "
                "folder with --source-dir.",
                text->path);
        return memory_format("%s cannot be read here: name its folder with --source-dir.", text->path);
    default: return NULL;
    }
}

void source_text_widen(bool *is_shown, size_t count, size_t max_gap) {
    bool *was_shown = memory_copy(is_shown, count * sizeof *is_shown);
    size_t end = 0; // Of what has been widened so far.
    for (size_t index = 0; index < count; index++) {
        if (!was_shown[index]) continue;
        size_t start = index - MIN(index, NEIGHBOURS);
        if (end && start <= end + max_gap) start = end;
        for (end = MIN(count, index + NEIGHBOURS + 1); start < end; start++) is_shown[start] = true;
    }
    free(was_shown);
}
