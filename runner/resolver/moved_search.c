// A module's data lies behind its code, and still names the file. Where that has moved too, the kernel
// remembers where the executable's code began.
#include "resolver/moved_search.h"

#include "code/image/contents.h"
#include "common/bare/range.h"
#include "os/files/file.h"
#include "os/proc.h"
#include "os/process_maps.h"
#include "resolver/moved_code.h"
#include "resolver/moved_compare.h"

#include <sys/param.h>

enum { PROBES = 4, PROBE_BYTES = 256 };

struct search {
    struct resolver *resolver;
    struct program_code *code;
    uint64_t time_ns;
    int pid;
    uint64_t code_start;         // The executable's.
    VECTOR(struct range) copies; // What may be one, since the last mapping of a module.
    bool has_found;
};

static bool holds_copy(const struct search *search, const struct mapping *original) {
    for (uint64_t probe = 0; probe < PROBES; probe++) {
        uint64_t start = original->start + (original->end - original->start) / PROBES * probe;
        struct comparison comparison = {.start = start, .end = MIN(start + PROBE_BYTES, original->end)};
        if (moved_compare(&comparison, original, search->pid) == LIKENESS_SAME) return true;
    }
    return false;
}

static void try_bias(struct search *search, struct image *image, Elf *elf, uint64_t bias) {
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment); index++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X)) continue;
        VECTOR_EACH (copy, &search->copies) {
            struct mapping original = {MAX(copy->start, segment.p_vaddr + bias),
                                       MIN(copy->end, segment.p_vaddr + bias + segment.p_filesz), bias,
                                       image};
            if (original.start >= original.end || !holds_copy(search, &original)) continue;
            moved_code_add_original(search->code, &original, search->time_ns);
            search->has_found = true;
        }
    }
}

// Without a `map`, the request's address is where some segment begins. False unless it is for a module.
static bool try_file(struct search *search, const struct image_request *request) {
    struct image *image = image_cache_get(search->resolver->images, request);
    const struct image_contents *contents = image_contents(image);
    GElf_Phdr segment;
    for (int index = 0; contents && gelf_getphdr(contents->elf, index, &segment); index++) {
        uint64_t offset = request->map ? request->map->file_offset : segment.p_offset;
        if (segment.p_type == PT_LOAD && offset >= page_start(segment.p_offset) &&
            offset < segment.p_offset + segment.p_filesz)
            try_bias(search, image, contents->elf,
                     request->address - (segment.p_vaddr - segment.p_offset + offset));
    }
    image_release(image);
    return contents;
}

static void try_executable(struct search *search) {
    char link[32];
    snprintf(link, sizeof link, "/proc/%d/exe", search->pid);
    char *path = file_resolve(link);
    try_file(search, &(struct image_request){.path = path ? path : link,
                                             .descriptor = file_locate(link, 0),
                                             .address = search->code_start});
    free(path);
}

static void visit(const struct process_map *map, void *context) {
    struct search *search = context;
    const struct mapping *known = address_space_find_from(search->code->space, map->start);
    if (map->is_executable && !(moved_code_is_module(known) && known->start < map->end)) {
        VECTOR_PUSH(&search->copies, {map->start, map->end});
        if (range_holds((struct range){map->start, map->end}, search->code_start)) try_executable(search);
    } else if (map->path && search->copies.count) {
        struct image_request request = {
            .path = map->path, .descriptor = -1, .pid = search->pid, .address = map->start, .map = map};
        if (!map->file_offset || try_file(search, &request)) search->copies.count = 0;
    }
}

bool moved_search(struct resolver *resolver, struct program_code *code, const struct unwound_stack *native,
                  uint64_t time_ns) {
    if (code->has_sought_moved) return false;
    VECTOR_EACH (frame, &native->frames)
        code->has_sought_moved |= frame->mapping && !moved_code_is_module(frame->mapping);
    struct search search = {resolver, code, time_ns, .pid = process_outer_pid(code->program->process)};
    struct proc_stat status;
    if (!code->has_sought_moved || !search.pid || !proc_read_stat(search.pid, 0, &status)) return false;
    search.code_start = status.code_start;
    process_maps_read_all(search.pid, visit, &search);
    VECTOR_FREE(&search.copies);
    return search.has_found;
}
