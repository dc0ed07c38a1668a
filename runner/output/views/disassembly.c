#include "output/views/disassembly.h"

#include "arch/abi.h"
#include "arch/assembly.h"
#include "base/memory.h"
#include "code/image/contents.h"
#include "code/symbols/search.h"
#include "code/symbols/symbols.h"
#include "output/views/instruction_starts.h"

#include <inttypes.h>
#include <string.h>

#define MAX_FUNCTION_BYTES (16 << 20)
#define BYTES_PER_ROW 8

struct disassembler {
    struct search_paths paths;
    char *listed_files;
    struct image_cache *cache;
    struct symbolizer *symbolizer;
    struct map images, listings; // By module, and by module and start.
};

struct disassembler *disassembler_create(char *const *search_folders) {
    struct disassembler *disassembler = memory_zeroed(1, sizeof *disassembler);
    disassembler->cache = image_cache_create();
    disassembler->symbolizer = symbolizer_create(search_folders);
    struct memory_stream listed;
    memory_stream_open(&listed);
    if (*search_folders) search_list_files(search_folders, listed.file);
    disassembler->listed_files = memory_stream_close(&listed);
    disassembler->paths.folders = search_folders;
    search_add_listed(&disassembler->paths, disassembler->listed_files, listed.size);
    return disassembler;
}

void disassembler_free(struct disassembler *disassembler) {
    MAP_EACH (entry, &disassembler->listings) {
        struct listing *listing = entry->pointer;
        VECTOR_EACH (instruction, &listing->instructions) free(instruction->text);
        VECTOR_FREE(&listing->instructions);
        VECTOR_FREE(&listing->executed);
        free(listing->code);
        free(listing->owner);
        free(listing);
    }
    map_free(&disassembler->listings);
    map_free(&disassembler->images);
    symbolizer_free(disassembler->symbolizer);
    image_cache_free(disassembler->cache);
    VECTOR_FREE(&disassembler->paths.listed);
    free(disassembler->listed_files);
    free(disassembler);
}

static struct image *find_image(struct disassembler *disassembler, const struct module_row *module,
                                struct error *error) {
    struct image *image = map_get_pointer(&disassembler->images, MAP_KEY((uintptr_t)module, 0));
    if (image) return image;
    struct search search = {
        .paths = &disassembler->paths, .path = module->path, .build_id = module->build_id};
    struct debug_file file = {0};
    const char *path = search_find(&search, debug_file_has_code, &file) ? file.path : module->path;
    image = image_cache_get(disassembler->cache, &(struct image_request){.path = path, .descriptor = -1});
    debug_file_close(&file);
    const char *problem = image_problem(image);
    if (!problem && strcmp(image_build_id(image), module->build_id) != 0)
        problem = "it has been rebuilt since the profile";
    if (!problem) {
        map_put_pointer(&disassembler->images, MAP_KEY((uintptr_t)module, 0), image);
        return image;
    }
    if (*module->build_id)
        error_set(error,
                  "cannot disassemble %s: %s; name a folder that has the profiled binary with --search-dir",
                  module->path, problem);
    else
        error_set(error, "cannot disassemble %s: it is generated or interpreted code, or its binary is gone",
                  module->path);
    return NULL;
}

// A call or jump out of the function gets its target's name.
static struct instruction list_instruction(struct disassembler *disassembler, const struct listing *listing,
                                           uint64_t address) {
    const uint8_t *code = listing->code + (address - listing->start);
    struct assembly_step step = assembly_step(code, listing->end - address, address);
    char *text = assembly_text(code, step.size, address);
    if (step.has_target && (step.target <= listing->start || step.target >= listing->end)) {
        char *plain = text;
        text =
            memory_format("%s <%s>", plain,
                          symbolizer_lookup(disassembler->symbolizer, listing->image, step.target).function);
        free(plain);
    }
    return (struct instruction){address, address + step.size, text};
}

static struct instruction list_bytes(const struct listing *listing, const uint8_t *roles, uint64_t address) {
    struct memory_stream text;
    memory_stream_open(&text);
    uint64_t end = address;
    do {
        fprintf(text.file, "%s0x%02x", end == address ? ".byte   " : ", ",
                listing->code[end - listing->start]);
        end++;
    } while (end < listing->end && end - address < BYTES_PER_ROW &&
             roles[end - listing->start] == BYTE_UNKNOWN);
    return (struct instruction){address, end, memory_stream_close(&text)};
}

void disassembler_decode(struct disassembler *disassembler) {
    MAP_EACH (entry, &disassembler->listings) {
        struct listing *listing = entry->pointer;
        uint8_t *roles = instruction_starts_find(
            &(struct function_code){listing->code, listing->start, listing->end, listing->is_start_guessed,
                                    listing->executed.items, listing->executed.count});
        for (uint64_t address = listing->start; address < listing->end;) {
            struct instruction row = roles[address - listing->start] == BYTE_FIRST
                                         ? list_instruction(disassembler, listing, address)
                                         : list_bytes(listing, roles, address);
            VECTOR_PUSH(&listing->instructions, row);
            address = row.end;
        }
        free(roles);
    }
}

static bool knows_cpu(const char *architecture, const struct module_row *module, struct error *error) {
    if (strcmp(architecture, ARCH_MACHINE) == 0) return true;
    error_set(error,
              "cannot disassemble %s: it ran on %.40s, whose instructions this tickprof does not know; "
              "`tickprof report source` works on any CPU",
              module->path, architecture);
    return false;
}

struct listing *disassembler_find(struct disassembler *disassembler, const struct module_row *module,
                                  const char *architecture, uint64_t address, struct error *error) {
    struct image *image =
        knows_cpu(architecture, module, error) ? find_image(disassembler, module, error) : NULL;
    if (!image) return NULL;
    struct symbol_frame symbol = symbolizer_lookup(disassembler->symbolizer, image, address);
    struct map_key key = MAP_KEY((uintptr_t)module, symbol.function_address);
    struct listing *listing = map_get_pointer(&disassembler->listings, key);
    if (listing) return listing;

    uint64_t size = symbol.function_end - symbol.function_address;
    uint8_t *code = size && size <= MAX_FUNCTION_BYTES ? memory_resize(NULL, size, 1) : NULL;
    if (!code || !image_read_code(image, symbol.function_address, code, size)) {
        error_set(error, "cannot disassemble %s at 0x%" PRIx64 ": no function of known size is there",
                  module->path, address);
        free(code);
        return NULL;
    }
    bool is_described = frame_ranges_find(&image_contents(image)->ranges, address);
    listing = memory_zeroed(1, sizeof *listing);
    *listing = (struct listing){.owner = memory_copy_string(symbol.function),
                                .image = image,
                                .code = code,
                                .start = symbol.function_address,
                                .end = symbol.function_end,
                                .is_start_guessed = !symbol.named && !is_described};
    map_put_pointer(&disassembler->listings, key, listing);
    return listing;
}
