// The source files that a module's DWARF refers to, each under one full path.
#ifndef TICKPROF_CODE_SYMBOLS_SOURCE_FILES_H
#define TICKPROF_CODE_SYMBOLS_SOURCE_FILES_H

#include "base/map.h"
#include "os/files/source_hash.h"

#include <elfutils/libdw.h>

struct source_file {
    char *path;
    struct source_hash hash;
};

#define SOURCE_FILES_NO_HASHES UINT64_MAX // In place of `built_unix_ns`.

struct source_files {
    uint64_t built_unix_ns; // A file that has changed since then gets no hash.
    struct map by_path;     // As DWARF spells it.
};

// Both return NULL where the file is unknown. The attribute, which may be NULL, holds a file's number.
const struct source_file *source_files_of_line(struct source_files *files, Dwarf_Line *line);
const struct source_file *source_files_of_attribute(struct source_files *files, Dwarf_Attribute *attribute);

void source_files_free(struct source_files *files);

#endif
