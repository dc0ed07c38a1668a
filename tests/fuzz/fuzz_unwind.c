// The unwinder on garbage: DWARF expressions, and stacks of words that point into real code and at each
// other.
#include "base/memory.h"
#include "code/unwind/expression.h"
#include "fuzz.h"
#include "os/process_maps.h"

#include <unistd.h>

enum { STACK_ADDRESS = 0x7000, STACK_WORDS = 64, MAX_OPERATIONS = 80 };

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
    struct mapping generated = {.start = 0x1000, .end = 0x2000};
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

static void evaluate(struct fuzz_input *input, const struct snapshot *snapshot) {
    Dwarf_Op operations[MAX_OPERATIONS] = {0};
    size_t count = fuzz_below(input, MAX_OPERATIONS + 1);
    for (size_t index = 0; index < count; index++) {
        operations[index].atom = (uint8_t)fuzz_below(input, 256);
        operations[index].number = take_word(input);
        operations[index].number2 = fuzz_number(input);
    }
    struct machine machine = {.snapshot = snapshot, .saved = fuzz_below(input, 128)};
    memcpy(machine.registers, snapshot->registers, sizeof machine.registers);
    uint64_t result;
    expression_evaluate(operations, count, &machine, take_word(input), &result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!unwinder) set_up();
    struct fuzz_input input = {data, size};
    uint64_t registers[UNWIND_REGISTER_COUNT] = {0}, stack[STACK_WORDS] = {0};
    for (size_t index = UNWIND_REGISTER_COUNT; index-- > 0;) registers[index] = take_word(&input);
    for (size_t index = fuzz_below(&input, STACK_WORDS + 1); index-- > 0;) stack[index] = take_word(&input);
    struct stack_window window = {STACK_ADDRESS, sizeof stack, (const uint8_t *)stack};
    struct snapshot snapshot = {1, registers, &window, 1, true};

    const struct unwound_stack *walked = unwinder_walk(unwinder, space, &snapshot);
    REQUIRE(walked->frames.count > 0);
    VECTOR_EACH (frame, &walked->frames)
        REQUIRE(!frame->mapping ||
                (frame->mapping->start <= frame->address && frame->address < frame->mapping->end));
    evaluate(&input, &snapshot);
    return 0;
}
