#include "metrics/data/owners.h"

#include "arch/thread_storage.h"
#include "metrics/data/live_memory.h"
#include "resolver/blocks.h"

#include <string.h>

#define MAX_FRAME_BYTES (UINT64_C(1) << 30)
#define DEAD_STACK_BYTES (UINT64_C(64) << 10)

static uint64_t stack_pointer_of(const struct sample_scene *scene) {
    return scene->registers[ARCH_REGISTER_SP];
}

// The callers of a signal handler or of a goroutine may be on another stack.
void owners_note_stack(const struct sample_scene *scene) {
    uint64_t end = stack_pointer_of(scene);
    VECTOR_EACH (frame, &scene->arriving->merged->frames) {
        const struct unwound_frame *native = frame->native;
        if (!native) continue;
        if (native->stack_pointer - end > MAX_FRAME_BYTES) break;
        end = native->stack_pointer;
        if (native->is_signal_frame) break;
    }
    scene->thread->stack_start = stack_pointer_of(scene) - ARCH_RED_ZONE_BYTES;
    scene->thread->stack_end = end + sizeof end;
}

static bool is_on_stack(const struct thread_data *thread, uint64_t address) {
    return thread && thread->stack_start <= address && address < thread->stack_end;
}

static struct sighting stack_sighting(const struct thread *thread, uint64_t size) {
    return (struct sighting){DATA_STACK, thread_name(thread), .size = size};
}

static bool find_on_stack(const struct sample_scene *scene, const struct thread *thread, uint64_t address,
                          struct sighting *sighting) {
    const struct thread_data *data = thread->slots[scene->context->slot];
    if (!is_on_stack(data, address)) return false;
    *sighting = stack_sighting(thread, data->stack_end - data->stack_start);
    return true;
}

static const struct address_space *space_of(const struct sample_scene *scene) {
    return resolver_address_space(scene->context->resolver, scene->arriving->thread->program);
}

// A module's data lie on both sides of its code.
static const struct mapping *find_module(const struct sample_scene *scene, uint64_t address) {
    enum { NEAR_COUNT = 3 };
    const struct mapping *near[NEAR_COUNT] = {scene->code, address_space_find_below(space_of(scene), address),
                                              address_space_find_from(space_of(scene), address)};
    for (size_t index = 0; index < NEAR_COUNT; index++)
        if (near[index] && near[index]->image && image_spans(near[index]->image, address - near[index]->bias))
            return near[index];
    return NULL;
}

static bool find_global(const struct sample_scene *scene, uint64_t address, struct sighting *sighting) {
    const struct mapping *module = find_module(scene, address);
    if (!module) return false;
    struct variable variable = symbolizer_find_variable(resolver_symbolizer(scene->context->resolver),
                                                        module->image, address - module->bias, false);
    *sighting =
        (struct sighting){variable.name && !variable.is_section ? DATA_GLOBAL : DATA_SECTION, variable.name,
                          image_path(module->image), .start = variable.start, .size = variable.size};
    return true;
}

static bool find_block(const struct sample_scene *scene, struct access_guess guess,
                       struct sighting *sighting) {
    const struct arriving_sample *arriving = scene->arriving;
    struct block_site site = blocks_find(scene->context->resolver, arriving->thread->program, arriving->event,
                                         arriving->sample.time_ns, guess.address, guess.pointer);
    *sighting =
        (struct sighting){DATA_HEAP, .stack = site.stack, .size = site.size, .block_size = site.block_size};
    return site.stack;
}

static struct region find_region(const struct sample_scene *scene, uint64_t address) {
    return regions_find(&scene->program->regions, scene->pid, address, scene->arriving->sample.time_ns);
}

// The executable is the module with the lowest addresses.
static struct image *find_executable(const struct sample_scene *scene) {
    const struct mapping *first = address_space_find_from(space_of(scene), 0);
    while (first && (!first->image || strcmp(image_path(first->image), "[vdso]") == 0))
        first = address_space_find_from(space_of(scene), first->end);
    return first ? first->image : scene->code->image;
}

// Only the loader knows where each library's variables lie, so those go by the module that touches them.
struct sighting owners_find_thread_local(const struct sample_scene *scene, uint64_t offset) {
    struct image *image = find_executable(scene);
    uint64_t size = image_thread_bytes(image), start = thread_storage_offset(offset, size);
    if (start >= size) return (struct sighting){DATA_THREAD_LOCAL, .path = image_path(scene->code->image)};
    struct variable variable =
        symbolizer_find_variable(resolver_symbolizer(scene->context->resolver), image, start, true);
    return (struct sighting){DATA_THREAD_LOCAL, variable.name, image_path(image), .start = variable.start,
                             .size = variable.size};
}

// For one that is reached through a pointer.
static bool find_thread_local(const struct sample_scene *scene, uint64_t address, struct sighting *sighting) {
    const struct thread *thread = scene->arriving->thread;
    struct image *executable = find_executable(scene), *own = scene->code->image;
    uint64_t size = image_thread_bytes(executable) + (own == executable ? 0 : image_thread_bytes(own));
    if (!size || thread->program->process->pid_namespace) return false;
    if (!scene->thread->has_sought_pointer)
        scene->thread->pointer = live_memory_find_thread_pointer(scene->pid, thread->tid);
    scene->thread->has_sought_pointer = true;
    uint64_t offset = address - scene->thread->pointer;
    if (!scene->thread->pointer || thread_storage_offset(offset, size) >= size) return false;
    *sighting = owners_find_thread_local(scene, offset);
    return true;
}

bool owners_find(const struct sample_scene *scene, struct access_guess guess, struct sighting *sighting) {
    const struct thread *thread = scene->arriving->thread;
    const struct program *program = thread->program;
    if (find_on_stack(scene, thread, guess.address, sighting) ||
        find_global(scene, guess.address, sighting) || find_block(scene, guess, sighting) ||
        find_thread_local(scene, guess.address, sighting))
        return true;
    struct region region = find_region(scene, guess.address);
    if (region.kind == REGION_FILE) {
        *sighting = (struct sighting){DATA_FILE, .path = region.path, .size = region.file_bytes};
        return true;
    }
    MAP_EACH (entry, &program->threads)
        if (find_on_stack(scene, entry->pointer, guess.address, sighting)) return true;
    if (region.kind == REGION_MAIN_STACK) {
        const struct thread *first =
            map_get_pointer(&program->threads, MAP_KEY(program->process->own_pid, 0));
        *sighting = (struct sighting){DATA_STACK, first ? thread_name(first) : program->name,
                                      .size = region.end - region.start};
        return true;
    }
    *sighting = (struct sighting){.kind = program->is_placed ? DATA_ANONYMOUS : DATA_NOT_KEPT};
    return region.kind || (guess.is_exact && !program->is_placed);
}

bool owners_is_lasting(const struct sample_scene *scene, uint64_t address) {
    if (is_on_stack(scene->thread, address) || stack_pointer_of(scene) - address < DEAD_STACK_BYTES)
        return false;
    const struct mapping *module = find_module(scene, address);
    if (module) return image_is_local(module->image);
    enum region_kind kind = find_region(scene, address).kind;
    return kind == REGION_ANONYMOUS || kind == REGION_MAIN_STACK;
}
