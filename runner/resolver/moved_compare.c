#include "resolver/moved_compare.h"

#include "arch/assembly.h"
#include "arch/instructions.h"
#include "base/memory.h"
#include "os/proc.h"
#include "os/proc_mem.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/param.h>

enum {
    BYTES_WITHOUT_FUNCTION = 64,
    BYTES_BETWEEN_PATCHES = 16, // At least. Other code has a byte in common here and there.
    MAX_DECODED_BYTES = 1 << 16,
};

struct comparison moved_compare_begin(struct symbolizer *symbolizer, const struct mapping *original,
                                      uint64_t address, bool is_exact) {
    struct symbol_frame symbol = symbolizer_lookup(symbolizer, original->image, address - original->bias);
    uint64_t start = symbol.function_address + original->bias, end = symbol.function_end + original->bias;
    struct comparison comparison = {.function = start, .boundary = address + !is_exact};
    if (address < start || address >= end) {
        comparison.function = 0;
        start = address - address % BYTES_WITHOUT_FUNCTION;
        end = start + BYTES_WITHOUT_FUNCTION;
    }
    start += (address - start) / MAX_COMPARED_BYTES * MAX_COMPARED_BYTES;
    comparison.start = MAX(start, original->start);
    comparison.end = MIN(MIN(end, start + MAX_COMPARED_BYTES), original->end);
    return comparison;
}

// The auxiliary vector has the addresses of the entry point, the stack and the vDSO. A zombie's has no more
// than its end mark.
uint64_t moved_compare_identify(int pid) {
    char vector[1024];
    ssize_t size = pid ? proc_read(pid, 0, "auxv", vector, sizeof vector) : 0;
    return size > (ssize_t)sizeof(Elf64_auxv_t) ? map_key_of_bytes(0, vector, (size_t)size).first : 0;
}

// New memory holds zeros until the copy gets there, and a caller's frame can be in it all the while.
static enum likeness compare_bytes(const uint8_t *memory, const uint8_t *file, size_t size) {
    size_t patch = 0, last = 0, differing = 0;
    bool is_patched_copy = true, has_other_bytes = false;
    for (size_t index = 0; index < size; index++) {
        if (memory[index] == file[index]) continue;
        if (!differing++ || index - last > BYTES_BETWEEN_PATCHES) patch = index;
        last = index;
        is_patched_copy &= index - patch < ARCH_JUMP_BYTES;
        has_other_bytes |= memory[index] != 0;
    }
    if (is_patched_copy && differing <= size / 2) return LIKENESS_SAME;
    return has_other_bytes ? LIKENESS_OTHER : LIKENESS_UNKNOWN;
}

static bool is_amid_instruction(const struct comparison *comparison, const struct mapping *original) {
    size_t boundary = comparison->boundary - comparison->function,
           size = comparison->end - comparison->function;
    if (!comparison->function || !comparison->boundary || size > MAX_DECODED_BYTES) return false;
    uint8_t *code = memory_resize(NULL, size, 1);
    bool can_decode = image_read_code(original->image, comparison->function - original->bias, code, size);
    size_t at = 0;
    while (can_decode && at < boundary) {
        struct assembly_step step = assembly_step(code + at, size - at, 0);
        can_decode = step.size && !step.is_unlikely;
        at += step.size;
    }
    free(code);
    return can_decode && at != boundary;
}

enum likeness moved_compare(struct comparison *comparison, const struct mapping *original, int pid) {
    uint8_t memory[MAX_COMPARED_BYTES], file[MAX_COMPARED_BYTES];
    size_t size = comparison->end - comparison->start;
    if (!proc_mem_read(pid, comparison->start, memory, size)) {
        bool is_other = is_amid_instruction(comparison, original);
        comparison->boundary = 0;
        return is_other ? LIKENESS_OTHER : LIKENESS_UNKNOWN;
    }
    comparison->boundary = 0;
    struct map_key seen = map_key_of_bytes(0, memory, size);
    if (seen.first == comparison->seen.first && seen.second == comparison->seen.second)
        return comparison->last;
    bool has_file = image_read_code(original->image, comparison->start - original->bias, file, size);
    comparison->seen = seen;
    return comparison->last = has_file ? compare_bytes(memory, file, size) : LIKENESS_UNKNOWN;
}
