#include "recorder/code.h"

#include "base/clock.h"
#include "os/files/file.h"
#include "os/process_maps.h"
#include "recorder/generated.h"
#include "recorder/handed_files.h"

#include <string.h>
#include <unistd.h>

// Leaves a reference to the image in `mapping`. Where the file is unreadable, its offsets stand for its
// addresses.
static void find_mapped_image(struct recorder *recorder, const struct image_request *request,
                              uint64_t file_offset, struct mapping *mapping) {
    mapping->image = image_cache_get(recorder->images, request);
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
static char *path_of(const struct wire_code *code, int descriptor) {
    char *path = event_code_path(code);
    bool is_indirect = descriptor >= 0 && strncmp(path, "/proc/", strlen("/proc/")) == 0;
    char *target = is_indirect ? file_real_path(descriptor) : NULL;
    if (target) {
        free(path);
        path = target;
    }
    cut_deleted_mark(path);
    return path;
}

void code_on_add(struct recorder *recorder, struct process *process, const struct wire_code *code,
                 int descriptor) {
    struct mapping mapping = {.start = code->start, .end = code->end};
    int handed = handed_files_take(&process->program, (const char *)(code + 1));
    if (handed >= 0) {
        if (descriptor >= 0) close(descriptor);
        descriptor = handed;
    }
    if (code->kind == WIRE_CODE_MAPPED) generated_on_mapping(process, (const char *)(code + 1));
    if (code->kind != WIRE_CODE_ANONYMOUS || descriptor >= 0) {
        char *path = path_of(code, descriptor);
        struct image_request request = {path,       code->build_id,           code->build_id_size,
                                        descriptor, model_outer_pid(process), code->start,
                                        NULL};
        if (code->kind == WIRE_CODE_LOADED) {
            mapping.image = image_cache_get(recorder->images, &request);
            mapping.bias = code->position;
        } else {
            find_mapped_image(recorder, &request, code->position, &mapping);
        }
        free(path);
    }
    address_space_add(process->program.space, &mapping, code->record.time_ns);
    if (mapping.image) image_release(mapping.image);
}

void code_on_remove(struct process *process, const struct wire_code *code) {
    address_space_remove(process->program.space, code->start, code->end, code->record.time_ns);
    handed_files_close_before(&process->program, model_excess(code->record.time_ns, NS_PER_SECOND));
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

struct look {
    struct recorder *recorder;
    struct process *process;
};

static void note_mapping(const struct process_map *map, void *context) {
    const struct look *look = context;
    struct program *program = &look->process->program;
    if (is_known(program->space, map->start, map->end, map->path)) return;
    struct mapping mapping = {.start = map->start, .end = map->end};
    if (map->path) {
        generated_on_mapping(look->process, map->path);
        struct image_request request = {.path = map->path,
                                        .descriptor = handed_files_copy(program, map->inode),
                                        .pid = model_outer_pid(look->process),
                                        .address = map->start,
                                        .map = map};
        find_mapped_image(look->recorder, &request, map->file_offset, &mapping);
    }
    VECTOR_PUSH(&program->observation.mappings, mapping);
}

void code_observe(struct recorder *recorder, struct process *process) {
    process->program.observation.time_ns = clock_now_ns();
    VECTOR_PUSH(&recorder->observing, process->id);
    int pid = model_outer_pid(process);
    if (pid) process_maps_read(pid, note_mapping, &(struct look){recorder, process});
}

void code_apply_observation(struct program *program, bool still_true) {
    struct observation *observation = &program->observation;
    VECTOR_EACH (mapping, &observation->mappings) {
        if (still_true && !is_known(program->space, mapping->start, mapping->end, mapping->image))
            address_space_add(program->space, mapping, observation->time_ns);
        if (mapping->image) image_release(mapping->image);
    }
    VECTOR_FREE(&observation->mappings);
    observation->time_ns = 0;
}
