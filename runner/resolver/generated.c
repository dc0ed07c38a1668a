#include "resolver/generated.h"

#include "base/clock.h"
#include "code/jit/growing_file.h"
#include "code/jit/names.h"
#include "os/process_status.h"

#include <fnmatch.h>
#include <inttypes.h>

#define GENERATED_MODULE "[generated]"
#define RENAME_EVERY_NS (300 * NS_PER_MS)

enum { MAX_UNNAMED = 1 << 16, MAX_ANCESTORS = 8 };
enum { PERF_MAP, JITDUMP, FILE_COUNT };

static const struct note_wording note_unnamed = {"code_unnamed", "sample is", "samples are",
                                                 "in generated code that has no name. Have the program write "
                                                 "/tmp/perf-PID.map or a jitdump file; most JIT "
                                                 "compilers have an option for it."};

static const struct note_wording note_malformed = {"jit_entries_malformed", "malformed entry was",
                                                   "malformed entries were",
                                                   "skipped in a perf map or jitdump file."};

static const struct note_wording note_refused = {
    "jit_files_ignored", "perf map or jitdump file was", "perf maps or jitdump files were",
    "ignored for being older than the process, or another user's."};

struct unnamed {
    uint64_t address, time_ns;
    location_handle location;
    uint64_t leaf_samples;
};

struct generated {
    struct code_map map;
    struct growing_file *files[FILE_COUNT]; // NULL until needed.
    uint64_t read_ns, renamed_ns;
    uint64_t born_ns; // Of a process that may be older than the run.
    bool may_rename;
    struct map locations;       // By piece of code and address.
    struct map unnamed_indexes; // By address; one more than the index.
    VECTOR(struct unnamed) unnamed;
};

static struct generated *generated_of(struct program_code *program) {
    if (program->generated) return program->generated;
    struct generated *generated = program->generated = memory_zeroed(1, sizeof *generated);
    generated->files[PERF_MAP] = growing_file_create(
        memory_format("/tmp/perf-%d.map",
                      program->inner_pid ? program->inner_pid : program->program->process->own_pid),
        perf_map_parse, &generated->map);
    return generated;
}

static void generated_free(struct generated *generated) {
    for (size_t index = 0; index < FILE_COUNT; index++) growing_file_free(generated->files[index]);
    code_map_free(&generated->map);
    map_free(&generated->locations);
    map_free(&generated->unnamed_indexes);
    VECTOR_FREE(&generated->unnamed);
    free(generated);
}

bool generated_holds(const struct unwound_frame *frame) {
    // Some runtimes map their code from a memfd, to have it writable at another address.
    const struct image *image = frame->mapping ? frame->mapping->image : NULL;
    return !image || (image_problem(image) && !*image_build_id(image));
}

bool resolver_has_generated_code(const struct merged_stack *stack) {
    const struct mapping *plain = NULL;
    VECTOR_EACH (frame, &stack->frames) {
        if (frame->location || !frame->native || (plain && frame->native->mapping == plain)) continue;
        if (generated_holds(frame->native)) return true;
        plain = frame->native->mapping;
    }
    return false;
}

void generated_on_mapping(struct program_code *program, const char *path) {
    if (fnmatch("*/jit-[0-9]*.dump", path, 0) != 0) return;
    struct generated *generated = generated_of(program);
    if (!generated->files[JITDUMP])
        generated->files[JITDUMP] =
            growing_file_create(memory_copy_string(path), jitdump_parse, &generated->map);
    generated->read_ns = 0;
}

void generated_on_code(struct resolver *resolver, struct program_code *program, const struct event *event) {
    const struct jit_code_event *added = &event->jit_code;
    struct code_line *lines = memory_zeroed(added->line_count, sizeof *lines);
    size_t count = 0;
    for (const struct wire_jit_line *line = added->lines; line < added->lines + added->line_count; line++)
        if (!count || line->offset >= lines[count - 1].offset)
            lines[count++] = (struct code_line){line->offset, line->line, added->file, 0};
    struct generated *generated = generated_of(program);
    struct generated_code code = {added->start, added->size,    event->time_ns,
                                  added->name,  .lines = lines, .line_count = count};
    if (!code_map_add(&generated->map, &code)) notes_count(&resolver->model->notes, &note_malformed, 1);
    generated->may_rename = true;
    free(lines);
}

static void read_files(struct resolver *resolver, struct program_code *program, bool is_last) {
    struct generated *generated = generated_of(program);
    const struct process *process = program->program->process;
    struct file_author author = {process_outer_pid(process), process->start_ns};
    if (resolver->model->source.has_older_processes && !generated->read_ns)
        generated->born_ns = process_status_start_ns(author.pid);
    if (generated->born_ns) author.start_ns = generated->born_ns;
    generated->read_ns = clock_now_ns();
    for (size_t index = 0; index < FILE_COUNT; index++) {
        struct growing_file *file = generated->files[index];
        if (!file) continue;
        generated->may_rename |= growing_file_read(file, &author, is_last);
        notes_count(&resolver->model->notes, &note_malformed, file->parser.malformed);
        file->parser.malformed = 0;
        if (is_last && file->refusal != FILE_NOT_REFUSED)
            notes_count(&resolver->model->notes, &note_refused, 1);
    }
}

