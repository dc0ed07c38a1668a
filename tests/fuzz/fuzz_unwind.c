// The unwinder on garbage: stacks of words that point into real code and at each other, and a function whose
// call-frame information is made up, and perhaps damaged too. Also made-up code without any.
#include "base/memory.h"
#include "code/unwind/unwind.h"
#include "fuzz.h"
#include "os/process_maps.h"
#include "tests/unit/forged_image.h"

#include <unistd.h>

enum { STACK_ADDRESS = 0x7000, STACK_WORDS = 64, MAX_INSTRUCTIONS = 12, MAX_EXPRESSION_BYTES = 16 };
enum { BARE_CODE_BYTES = 256 };

static struct image_cache *images;
static struct address_space *space;
static struct unwinder *unwinder;
static VECTOR(struct mapping) code;

static void add_code(const struct process_map *map, void *context) {
    (void)context;
    if (!map->path || !(strstr(map->path, "/libc.so") || strcmp(map->path, "[vdso]") == 0)) return;
    struct image_request request = {map->path, .descriptor = -1, .pid = getpid(), .address = map->start};
    struct mapping mapping = {
        .start = map->start, .end = map->end, .image = image_cache_get(images, &request)};
    REQUIRE(image_bias_of(mapping.image, map->start, map->file_offset, &mapping.bias));
    address_space_add(space, &mapping, 0);
    VECTOR_PUSH(&code, mapping);
}

static void set_up(void) {
    images = image_cache_create();
    space = address_space_create();
    unwinder = unwinder_create();
    REQUIRE(process_maps_read(getpid(), add_code, NULL) && code.count > 0);
    struct mapping generated = {.start = FORGED_START, .end = FORGED_END};
    address_space_add(space, &generated, 0);
    VECTOR_PUSH(&code, generated);
}

static uint64_t take_word(struct fuzz_input *input) {
    unsigned kind = fuzz_below(input, 4);
    if (kind == 0) return fuzz_number(input);
    if (kind == 1) return STACK_ADDRESS + 4 * fuzz_below(input, 2 * STACK_WORDS + 4);
    const struct mapping *mapping = &code.items[fuzz_below(input, code.count)];
    uint32_t offset;
    fuzz_take(input, &offset, sizeof offset);
    return mapping->start + offset % (mapping->end - mapping->start);
}

// Uniform bytes would seldom parse, so expressions get a right length and instructions a likely opcode.
static void forge_file(struct fuzz_input *input, struct forged_file *file) {
    static const uint8_t with_expression[] = {DW_CFA_def_cfa_expression, DW_CFA_expression,
                                              DW_CFA_val_expression};
    uint8_t bytes[MAX_INSTRUCTIONS * (3 + MAX_EXPRESSION_BYTES)], *next = bytes;
    for (size_t count = fuzz_below(input, MAX_INSTRUCTIONS + 1); count > 0; count--) {
        unsigned kind = fuzz_below(input, 2 * COUNT_OF(with_expression));
        bool has_expression = kind < COUNT_OF(with_expression);
        uint8_t size = (uint8_t)fuzz_below(input, has_expression ? MAX_EXPRESSION_BYTES + 1 : 3);
        *next++ = has_expression ? with_expression[kind]
                                 : (uint8_t)fuzz_below(input, kind % 2 ? DW_CFA_val_expression : 256);
        if (has_expression && kind > 0) *next++ = (uint8_t)fuzz_below(input, ARCH_REGISTER_COUNT + 1);
        if (has_expression) *next++ = size;
        fuzz_take(input, next, size);
        next += size;
    }
    forged_file_fill(file, fuzz_below(input, 2), bytes, (size_t)(next - bytes));
    for (size_t count = fuzz_below(input, 4); count > 0; count--) {
        size_t offset = fuzz_below(input, offsetof(struct forged_frames, instructions));
        fuzz_take(input, (uint8_t *)&file->frames + offset, 1);
    }
}

static void walk(struct unwinder *walker, const struct address_space *mappings,
                 const struct snapshot *snapshot) {
    const struct unwound_stack *walked = unwinder_walk(walker, mappings, snapshot);
    REQUIRE(walked->frames.count > 0);
    VECTOR_EACH (frame, &walked->frames)
        REQUIRE(!frame->mapping ||
                (frame->mapping->start <= frame->address && frame->address < frame->mapping->end));
}

// Rules are cached by image, so each image gets new unwinders.
static void walk_forged(struct forged_file *file, const struct snapshot *snapshot) {
    struct mapping mapping = {.start = FORGED_START, .end = FORGED_END, .image = forged_file_open(file)};
    struct address_space *mappings = address_space_create();
    address_space_add(mappings, &mapping, 0);
    for (int libunwind_only = 0; libunwind_only <= 1; libunwind_only++) {
        struct unwinder *walker = libunwind_only ? unwinder_create_libunwind_only() : unwinder_create();
        walk(walker, mappings, snapshot);
        unwinder_free(walker);
    }
    address_space_free(mappings);
    image_free(mapping.image);
}

// The rest of the input is machine code, held in memory as musl's is.
static void add_bare_code(struct image *image, struct fuzz_input input) {
    image->has_musl = true;
    image->held_segment = (GElf_Phdr){.p_vaddr = FORGED_END, .p_filesz = BARE_CODE_BYTES};
    VECTOR_PUSH(&image->headers.code_segments, image->held_segment);
    image->held_code = memory_zeroed(BARE_CODE_BYTES, 1);
    fuzz_take(&input, image->held_code, BARE_CODE_BYTES);
}

static void walk_bare(struct forged_file *file, struct fuzz_input input, const struct snapshot *snapshot) {
    struct mapping mapping = {
        .start = FORGED_START, .end = FORGED_END + BARE_CODE_BYTES, .image = forged_file_open(file)};
    add_bare_code(mapping.image, input);
    struct address_space *mappings = address_space_create();
    address_space_add(mappings, &mapping, 0);
    struct unwinder *walker = unwinder_create();
    walk(walker, mappings, snapshot);
    unwinder_free(walker);
    address_space_free(mappings);
    image_free(mapping.image);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!unwinder) set_up();
    struct fuzz_input input = {data, size};
    static struct forged_file file;
    forge_file(&input, &file);
    uint64_t registers[ARCH_REGISTER_COUNT] = {0}, stack[STACK_WORDS] = {0};
    for (size_t index = ARCH_REGISTER_COUNT; index-- > 0;) registers[index] = take_word(&input);
    for (size_t index = fuzz_below(&input, STACK_WORDS + 1); index-- > 0;) stack[index] = take_word(&input);
    struct stack_window window = {STACK_ADDRESS, sizeof stack, (const uint8_t *)stack};
    struct snapshot snapshot = {1, registers, &window, 1, true};

    walk(unwinder, space, &snapshot);
    registers[ARCH_REGISTER_PC] = FORGED_START + registers[ARCH_REGISTER_PC] % (FORGED_END - FORGED_START);
    registers[ARCH_REGISTER_SP] = STACK_ADDRESS + registers[ARCH_REGISTER_SP] % sizeof stack;
    walk_forged(&file, &snapshot);
    registers[ARCH_REGISTER_PC] = FORGED_END + registers[ARCH_REGISTER_PC] % BARE_CODE_BYTES;
    walk_bare(&file, input, &snapshot);
    return 0;
}
