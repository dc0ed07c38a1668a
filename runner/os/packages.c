#include "os/packages.h"

#include "base/memory.h"

#include <glob.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define FILE_LISTS "/var/lib/dpkg/info/*.list"

// A package may list a file under /lib that the kernel knows under /usr/lib.
static const char *without_usr(const char *path) {
    return strncmp(path, "/usr/", strlen("/usr/")) == 0 ? path + strlen("/usr") : path;
}

static bool lists(const char *list, const char *path) {
    FILE *file = fopen(list, "re");
    if (!file) return false;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    while (!found && getline(&line, &capacity, file) > 0) {
        line[strcspn(line, "\n")] = '\0';
        found = strcmp(without_usr(line), without_usr(path)) == 0;
    }
    free(line);
    fclose(file);
    return found;
}

// A few packages keep their symbols in a -dbg package of the main archive, one for all that are built with
// them.
static char *debug_package_for(const char *package) {
    unsigned version;
    if (strcmp(package, "libc6") == 0) return memory_copy_string("libc6-dbg");
    const char *python = strstr(package, "python3.");
    if (python && (python == package || python == package + strlen("lib")))
        return memory_format("%.*s-dbg", (int)strcspn(python, "-"), python);
    if (strncmp(package, "openjdk-", strlen("openjdk-")) == 0 &&
        (version = (unsigned)strtoul(package + strlen("openjdk-"), NULL, 10)))
        return memory_format("openjdk-%u-dbg", version);
    return memory_format("%s-dbgsym", package);
}

char *packages_debug_package_of(const char *path) {
    glob_t found;
    char *result = NULL;
    bool has_lists = glob(FILE_LISTS, GLOB_NOSORT, NULL, &found) == 0;
    for (size_t index = 0; has_lists && index < found.gl_pathc && !result; index++) {
        if (!lists(found.gl_pathv[index], path)) continue;
        char *package = basename(found.gl_pathv[index]); // NAME.list or NAME:ARCHITECTURE.list
        *strrchr(package, '.') = '\0';
        package[strcspn(package, ":")] = '\0';
        result = debug_package_for(package);
    }
    globfree(&found);
    return result;
}
