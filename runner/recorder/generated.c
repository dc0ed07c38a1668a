#include "recorder/generated.h"

#include "base/clock.h"
#include "base/memory.h"
#include "code/jit/growing_file.h"
#include "code/jit/names.h"
#include "os/process_status.h"
#include "recorder/stacks.h"

#include <fnmatch.h>
#include <inttypes.h>

#define GENERATED_MODULE "[generated]"
#define RENAME_EVERY_NS (300 * NS_PER_MS)

enum { MAX_UNNAMED = 1 << 16, MAX_ANCESTORS = 8 };
enum { PERF_MAP, JITDUMP, FILE_COUNT };

struct unnamed {
    uint64_t address, time_ns;
    uint32_t location_id;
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

static struct generated *generated_of(struct process *process) {
    struct program *program = &process->program;
    if (program->generated) return program->generated;
    struct generated *generated = program->generated = memory_zeroed(1, sizeof *generated);
    generated->files[PERF_MAP] = growing_file_create(memory_format("/tmp/perf-%d.map", process->own_pid),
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

void generated_on_mapping(struct process *process, const char *path) {
    if (fnmatch("*/jit-[0-9]*.dump", path, 0) != 0) return;
    struct generated *generated = generated_of(process);
    if (!generated->files[JITDUMP])
        generated->files[JITDUMP] =
            growing_file_create(memory_copy_string(path), jitdump_parse, &generated->map);
    generated->read_ns = 0;
}

void generated_on_code(struct recorder *recorder, struct process *process,
                       const struct wire_jit_code *event) {
    struct event_jit_code parts;
    if (!event_read_jit_code(event, &parts)) return;
    struct code_line *lines = memory_zeroed(event->line_count, sizeof *lines);
    size_t count = 0;
    for (const struct wire_jit_line *line = parts.lines; line < parts.lines + event->line_count; line++)
        if (!count || line->offset >= lines[count - 1].offset)
            lines[count++] = (struct code_line){line->offset, line->line, parts.file};
    struct generated *generated = generated_of(process);
    struct generated_code code = {
        event->start, event->size, event->record.time_ns, parts.name, lines, count, 0};
    if (!code_map_add(&generated->map, &code)) recorder->notes.counts[NOTE_JIT_MALFORMED]++;
    generated->may_rename = true;
    free(lines);
}

static void read_files(struct recorder *recorder, struct process *process, bool is_last) {
    struct generated *generated = generated_of(process);
    struct file_author author = {model_outer_pid(process),
                                 recorder->start_ns + (uint64_t)process->row.start_ns};
    if (recorder->is_attached && !generated->read_ns)
        generated->born_ns = process_status_start_ns(author.pid);
    if (generated->born_ns) author.start_ns = generated->born_ns;
    generated->read_ns = clock_now_ns();
    for (size_t index = 0; index < FILE_COUNT; index++) {
        struct growing_file *file = generated->files[index];
        if (!file) continue;
        generated->may_rename |= growing_file_read(file, &author, is_last);
        recorder->notes.counts[NOTE_JIT_MALFORMED] += file->parser.malformed;
        file->parser.malformed = 0;
        if (is_last && file->refusal != FILE_NOT_REFUSED) recorder->notes.counts[NOTE_JIT_FILE_REFUSED]++;
    }
}

// The child of a fork goes on running code that its parent named.
static const struct generated_code *find_code(struct recorder *recorder, struct process *process,
                                              uint64_t address, uint64_t time_ns) {
    for (int depth = 0; depth < MAX_ANCESTORS; depth++) {
        if (generated_of(process)->read_ns < time_ns) read_files(recorder, process, false);
        const struct generated_code *code = code_map_find(&generated_of(process)->map, address, time_ns);
        struct process *parent = model_find(recorder, process->parent_id);
        if (code || !process->program.is_placeholder || !parent ||
            parent->program.row.start_ns > process->row.start_ns)
            return code;
        time_ns = recorder->start_ns + (uint64_t)process->row.start_ns;
        process = parent;
    }
    return NULL;
}

// Adds a location, or with an id describes that one anew.
static uint32_t put_location(struct recorder *recorder, uint32_t id, const struct generated_code *code,
                             uint64_t address) {
    struct jit_name name = jit_name_split(code->name);
    const struct code_line *line = code_map_line(code, address);
    struct frame_description frame = {.function = name.function,
                                      .kind = FUNCTION_NAMED,
                                      .function_address = name.identity,
                                      .file = name.file,
                                      .line = name.line,
                                      .is_script = true};
    if (line && *line->file) frame.file = line->file, frame.line = line->line;
    uint32_t module_id =
        stacks_module_by_name(recorder->stacks, name.module ? name.module : GENERATED_MODULE);
    if (id)
        writer_replace_location(recorder->writer, id, module_id, address, &frame, 1);
    else
        id = writer_add_location(recorder->writer, module_id, address, &frame, 1);
    jit_name_free(&name);
    return id;
}

static void rename_locations(struct recorder *recorder, struct generated *generated) {
    generated->may_rename = false;
    generated->renamed_ns = recorder->now_ns;
    VECTOR_EACH (unnamed, &generated->unnamed) {
        const struct generated_code *code =
            unnamed->location_id ? code_map_find(&generated->map, unnamed->address, unnamed->time_ns) : NULL;
        if (!code) continue;
        put_location(recorder, unnamed->location_id, code, unnamed->address);
        map_remove(&generated->unnamed_indexes, MAP_KEY(unnamed->address, 0));
        *unnamed = (struct unnamed){0};
    }
}

static uint32_t unnamed_location(struct recorder *recorder, struct generated *generated,
                                 const struct unwound_frame *frame, uint64_t time_ns, bool is_leaf) {
    size_t place = map_get(&generated->unnamed_indexes, MAP_KEY(frame->address, 0));
    if (!place) {
        char *name = frame->mapping ? memory_format("[anonymous code 0x%" PRIx64 "]", frame->mapping->start)
                                    : memory_copy_string("[unknown code]");
        struct frame_description description = {.function = name, .kind = FUNCTION_UNNAMED};
        bool has_room = generated->unnamed.count < MAX_UNNAMED;
        uint32_t id = has_room ? writer_add_location(recorder->writer, 0, frame->address, &description, 1)
                               : stacks_location_by_name(recorder->stacks, name, FUNCTION_UNNAMED);
        free(name);
        if (!has_room) {
            recorder->notes.counts[NOTE_UNNAMED_CODE] += is_leaf;
            return id;
        }
        VECTOR_PUSH(&generated->unnamed, (struct unnamed){frame->address, time_ns, id, 0});
        map_put(&generated->unnamed_indexes, MAP_KEY(frame->address, 0), place = generated->unnamed.count);
    }
    generated->unnamed.items[place - 1].leaf_samples += is_leaf;
    return generated->unnamed.items[place - 1].location_id;
}

uint32_t generated_location(struct recorder *recorder, struct process *process,
                            const struct unwound_frame *frame, uint64_t time_ns, bool is_leaf) {
    struct generated *generated = generated_of(process);
    const struct generated_code *code = find_code(recorder, process, frame->address, time_ns);
    if (generated->may_rename && recorder->now_ns > generated->renamed_ns + RENAME_EVERY_NS)
        rename_locations(recorder, generated);
    if (!code && frame->mapping && frame->mapping->image) return 0;
    if (!code) return unnamed_location(recorder, generated, frame, time_ns, is_leaf);

    // The piece may be an ancestor's, whose memory is reused when that ends; its time makes the key unique.
    struct map_key key = MAP_KEY((uintptr_t)code ^ code->time_ns << 16, frame->address);
    uint32_t id = (uint32_t)map_get(&generated->locations, key);
    if (!id) map_put(&generated->locations, key, id = put_location(recorder, 0, code, frame->address));
    return id;
}

void generated_finish(struct recorder *recorder, struct process *process) {
    struct generated *generated = process->program.generated;
    if (!generated) return;
    read_files(recorder, process, true);
    rename_locations(recorder, generated);
    VECTOR_EACH (unnamed, &generated->unnamed)
        recorder->notes.counts[NOTE_UNNAMED_CODE] += unnamed->leaf_samples;
    generated_free(generated);
    process->program.generated = NULL;
}
