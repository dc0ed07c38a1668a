// The executable mappings in /proc/PID/maps: how the runner learns of code that no hook announced.
#ifndef TICKPROF_OS_PROCESS_MAPS_H
#define TICKPROF_OS_PROCESS_MAPS_H

#include <stdbool.h>
#include <stdint.h>

struct process_map {
    uint64_t start, end, file_offset;
    const char *path; // Without " (deleted)"; "[vdso]" for the vDSO; NULL for anonymous memory.
    uint64_t inode;
    uint64_t file_start; // Where the first byte of that file is mapped; or zero.
    bool is_executable;
    bool is_plain_text; // Private, readable and not writable.
    bool deleted;       // The path no longer leads to this file.
};

// `map` lasts for the call.
typedef void process_map_visitor(const struct process_map *map, void *context);

// False where the process is gone or closed to us.
bool process_maps_read(int pid, process_map_visitor *visit, void *context);

// The same, with the mappings that are not executable.
bool process_maps_read_all(int pid, process_map_visitor *visit, void *context);

// Visits only the mapping that holds `address`, and reads no further. A new library usually comes early.
void process_maps_find(int pid, uint64_t address, process_map_visitor *visit, void *context);

// As process_maps_read for text at hand, which it changes. Skips lines that it does not understand.
void process_maps_parse(char *text, process_map_visitor *visit, void *context);

#endif
