#include "resolver/mappings.h"

#include "base/clock.h"
#include "base/excess.h"
#include "os/files/file.h"
#include "os/proc.h"
#include "os/process_maps.h"
#include "resolver/generated.h"
#include "resolver/moved_code.h"

#include <string.h>

enum { MAX_ANCESTORS = 8 };

// Leaves a reference to the image in `mapping`. Where the file is unreadable, its offsets stand for its
// addresses.
static void find_mapped_image(struct resolver *resolver, const struct image_request *request,
                              uint64_t file_offset, struct mapping *mapping) {
    mapping->image = image_cache_get(resolver->images, request);
    if (!image_bias_of(mapping->image, mapping->start, file_offset, &mapping->bias))
        mapping->bias = mapping->start - file_offset;
}

static void cut_deleted_mark(char *path) {
    static const char mark[] = " (deleted)";
    size_t length = strlen(path);
    if (length > strlen(mark) && strcmp(path + length - strlen(mark), mark) == 0)
        path[length - strlen(mark)] = '\0';
}

// A library that was loaded through a descriptor is better known by the name of the file behind it.
static char *path_of(const struct code_event *added, int descriptor) {
    char *path = memory_copy_string(added->runner_path);
    bool is_indirect = descriptor >= 0 && strncmp(path, "/proc/", strlen("/proc/")) == 0;
    char *target = is_indirect ? file_real_path(descriptor) : NULL;
    if (target) {
        free(path);
        path = target;
    }
    cut_deleted_mark(path);
    return path;
}

static void list_ancestors(const struct process *process, int pids[MAX_ANCESTORS + 1]) {
    size_t count = 0;
    for (; count < MAX_ANCESTORS && (process = process->parent); count++)
        pids[count] = process_outer_pid(process);
    pids[count] = 0;
}

void mappings_on_add(struct resolver *resolver, struct program_code *code, struct event *event) {
    const struct code_event *added = &event->code;
    struct mapping mapping = {.start = added->start, .end = added->end};
    int descriptor = handed_files_take(&code->handed_files, added->path);
    if (descriptor < 0) descriptor = event_take_descriptor(event);
    if (resolver->model->source.is_system && !code->inner_pid)
        code->inner_pid = proc_read_own_id(process_outer_pid(code->program->process));
    if (added->kind == WIRE_CODE_MAPPED) generated_on_mapping(code, added->path);
    if (added->kind != WIRE_CODE_ANONYMOUS || descriptor >= 0) {
        char *path = path_of(added, descriptor);
        int ancestors[MAX_ANCESTORS + 1];
        list_ancestors(code->program->process, ancestors);
        struct image_request request = {.path = path,
                                        .build_id = added->build_id,
                                        .build_id_size = added->build_id_size,
                                        .descriptor = descriptor,
                                        .pid = process_outer_pid(code->program->process),
                                        .address = added->start,
                                        .is_real_path = added->kind == WIRE_CODE_MAPPED,
                                        .inode = added->inode,
                                        .end = added->end,
                                        .ancestors = ancestors};
        if (added->kind == WIRE_CODE_LOADED) {
            mapping.image = image_cache_get(resolver->images, &request);
            mapping.bias = added->position;
        } else {
            find_mapped_image(resolver, &request, added->position, &mapping);
        }
        free(path);
    }
    moved_code_add_mapping(code, &mapping, event->time_ns);
    if (mapping.image) image_release(mapping.image);
}

void mappings_on_remove(struct program_code *code, const struct event *event) {
    moved_code_remove_mapping(code, event->code.start, event->code.end, event->time_ns);
    handed_files_close_before(&code->handed_files, excess(event->time_ns, NS_PER_SECOND));
}

// The loader's ranges are exact, while those of /proc are whole pages.
static bool is_known(const struct address_space *space, uint64_t start, uint64_t end, bool is_file) {
    if (!is_file)
        return address_space_find(space, start, UINT64_MAX) && address_space_find(space, end - 1, UINT64_MAX);
    const uint64_t probes[] = {start, start + (end - start) / 2, end - 1};
    for (size_t index = 0; index < sizeof probes / sizeof *probes; index++) {
        const struct mapping *known = address_space_find(space, probes[index], UINT64_MAX);
        if (known && known->image) return true;
    }
    return false;
}

struct maps_reader {
    struct resolver *resolver;
    struct program_code *code;
    int pid;
};

static void note_mapping(const struct process_map *map, void *context) {
    const struct maps_reader *reader = context;
    struct program_code *code = reader->code;
    if (is_known(code->space, map->start, map->end, map->path)) return;
    struct mapping mapping = {.start = map->start, .end = map->end};
    if (map->path) {
        generated_on_mapping(code, map->path);
        struct image_request request = {.path = map->path,
                                        .descriptor = handed_files_copy(&code->handed_files, map->inode),
                                        .pid = reader->pid,
                                        .address = map->start,
                                        .map = map};
        find_mapped_image(reader->resolver, &request, map->file_offset, &mapping);
    }
    VECTOR_PUSH(&code->reading.mappings, mapping);
}

void mappings_start_reading(struct resolver *resolver, struct program_code *code) {
    code->reading.time_ns = resolver->model->probe.now_ns();
    int pid = process_outer_pid(code->program->process);
    if (pid) process_maps_read(pid, note_mapping, &(struct maps_reader){resolver, code, pid});
}

void mappings_end_reading(struct program_code *code, bool still_true) {
    struct maps_reading *reading = &code->reading;
    VECTOR_EACH (mapping, &reading->mappings) {
        if (still_true && !is_known(code->space, mapping->start, mapping->end, mapping->image))
            moved_code_add_mapping(code, mapping, reading->time_ns);
        if (mapping->image) image_release(mapping->image);
    }
    VECTOR_FREE(&reading->mappings);
    reading->time_ns = 0;
}

const struct address_space *resolver_address_space(struct resolver *resolver, struct program *program) {
    return program_code_of(resolver, program)->space;
}
