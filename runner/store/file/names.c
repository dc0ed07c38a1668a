#include "store/file/names.h"

#include "base/clock.h"
#include "base/memory.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define PREFIX "tickprof-"
#define SUFFIX ".db"
#define DIGITS "0123456789"
#define MAX_DIGITS 18

struct parts {
    int64_t number;  // Negative where the name is no default name.
    const char *end; // The tag and the suffix.
    const char *job; // What follows the rank in it, or NULL without a tag.
};

static struct parts split(const char *name) {
    const struct parts none = {.number = -1, .end = ""};
    if (strncmp(name, PREFIX, strlen(PREFIX)) != 0) return none;
    const char *digits = name + strlen(PREFIX);
    size_t length = strspn(digits, DIGITS);
    if (length == 0 || length > MAX_DIGITS) return none;
    struct parts parts = {strtoll(digits, NULL, 10), digits + length, NULL};
    const char *rest = parts.end;
    if (strncmp(rest, NAMES_RANK_TAG, strlen(NAMES_RANK_TAG)) == 0) {
        rest += strlen(NAMES_RANK_TAG);
        parts.job = rest + strspn(rest, DIGITS);
        rest = parts.job + strspn(parts.job, "of" DIGITS);
    }
    return strcmp(rest, SUFFIX) == 0 ? parts : none;
}

static DIR *open_working_directory(struct error *error) {
    DIR *directory = opendir(".");
    if (!directory) error_set(error, "cannot list the working directory: %m");
    return directory;
}

char *names_next(const char *tag, struct error *error) {
    DIR *directory = open_working_directory(error);
    if (!directory) return NULL;
    char *end = memory_format("%s" SUFFIX, tag);
    int64_t highest = -1;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct parts parts = split(entry->d_name);
        if (parts.number > highest && strcmp(parts.end, end) == 0) highest = parts.number;
    }
    closedir(directory);
    free(end);
    return memory_format(PREFIX "%03" PRId64 "%s" SUFFIX, highest + 1, tag);
}

char *names_alternative(const char *path, unsigned number) {
    const char *name = basename(path), *extension = strrchr(name, '.');
    struct parts parts = split(name);
    if (parts.number >= 0)
        return memory_format("%.*s" PREFIX "%03" PRId64 "%s", (int)(name - path), path, parts.number + number,
                             parts.end);
    if (!extension || extension == name) extension = name + strlen(name);
    return memory_format("%.*s.saved%.0u%s", (int)(extension - path), path, number > 1 ? number : 0,
                         extension);
}

char *names_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? memory_format("%.*s", slash == path ? 1 : (int)(slash - path), path)
                 : memory_copy_string(".");
}

char *names_resolve(const char *name) {
    char *path = realpath(name, NULL);
    if (path) return path;
    if (strcmp(name, ".") == 0 || strcmp(name, "/") == 0) return memory_copy_string(name);
    char *folder = names_folder(name), *resolved = names_resolve(folder);
    path = memory_format("%s/%s", strcmp(resolved, "/") == 0 ? "" : resolved, basename(name));
    free(resolved);
    free(folder);
    return path;
}

bool names_is_within(const char *path, const char *folder) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || !path[length]);
}

static char *find_newest(DIR *directory) {
    char *newest = NULL;
    uint64_t newest_ns = 0;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int64_t number = split(entry->d_name).number;
        struct stat status;
        if (number < 0 || stat(entry->d_name, &status) != 0 || !S_ISREG(status.st_mode)) continue;
        uint64_t modified_ns = clock_ns_of(status.st_mtim);
        if (newest &&
            (modified_ns < newest_ns || (modified_ns == newest_ns && number < split(newest).number)))
            continue;
        free(newest);
        newest = memory_copy_string(entry->d_name);
        newest_ns = modified_ns;
    }
    return newest;
}

static int compare_names(const void *left, const void *right) {
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

static void list_job(DIR *directory, struct parts wanted, string_list *names) {
    rewinddir(directory);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct parts parts = split(entry->d_name);
        if (parts.number == wanted.number && parts.job && strcmp(parts.job, wanted.job) == 0)
            VECTOR_PUSH(names, memory_copy_string(entry->d_name));
    }
    VECTOR_SORT(names, compare_names);
}

bool names_newest(string_list *names, struct error *error) {
    DIR *directory = open_working_directory(error);
    if (!directory) return false;
    char *newest = find_newest(directory);
    struct parts parts = split(newest ? newest : "");
    if (parts.job)
        list_job(directory, parts, names);
    else if (newest)
        VECTOR_PUSH(names, memory_copy_string(newest));
    closedir(directory);
    free(newest);
    return names->count || error_set(error, "no profile (" PREFIX "NNN" SUFFIX
                                            ") in the working directory: name a file, or make "
                                            "one with `tickprof record -- COMMAND`");
}
