#include "code/symbols/source_files.h"

#include "base/memory.h"
#include "code/symbols/line_table.h"
#include "os/files/file.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

// Drops each "." and each "folder/..", in place.
static void simplify(char *path) {
    char *root = path + (*path == '/'), *floor = root, *end = root;
    for (const char *part = root; *part;) {
        size_t length = strcspn(part, "/"), step = length + (part[length] == '/');
        bool is_up = length == 2 && part[0] == '.' && part[1] == '.';
        if (is_up && end > floor) {
            do end--;
            while (end > floor && end[-1] != '/');
        } else if (length > 1 || (length == 1 && *part != '.')) {
            memmove(end, part, step);
            end += step;
            if (is_up) floor = end;
        }
        part += step;
    }
    *end = '\0';
}

// libdw has already joined a name in the compilation folder itself, which matters if that is relative.
static char *join(const char *folder, const char *name) {
    size_t length = folder ? strlen(folder) : 0;
    bool is_whole = *name == '/' || !length || (strncmp(name, folder, length) == 0 && name[length] == '/');
    return is_whole ? memory_copy_string(name) : memory_format("%s/%s", folder, name);
}

static const struct source_file *find(struct source_files *files, Dwarf_Files *table, size_t index) {
    const char *name = dwarf_filesrc(table, index, NULL, NULL), *const * folders;
    size_t folder_count;
    if (!name || strcmp(name, "???") == 0 || dwarf_getsrcdirs(table, &folders, &folder_count) != 0)
        return NULL;
    char *path = join(folder_count ? folders[0] : NULL, name);
    struct map_key key = map_key_of_string(0, path);
    struct source_file *file = map_get_pointer(&files->by_path, key);
    if (!file) {
        file = memory_zeroed(1, sizeof *file);
        // Only the file system knows where ".." leads after a symbolic link.
        if (*path == '/' && strstr(path, "/../")) file->path = file_resolve(path);
        if (!file->path) file->path = memory_copy_string(path);
        simplify(file->path);
        if (*file->path == '/' && files->built_unix_ns != SOURCE_FILES_NO_HASHES)
            file->hash = source_hash_of(file->path, files->built_unix_ns);
        map_put_pointer(&files->by_path, key, file);
    }
    free(path);
    return file;
}

const struct source_file *source_files_of_line(struct source_files *files, Dwarf_Line *line) {
    Dwarf_Files *table;
    size_t index;
    return line && dwarf_line_file(line, &table, &index) == 0 ? find(files, table, index) : NULL;
}

// The number counts in the attribute's own unit, which after LTO or dwz is not that of the code.
const struct source_file *source_files_of_attribute(struct source_files *files, Dwarf_Attribute *attribute) {
    Dwarf_Word index;
    Dwarf_Die unit, skeleton = {0};
    uint8_t type;
    if (dwarf_formudata(attribute, &index) != 0 ||
        dwarf_cu_info(attribute->cu, NULL, &type, &unit, NULL, NULL, NULL, NULL) != 0)
        return NULL;
    if (type == DW_UT_split_compile)
        dwarf_cu_info(attribute->cu, NULL, NULL, NULL, &skeleton, NULL, NULL, NULL);
    Dwarf_Files *table = line_table_files(skeleton.addr ? &skeleton : &unit);
    return table ? find(files, table, index) : NULL;
}

void source_files_free(struct source_files *files) {
    MAP_EACH (entry, &files->by_path) {
        struct source_file *file = entry->pointer;
        free(file->path);
        free(file);
    }
    map_free(&files->by_path);
}
