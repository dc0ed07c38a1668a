// Finds the file that a process has mapped, and the one image that stands for it.
#include "base/map.h"
#include "base/memory.h"
#include "code/image/image_private.h"
#include "os/process_maps.h"

#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

struct image_cache {
    VECTOR(struct image *) images;
    struct map by_name;     // Path and build id. Without a build id: the vDSO and files that were not found.
    struct map by_identity; // So that a file with several paths has one image.
    struct map at_own_path; // Paths with an inode that have proved to be no container's.
    struct separate_frame_reader frame_reader;
};

// One request, while the paths that may lead to its file are tried in turn.
struct search {
    struct image_cache *cache;
    const struct image_request *request;
    struct elf_headers wanted; // Only the build id.
    struct image *image;       // The result; set from the start where a known image needs its file again.
    struct process_map map;    // What the kernel says is at the address; owns its path.
    bool check_inode;
    bool is_stalled;    // The other paths would only lead to the same file system.
    struct error error; // Why the first path failed.
};

struct image_cache *image_cache_create(void) {
    return memory_zeroed(1, sizeof(struct image_cache));
}

void image_cache_free(struct image_cache *cache) {
    if (!cache) return;
    VECTOR_EACH (image, &cache->images) image_free(*image);
    VECTOR_FREE(&cache->images);
    map_free(&cache->by_name);
    map_free(&cache->by_identity);
    map_free(&cache->at_own_path);
    free(cache);
}

void image_cache_set_frame_reader(struct image_cache *cache, struct separate_frame_reader reader) {
    cache->frame_reader = reader;
}

static struct map_key name_key(const char *path, const char *build_id) {
    return map_key_of_string(map_key_of_string(0, build_id).first, path);
}

static struct map_key identity_key(const struct file_identity *identity) {
    return map_key_of_bytes(0, identity, sizeof *identity);
}

static struct image *add_image(struct search *search) {
    struct image *image = image_create(search->request->path);
    image->headers = search->wanted;
    image->frame_reader = search->cache->frame_reader;
    VECTOR_PUSH(&search->cache->images, image);
    return image;
}

static bool is_wanted(const struct search *search, const struct elf_headers *headers) {
    return !search->wanted.build_id[0] || strcmp(search->wanted.build_id, headers->build_id) == 0;
}

// After a call in os/files/file.h has failed. A stall replaces the error of an earlier path.
static bool fail(struct search *search, struct error *error) {
    search->is_stalled = errno == FILE_STALLED;
    return elf_file_fail(search->is_stalled ? &search->error : error);
}

// Checks the headers of a file that is new to us, and gives them to its image.
static bool identify(struct search *search, int location, struct error *error) {
    struct file file;
    if (!file_open_location(&file, location)) return fail(search, error);
    const struct file_identity *identity = &file.status.identity;
    struct elf_headers headers;
    Elf *elf = elf_file_begin(&file, &headers, error);
    if (!elf && errno == FILE_STALLED) fail(search, error);
    bool good = elf && (is_wanted(search, &headers) ||
                        error_set(error, "the file is not the one that was loaded: its build id differs"));
    elf_end(elf);
    file_close(&file);
    if (!good) {
        elf_headers_free(&headers);
        return false;
    }
    struct image_cache *cache = search->cache;
    struct map_key name = name_key(search->request->path, headers.build_id);
    if (!search->image && headers.build_id[0]) search->image = map_get_pointer(&cache->by_name, name);
    if (!search->image) search->image = add_image(search);
    elf_headers_free(&search->image->headers);
    search->image->headers = headers;
    search->image->identity = *identity;
    if (headers.build_id[0]) map_put_pointer(&cache->by_name, name, search->image);
    map_put_pointer(&cache->by_identity, identity_key(identity), search->image);
    return true;
}

static bool recognise(struct search *search, const struct file_identity *identity) {
    struct image *known = map_get_pointer(&search->cache->by_identity, identity_key(identity));
    if (!known || !is_wanted(search, &known->headers) || (search->image && search->image != known))
        return false;
    search->image = known;
    known->identity = *identity;
    return true;
}

static bool needs_file(const struct image *image) { return !image->contents && image->location < 0; }

// A program can have more libraries than we have descriptors. The rest are opened again by their paths.
static bool may_hold(int descriptor) {
    struct rlimit files;
    return getrlimit(RLIMIT_NOFILE, &files) != 0 || (rlim_t)descriptor < files.rlim_cur / 2;
}

// Takes the location, which is -1 with errno set where the file was not found.
static bool try_location(struct search *search, int location) {
    struct error later_error, *error = search->error.text[0] ? &later_error : &search->error;
    if (location < 0) return fail(search, error);
    struct file_status status = {0};
    file_status_cached(location, &status);
    bool replaced = search->check_inode && status.identity.inode != search->map.inode;
    if (replaced) error_set(error, "the file was replaced after the program had loaded it");
    bool found = !replaced && (recognise(search, &status.identity) || identify(search, location, error));
    if (found && needs_file(search->image) && may_hold(location)) {
        search->image->location = location;
        image_set_problem(search->image, NULL);
    } else {
        close(location);
    }
    return found;
}

static bool try_path(struct search *search, const char *path) {
    return !search->is_stalled && try_location(search, file_locate(path, 0));
}

// Only a system file stays open between processes. Any other may be on a mount that the program will unmount.
static bool try_own_path(struct search *search) {
    if (!try_path(search, search->request->path)) return false;
    search->image->is_of_system = search->image->location >= 0 && file_is_of_system(search->request->path);
    return true;
}

static bool try_and_free(struct search *search, char *path) {
    bool found = try_path(search, path);
    free(path);
    return found;
}

