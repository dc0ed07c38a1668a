#include "output/views/disassembly.h"

#include "base/memory.h"
#include "code/image/contents.h"
#include "code/symbols/search.h"
#include "code/symbols/symbols.h"

#include <capstone/capstone.h>
#include <inttypes.h>
#include <string.h>

#define MAX_FUNCTION_BYTES (16 << 20)

static bool is_x86_branch(const char *mnemonic) { return strstr(mnemonic, "call") || strchr(mnemonic, 'j'); }

static const struct cpu {
    const char *architecture;
    cs_arch family;
    cs_mode mode;
    bool (*is_branch)(const char *mnemonic);
} cpus[] = {
    {"x86_64", CS_ARCH_X86, CS_MODE_64, is_x86_branch},
};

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
static char *describe(struct disassembler *disassembler, const struct cpu *cpu, struct image *image,
                      const cs_insn *decoded, uint64_t start, uint64_t end) {
    char *rest;
    uint64_t target = strtoull(decoded->op_str, &rest, 16);
    bool is_branch = cpu->is_branch(decoded->mnemonic) && rest != decoded->op_str && !*rest;
    if (!is_branch || (target > start && target < end))
        return memory_format("%-*s%s%s", *decoded->op_str ? 7 : 0, decoded->mnemonic,
                             *decoded->op_str ? " " : "", decoded->op_str);
    return memory_format("%-7s %s <%s>", decoded->mnemonic, decoded->op_str,
                         symbolizer_lookup(disassembler->symbolizer, image, target).function);
}

// Capstone does not know every instruction. Such bytes are shown one by one.
static void decode(struct disassembler *disassembler, const struct cpu *cpu, struct image *image,
                   const uint8_t *code, uint64_t start, uint64_t end, struct listing *listing) {
    csh capstone;
    if (cs_open(cpu->family, cpu->mode, &capstone) != CS_ERR_OK) abort();
    cs_insn *decoded = cs_malloc(capstone);
    if (!decoded) abort();
    for (uint64_t address = start; address < end;) {
        const uint8_t *bytes = code + (address - start);
        size_t left = end - address;
        uint64_t next = address;
        if (cs_disasm_iter(capstone, &bytes, &left, &next, decoded))
            VECTOR_PUSH(&listing->instructions,
                        {address, next, describe(disassembler, cpu, image, decoded, start, end)});
        else
            VECTOR_PUSH(&listing->instructions, {address, next = address + 1,
                                                 memory_format(".byte   0x%02x", code[address - start])});
        address = next;
    }
    cs_free(decoded, 1);
    cs_close(&capstone);
}

static const struct cpu *find_cpu(const char *architecture, const struct module_row *module,
                                  struct error *error) {
    for (size_t index = 0; index < COUNT_OF(cpus); index++)
        if (strcmp(cpus[index].architecture, architecture) == 0) return &cpus[index];
    error_set(error,
              "cannot disassemble %s: it ran on %.40s, whose instructions this tickprof does not know; "
              "`tickprof report source` works on any CPU",
              module->path, architecture);
    return NULL;
}

const struct listing *disassembler_list(struct disassembler *disassembler, const struct module_row *module,
                                        const char *architecture, uint64_t address, struct error *error) {
    const struct cpu *cpu = find_cpu(architecture, module, error);
    struct image *image = cpu ? find_image(disassembler, module, error) : NULL;
    if (!image) return NULL;
    struct symbol_frame symbol = symbolizer_lookup(disassembler->symbolizer, image, address);
    struct map_key key = MAP_KEY((uintptr_t)module, symbol.function_address);
    struct listing *listing = map_get_pointer(&disassembler->listings, key);
    if (listing) return listing;

    uint64_t size = symbol.function_end - symbol.function_address;
    uint8_t *code = size && size <= MAX_FUNCTION_BYTES ? memory_resize(NULL, size, 1) : NULL;
    if (code && image_read_code(image, symbol.function_address, code, size)) {
        listing = memory_zeroed(1, sizeof *listing);
        listing->owner = memory_copy_string(symbol.function);
        decode(disassembler, cpu, image, code, symbol.function_address, symbol.function_end, listing);
        map_put_pointer(&disassembler->listings, key, listing);
    } else {
        error_set(error, "cannot disassemble %s at 0x%" PRIx64 ": no function of known size is there",
                  module->path, address);
    }
    free(code);
    return listing;
}
