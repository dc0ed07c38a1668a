#include "common/launch/library_search.h"

#include "common/bare/bytes.h"
#include "common/bare/sys.h"

#include <fcntl.h>
#include <sys/mman.h>

#define CACHE "/etc/ld.so.cache"
#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define USUAL_FOLDERS "/lib/" ARCH_MULTIARCH ":/usr/lib/" ARCH_MULTIARCH ":/lib64:/usr/lib64:/lib:/usr/lib"

struct cache {
    char magic[sizeof CACHE_MAGIC - 1];
    uint32_t count, unused[6];
    struct cache_entry {
        uint32_t flags, name_offset, path_offset, unused[3];
    } entries[];
};

// These return the path's new end, or NULL once it has become too long.
static char *append(struct library_search *search, char *end, const char *text, size_t length) {
    if (!end || length >= (size_t)(search->path + sizeof search->path - end)) return NULL;
    end = bytes_copy(end, text, length);
    *end = '\0';
    return end;
}

// Up to the next colon, at which it leaves `*text`.
static char *append_expanded(struct library_search *search, char *end, const char **text, const char *owner) {
    size_t folder_length = (size_t)(text_base_name(owner) - owner);
    while (**text && **text != ':') {
        const char *rest = text_after(*text, "$ORIGIN");
        if (!rest) rest = text_after(*text, "${ORIGIN}");
        if (!rest)
            end = append(search, end, (*text)++, 1);
        else
            end = append(search, end, folder_length ? owner : ".", folder_length ? folder_length : 1);
        if (rest) *text = rest;
    }
    return end;
}

// The loader passes over libraries for other CPUs.
static bool is_library(struct library_search *search, const char *path_end) {
    if (!path_end || head_open(&search->head, AT_FDCWD, search->path) != HEAD_OPEN) return false;
    head_close(&search->head);
    return head_is_for_this_cpu(&search->head);
}

bool library_search_in(struct library_search *search, const char *folders, const char *owner) {
    const char *name = search->name;
    if (text_base_name(name) != name)
        return is_library(search, append_expanded(search, search->path, &name, owner));
    for (bool more = *folders; more; more = *folders++ == ':') {
        char *end = append_expanded(search, search->path, &folders, owner);
        if (end != search->path) end = append(search, end, "/", 1);
        if (is_library(search, append(search, end, name, text_length(name)))) return true;
    }
    return false;
}

// A NUL follows the cache's `size` bytes.
static bool search_entries(struct library_search *search, const struct cache *cache, size_t size) {
    const char *text = (const char *)cache;
    if (size < sizeof *cache || !text_after(text, CACHE_MAGIC) ||
        cache->count > (size - sizeof *cache) / sizeof *cache->entries)
        return false;
    for (const struct cache_entry *entry = cache->entries; entry < cache->entries + cache->count; entry++) {
        if (entry->name_offset > size || entry->path_offset > size ||
            !text_equal(text + entry->name_offset, search->name))
            continue;
        const char *path = text + entry->path_offset;
        if (is_library(search, append(search, search->path, path, text_length(path)))) return true;
    }
    return false;
}

static bool search_cache(struct library_search *search) {
    if (head_open(&search->head, AT_FDCWD, CACHE) != HEAD_OPEN) return false;
    size_t size = (size_t)search->head.status.st_size;
    long copy = SYS(mmap, NULL, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    bool is_read = copy >= 0 && head_read(&search->head, (void *)copy, size, 0);
    head_close(&search->head);
    bool found = is_read && search_entries(search, (const struct cache *)copy, size);
    if (copy >= 0) SYS(munmap, copy, size + 1);
    return found;
}

bool library_search_in_system(struct library_search *search) {
    return search_cache(search) || library_search_in(search, USUAL_FOLDERS, "");
}