static void keep_map(const struct process_map *map, void *context) {
    struct search *search = context;
    if (!map->path) return;
    search->map = *map;
    search->map.path = memory_copy_string(map->path);
}

// Then the address has gone to another library, or less likely the file has been renamed. A process with a
// root of its own knows only the end of a path.
static bool is_other_file_mapped(const struct search *search) {
    const char *wanted = search->request->path, *found = search->map.path;
    return search->request->is_real_path && found &&
           (strlen(found) < strlen(wanted) || strcmp(found + strlen(found) - strlen(wanted), wanted) != 0);
}

// Reaches files that were deleted, renamed or are in another mount namespace. Something must vouch for what
// turns up there: the build id, or else the inode that the kernel reports.
static bool try_through_process(struct search *search) {
    int pid = search->request->pid;
    const struct process_map *map = &search->map;
    if (pid <= 0 || search->is_stalled) return false;
    if (search->request->map)
        keep_map(search->request->map, search);
    else
        process_maps_find(pid, search->request->address, keep_map, search);
    bool has_build_id = search->wanted.build_id[0];
    if (!has_build_id && !map->path) return false;
    if (is_other_file_mapped(search))
        return !search->request->inode &&
               (try_and_free(search, memory_format("/proc/%d/root/%s", pid, search->request->path)) ||
                try_path(search, search->request->path));
    const char *path = map->path ? map->path : search->request->path;
    search->check_inode = !has_build_id;
    bool found = try_path(search, path) || try_and_free(search, memory_format("/proc/%d/exe", pid)) ||
                 try_and_free(search, memory_format("/proc/%d/root/%s", pid, path)) ||
                 try_and_free(search, memory_format("/proc/%d/map_files/%lx-%lx", pid, map->start, map->end));
    search->check_inode = false;
    return found;
}

static bool try_in_roots(struct search *search) {
    const struct image_request *request = search->request;
    bool found = try_and_free(search, memory_format("/proc/%d/root/%s", request->pid, request->path)) ||
                 try_and_free(search, memory_format("/proc/%d/map_files/%lx-%lx", request->pid,
                                                    request->address, request->end));
    for (const int *pid = request->ancestors; !found && pid && *pid; pid++)
        found = try_and_free(search, memory_format("/proc/%d/root/%s", *pid, request->path));
    return found;
}

static bool is_at_path(const struct image *image, const char *path) {
    int location = file_locate_cached(path, 0);
    if (location < 0) return false;
    struct file_status status;
    bool is_same =
        file_status_cached(location, &status) && file_identity_equals(&status.identity, &image->identity);
    close(location);
    return is_same;
}

// The path may be a container's, and lead to another file here. A look through /proc takes the proxy, and
// would be most of what a short process costs.
static bool try_by_inode(struct search *search) {
    const char *path = search->request->path;
    struct map_key key = map_key_of_string(search->request->inode, path);
    bool is_proved = map_get(&search->cache->at_own_path, key);
    search->map.inode = search->request->inode;
    search->check_inode = true;
    bool found = (is_proved && try_path(search, path)) || try_in_roots(search) || try_path(search, path);
    search->check_inode = false;
    if (found && !is_proved && is_at_path(search->image, path))
        map_put(&search->cache->at_own_path, key, true);
    return found;
}

static bool find_file(struct search *search) {
    const struct image_request *request = search->request;
    if (request->inode) return try_by_inode(search) || try_through_process(search);
    if (request->descriptor >= 0 && try_location(search, fcntl(request->descriptor, F_DUPFD_CLOEXEC, 0)))
        return true;
    if (search->wanted.build_id[0]) return try_own_path(search) || try_through_process(search);
    // Some stacked file systems report another inode than stat does, so the path has the last word.
    return try_through_process(search) || (!search->map.deleted && try_path(search, request->path));
}

static void add_vdso(struct search *search) {
    struct elf_headers headers;
    Elf *elf = elf_file_begin_vdso(&headers, &search->error);
    search->image = add_image(search);
    if (elf && is_wanted(search, &headers)) {
        search->image->headers = headers;
    } else {
        image_set_problem(search->image, "not the same vDSO as tickprof's own");
        elf_headers_free(&headers);
    }
    elf_end(elf);
}

static void find_vdso(struct search *search, struct map_key name) {
    VECTOR_EACH (image, &search->cache->images) {
        if (image_is_vdso(*image) && !(*image)->problem && is_wanted(search, &(*image)->headers))
            search->image = *image;
    }
    if (!search->image) add_vdso(search);
    map_put_pointer(&search->cache->by_name, name, search->image);
}

static void find_image(struct search *search, struct map_key name, struct image *named) {
    bool has_build_id = search->wanted.build_id[0];
    if (has_build_id) search->image = named;
    if (search->image && !needs_file(search->image)) return;
    bool found = find_file(search);
    if (!found) {
        search->image = named ? named : add_image(search);
        image_set_problem(search->image, search->error.text);
    }
    if (has_build_id || !found) map_put_pointer(&search->cache->by_name, name, search->image);
    free((char *)search->map.path);
}

struct image *image_cache_get(struct image_cache *cache, const struct image_request *request) {
    struct search search = {.cache = cache, .request = request};
    elf_headers_set_build_id(&search.wanted, request->build_id, request->build_id_size);
    struct map_key name = name_key(request->path, search.wanted.build_id);
    struct image *named = map_get_pointer(&cache->by_name, name);
    if (strcmp(request->path, "[vdso]") != 0)
        find_image(&search, name, named);
    else if (named)
        search.image = named;
    else
        find_vdso(&search, name);
    if (request->descriptor >= 0) close(request->descriptor);
    image_retain(search.image);
    return search.image;
}
