// Finds the files that belong to a module. A file is used only if its build id is the module's or, for a
// module without one, if its checksum is the one in the module's .gnu_debuglink.
#ifndef TICKPROF_CODE_SYMBOLS_SEARCH_H
#define TICKPROF_CODE_SYMBOLS_SEARCH_H

#include "code/symbols/debug_file.h"

#include <stdio.h>

struct listed_file {
    const char *build_id, *path;
};

// Where to search besides the system's own folders.
struct search_paths {
    char *const *folders; // Ended by NULL; or NULL.
    VECTOR(struct listed_file) listed;
};

struct search {
    const struct search_paths *paths;
    const char *path, *build_id; // Of the module.
    Elf *binary;                 // For its .gnu_debuglink; or NULL.
    struct error refusal;        // Of the first file that had the right name and the wrong contents.
    bool met_stall;              // A path was skipped, since its file system does not answer.
};

bool search_find(struct search *search, bool (*is_useful)(Elf *elf), struct debug_file *file);

// Writes the build id and path of each ELF file in and below the folders, each ended by NUL.
void search_list_files(char *const *folders, FILE *out);

// Takes what that wrote, and borrows it.
void search_add_listed(struct search_paths *paths, const char *listing, size_t size);

#endif
