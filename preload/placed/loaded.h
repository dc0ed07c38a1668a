// Reads the loader's list of modules, and their exports, in a tick. Another thread may be loading or
// unloading one, and no lock keeps it from that, so every read goes through the kernel.
#ifndef TICKPROF_PLACED_LOADED_H
#define TICKPROF_PLACED_LOADED_H

#include "base/state.h"

#include <link.h>

struct loaded_module {
    struct dl_phdr_info info;   // Only its address is set.
    uintptr_t dynamic;          // Zero where it has no such section.
    uintptr_t executables_list; // As loaded_find_list gives, once the loader has put it there.
    uintptr_t symbols, names, hash_address;
    struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    } hash; // All zero where it exports nothing.
};

bool loaded_read(void *to, uintptr_t from, size_t size);

// These give a module without exports where they cannot read it.
struct loaded_module loaded_module_of_header(uintptr_t header);
struct loaded_module loaded_module_of_link(const struct link_map *link);

// As `find_export` in host.h, for the `info` of a loaded_module. It does not tell versions apart.
void *loaded_find_export(const struct dl_phdr_info *info, const char *name);

// False once it has been unmapped. It costs one system call.
bool loaded_is_there(const struct loaded_module *module);

// The address of the r_debug of glibc's or musl's loader, which lists a module once all of it is mapped. Zero
// where the module is no loader.
uintptr_t loaded_find_list(const struct loaded_module *module);

#endif
