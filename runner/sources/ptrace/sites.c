#include "sources/ptrace/sites.h"

#include "base/memory.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 256 * 1024 };

// Its sites have offsets in the file for addresses.
struct file_sites {
    struct found_sites found;
    bool is_searched;
    uint64_t code_start, code_end; // Of .text, since other sections beside it may hold any bytes.
};

void site_cache_free(struct site_cache *cache) {
    MAP_EACH (entry, &cache->files) {
        VECTOR_FREE(&((struct file_sites *)entry->pointer)->found.sites);
        free(entry->pointer);
    }
    map_free(&cache->files);
}

static bool is_of_libc(const struct process_map *map) {
    static const char *const names[] = {"libc.so*",        "libc-[0-9]*.so", "libc.musl*",
                                        "libpthread[.-]*", "ld-*.so*",       "ld.so*"};
    for (size_t index = 0; map->path && index < COUNT_OF(names); index++)
        if (fnmatch(names[index], basename(map->path), 0) == 0) return true;
    return false;
}

static void read_sections(struct file_sites *file, int descriptor) {
    Elf *elf = elf_begin(descriptor, ELF_C_READ, NULL);
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         elf && elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name) continue;
        file->found.has_go |= strstr(name, ".gopclntab") || strcmp(name, ".go.buildinfo") == 0;
        if (strcmp(name, ".text") != 0) continue;
        file->code_start = header.sh_offset;
        file->code_end = header.sh_offset + header.sh_size;
    }
    elf_end(elf);
}

// `shift` leads from an offset in the file to the position in `descriptor`. Chunks overlap, so that each call
// is seen once, and with the code before it.
static void search(struct file_sites *file, const struct process_map *map, int descriptor, uint64_t shift) {
    uint64_t start = MAX(file->code_start, map->file_offset);
    uint64_t end = MIN(file->code_end, map->file_offset + map->end - map->start);
    uint8_t *chunk = memory_resize(NULL, SITE_SEARCH_CONTEXT + CHUNK_BYTES + 1, 1);
    for (uint64_t offset = start; offset < end; offset += CHUNK_BYTES) {
        size_t before = MIN(offset - start, SITE_SEARCH_CONTEXT);
        ssize_t size = pread(descriptor, chunk, before + MIN(end - offset, CHUNK_BYTES + 1),
                             (off_t)(offset - before + shift));
        if (size <= (ssize_t)before) break;
        site_search(chunk, (size_t)size, before, offset - before, &file->found);
    }
    free(chunk);
    file->is_searched = true;
}

static int open_file(const struct survey *survey, const struct process_map *map, bool is_executable) {
    char *path = is_executable ? memory_format("/proc/%d/exe", survey->tid)
                               : memory_format("/proc/%d/root%s", survey->tid, map->path);
    int descriptor = is_executable || !map->deleted ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    free(path);
    return descriptor;
}

static struct file_sites *find_file(struct site_cache *cache, const struct process_map *map, int descriptor) {
    struct stat status = {0};
    if (descriptor >= 0) fstat(descriptor, &status);
    const uint64_t identity[] = {map->inode,
                                 map->file_offset,
                                 map->end - map->start,
                                 status.st_dev,
                                 (uint64_t)status.st_size,
                                 (uint64_t)status.st_ctim.tv_sec,
                                 (uint64_t)status.st_ctim.tv_nsec};
    struct map_key key = map_key_of_bytes(0, identity, sizeof identity);
    struct file_sites *file = map_get_pointer(&cache->files, key);
    if (file) return file;
    file = memory_copy(&(struct file_sites){.code_end = UINT64_MAX}, sizeof *file);
    if (descriptor >= 0) read_sections(file, descriptor);
    map_put_pointer(&cache->files, key, file);
    return file;
}

static void add_sites(struct found_sites *all, const struct file_sites *file, const struct process_map *map,
                      bool is_alone) {
    VECTOR_EACH (found, &file->found.sites) {
        struct wire_site site = *found;
        uint16_t skipped = is_alone ? site.later : 0;
        memmove(site.code, site.code + skipped, site.size -= skipped);
        site.address += skipped + map->start - map->file_offset;
        site.text_start = map->start;
        site.text_end = map->end;
        if (all->sites.count < WIRE_MAX_SITES) VECTOR_PUSH(&all->sites, site);
    }
    all->has_action_site |= file->found.has_action_site;
    all->has_go |= file->found.has_go;
    all->hides_numbers |= file->found.hides_numbers;
}

static bool is_executable(const struct survey *survey, const struct process_map *map) {
    size_t length = strlen(map->path);
    return strncmp(survey->executable, map->path, length) == 0 && strchr(" ", survey->executable[length]);
}

// A file is read in preference to the memory, which would make all of the code resident in the process.
struct found_sites sites_find(struct site_cache *cache, const struct survey *survey, bool is_alone) {
    struct found_sites all = {0};
    bool has_libc = false;
    VECTOR_EACH (map, &survey->maps) has_libc |= is_of_libc(map);
    VECTOR_EACH (map, &survey->maps) {
        if (!map->path || !map->is_plain_text || !(is_of_libc(map) || is_executable(survey, map))) continue;
        int descriptor = open_file(survey, map, is_executable(survey, map));
        struct file_sites *file = find_file(cache, map, descriptor);
        if (is_of_libc(map) || !has_libc || file->found.has_go) {
            if (!file->is_searched)
                search(file, map, descriptor >= 0 ? descriptor : survey->memory,
                       descriptor >= 0 ? 0 : map->start - map->file_offset);
            add_sites(&all, file, map, is_alone);
        }
        if (descriptor >= 0) close(descriptor);
    }
    return all;
}