// The child of a fork goes on running code that its parent named.
static const struct generated_code *find_code(struct resolver *resolver, struct program_code *program,
                                              uint64_t address, uint64_t time_ns) {
    for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
        if (generated_of(program)->read_ns < time_ns) read_files(resolver, program, false);
        const struct generated_code *code = code_map_find(&generated_of(program)->map, address, time_ns);
        const struct process *process = program->program->process;
        struct process *parent = model_find(resolver->model, process->parent_id);
        if (code || !program->program->is_placeholder || !parent ||
            parent->program->start_ns > process->start_ns)
            return code;
        time_ns = process->start_ns;
        program = program_code_of(resolver, parent->program);
    }
    return NULL;
}

void generated_find_root(struct resolver *resolver, struct program_code *program, struct merged_stack *stack,
                         uint64_t time_ns) {
    if (stack->end == UNWIND_COMPLETE || !program->generated || stack->frames.count < 2) return;
    const struct merged_frame *last = &stack->frames.items[stack->frames.count - 1];
    if (last->location || !last->native || !generated_holds(last->native)) return;
    const struct generated_code *code = find_code(resolver, program, last->native->address, time_ns);
    if (!code || !jit_name_is_root(code->name)) return;
    stack->frames.count--;
    stack->end = UNWIND_COMPLETE;
}

// Adds a location, or describes a provisional one anew.
static location_handle put_location(struct resolver *resolver, location_handle location,
                                    const struct generated_code *code, uint64_t address) {
    struct jit_name name = jit_name_split(code->name);
    const struct code_line *line = code_map_line(code, address);
    struct frame_description frame = jit_name_frame(&name);
    if (line && *line->file) frame.file = line->file, frame.line = line->line;
    struct catalog *catalog = resolver->catalog;
    struct catalog_location description = {
        catalog_module_by_name(catalog, name.module ? name.module : GENERATED_MODULE), address, &frame, 1};
    if (location) {
        catalog_describe_anew(catalog, location, &description);
        resolver->listener.on_location(resolver->listener.context, location);
    } else {
        location = catalog_location(catalog, &description);
    }
    jit_name_free(&name);
    return location;
}

static void rename_locations(struct resolver *resolver, struct generated *generated) {
    generated->may_rename = false;
    generated->renamed_ns = resolver->model->now_ns;
    VECTOR_EACH (unnamed, &generated->unnamed) {
        const struct generated_code *code =
            unnamed->location ? code_map_find(&generated->map, unnamed->address, unnamed->time_ns) : NULL;
        if (!code) continue;
        put_location(resolver, unnamed->location, code, unnamed->address);
        map_remove(&generated->unnamed_indexes, MAP_KEY(unnamed->address, 0));
        *unnamed = (struct unnamed){0};
    }
}

static location_handle unnamed_location(struct resolver *resolver, struct generated *generated,
                                        const struct unwound_frame *frame, uint64_t time_ns, bool is_leaf) {
    size_t number = map_get(&generated->unnamed_indexes, MAP_KEY(frame->address, 0));
    if (!number) {
        char *name = frame->mapping ? memory_format("[anonymous code 0x%" PRIx64 "]", frame->mapping->start)
                                    : memory_copy_string("[unknown code]");
        struct frame_description unnamed = {.function = name, .kind = FUNCTION_UNNAMED};
        bool has_room = generated->unnamed.count < MAX_UNNAMED;
        location_handle location =
            has_room ? catalog_provisional_location(
                           resolver->catalog, &(struct catalog_location){0, frame->address, &unnamed, 1})
                     : catalog_location_by_name(resolver->catalog, name, FUNCTION_UNNAMED);
        free(name);
        if (!has_room) {
            notes_count(&resolver->model->notes, &note_unnamed, is_leaf);
            return location;
        }
        VECTOR_PUSH(&generated->unnamed, (struct unnamed){frame->address, time_ns, location, 0});
        map_put(&generated->unnamed_indexes, MAP_KEY(frame->address, 0), number = generated->unnamed.count);
    }
    generated->unnamed.items[number - 1].leaf_samples += is_leaf;
    return generated->unnamed.items[number - 1].location;
}

location_handle generated_location(struct resolver *resolver, struct program_code *program,
                                   const struct unwound_frame *frame, uint64_t time_ns, bool is_leaf) {
    struct generated *generated = generated_of(program);
    const struct generated_code *code = find_code(resolver, program, frame->address, time_ns);
    if (generated->may_rename && resolver->model->now_ns > generated->renamed_ns + RENAME_EVERY_NS)
        rename_locations(resolver, generated);
    if (!code && frame->mapping && frame->mapping->image) return 0;
    if (!code) return unnamed_location(resolver, generated, frame, time_ns, is_leaf);

    // The piece may be an ancestor's, whose memory is reused when that ends; its time makes the key unique.
    struct map_key key = MAP_KEY((uintptr_t)code ^ code->time_ns << 16, frame->address);
    location_handle location = (location_handle)map_get(&generated->locations, key);
    if (!location)
        map_put(&generated->locations, key, location = put_location(resolver, 0, code, frame->address));
    return location;
}

void generated_finish(struct resolver *resolver, struct program_code *program) {
    struct generated *generated = program->generated;
    if (!generated) return;
    read_files(resolver, program, true);
    rename_locations(resolver, generated);
    VECTOR_EACH (unnamed, &generated->unnamed)
        notes_count(&resolver->model->notes, &note_unnamed, unnamed->leaf_samples);
    generated_free(generated);
    program->generated = NULL;
}
