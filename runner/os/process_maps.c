#include "os/process_maps.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Reads a number and the separator after it, for which the end of the line may stand in.
static bool take_number(char **cursor, int base, char separator, uint64_t *number) {
    if (!isxdigit((unsigned char)**cursor)) return false;
    *number = strtoull(*cursor, cursor, base);
    return !**cursor || *(*cursor)++ == separator;
}

static bool strip_suffix(char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    if (length < suffix_length || strcmp(text + length - suffix_length, suffix) != 0) return false;
    text[length - suffix_length] = '\0';
    return true;
}

// The kernel escapes this one character.
static void restore_newlines(char *path) {
    while ((path = strstr(path, "\\012"))) {
        *path++ = '\n';
        memmove(path, path + 3, strlen(path + 3) + 1);
    }
}

// Shared anonymous memory and huge pages show the names of files that the kernel made up.
static bool names_a_file(const char *path) {
    return path[0] == '/' && strcmp(path, "/dev/zero") != 0 && strcmp(path, "/anon_hugepage") != 0;
}

// The last mapping that began at the start of its file.
struct file_start {
    uint64_t address, inode;
};

// False also for a mapping that is not executable, unless it `takes_all`.
static bool parse_line(char *line, bool takes_all, struct file_start *last, struct process_map *map) {
    if (!take_number(&line, 16, '-', &map->start) || !take_number(&line, 16, ' ', &map->end)) return false;
    if (map->start >= map->end || strcspn(line, " ") != 4 || !line[4]) return false;
    map->is_executable = line[2] == 'x';
    map->is_plain_text = strncmp(line, "r-xp", 4) == 0;
    line += strlen("r-xp ");
    uint64_t device;
    if (!take_number(&line, 16, ' ', &map->file_offset) || !take_number(&line, 16, ':', &device) ||
        !take_number(&line, 16, ' ', &device) || !take_number(&line, 10, ' ', &map->inode))
        return false;
    if (!map->file_offset) *last = (struct file_start){map->start, map->inode};
    if (!map->is_executable && !takes_all) return false;
    map->file_start = last->inode == map->inode ? last->address : 0;
    char *path = line + strspn(line, " ");
    map->deleted = strip_suffix(path, " (deleted)");
    restore_newlines(path);
    map->path = names_a_file(path) || strcmp(path, "[vdso]") == 0 ? path : NULL;
    return true;
}

static void parse(char *text, bool takes_all, process_map_visitor *visit, void *context) {
    struct file_start last = {0};
    for (char *line; (line = strsep(&text, "\n"));) {
        struct process_map map;
        if (parse_line(line, takes_all, &last, &map)) visit(&map, context);
    }
}

void process_maps_parse(char *text, process_map_visitor *visit, void *context) {
    parse(text, false, visit, context);
}

static FILE *open_maps(int pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    return fopen(path, "re");
}

void process_maps_find(int pid, uint64_t address, process_map_visitor *visit, void *context) {
    FILE *file = open_maps(pid);
    if (!file) return;
    char *line = NULL;
    size_t capacity = 0;
    struct file_start last = {0};
    for (struct process_map map = {0}; map.end <= address && getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (parse_line(line, false, &last, &map) && map.start <= address && address < map.end)
            visit(&map, context);
    }
    free(line);
    fclose(file);
}

static bool read_maps(int pid, bool takes_all, process_map_visitor *visit, void *context) {
    FILE *file = open_maps(pid);
    if (!file) return false;
    char *text = NULL;
    size_t capacity = 0;
    bool found = getdelim(&text, &capacity, '\0', file) > 0; // A zombie's is empty.
    fclose(file);
    if (found) parse(text, takes_all, visit, context);
    free(text);
    return found;
}

bool process_maps_read(int pid, process_map_visitor *visit, void *context) {
    return read_maps(pid, false, visit, context);
}

bool process_maps_read_all(int pid, process_map_visitor *visit, void *context) {
    return read_maps(pid, true, visit, context);
}
