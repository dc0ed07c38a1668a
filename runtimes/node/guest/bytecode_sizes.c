#include "runtimes/node/guest/bytecode_sizes.h"

#include "common/bare/bytes.h"

#include <link.h>

// The table has a row for plain operands, and one for each of the two prefixes that widen them.
enum { WIDE = 0, EXTRA_WIDE = 1, ROW_COUNT = 3, MAX_ROW_SIZE = 256 };

// An isolate starts with tables of addresses for generated code, and that of the sizes is among them.
enum { ISOLATE_WORDS = 2048 };

// Each row starts with four prefixes, and with the debugger's breaks of each size.
static const uint8_t plain_start[] = {1, 1, 1, 1, 1, 2, 3, 4, 5, 5, 6},
                     wide_start[] = {1, 1, 1, 1, 1, 3, 5, 7};

static struct range constants[16]; // The module's read-only segments.
static const uint8_t *_Atomic table;
static _Atomic size_t row_size;

void bytecode_sizes_note_module(const struct dl_phdr_info *module) {
    size_t count = 0;
    for (size_t index = 0; index < module->dlpi_phnum && count < COUNT_OF(constants); index++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[index];
        uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            constants[count++] = (struct range){start, start + segment->p_filesz};
    }
}

static bool could_be_table(uintptr_t address) {
    for (size_t index = 0; index < COUNT_OF(constants); index++)
        if (range_holds(constants[index], address))
            return range_holds(constants[index], address + (uintptr_t)ROW_COUNT * MAX_ROW_SIZE);
    return false;
}

static bool starts_with(const uint8_t *bytes, const uint8_t *start, size_t size) {
    while (size && *bytes++ == *start++) size--;
    return !size;
}

void bytecode_sizes_find(const void *isolate) {
    const uintptr_t *words = isolate;
    for (size_t index = 0; index < ISOLATE_WORDS && !table; index++) {
        const uint8_t *bytes = (const uint8_t *)words[index];
        if (!could_be_table(words[index]) || !starts_with(bytes, plain_start, sizeof plain_start)) continue;
        for (size_t size = sizeof plain_start; size <= MAX_ROW_SIZE && !table; size++)
            if (starts_with(bytes + size, wide_start, sizeof wide_start)) {
                row_size = size;
                table = bytes;
            }
    }
}

size_t bytecode_sizes_of_next(struct heap_bytes bytecode) {
    if (!table || bytecode.next >= bytecode.end) return 0;
    size_t row = *bytecode.next == WIDE ? 1 : *bytecode.next == EXTRA_WIDE ? 2 : 0, prefix_size = row != 0;
    if (bytecode.next + prefix_size == bytecode.end || bytecode.next[prefix_size] >= row_size) return 0;
    return prefix_size + table[row * row_size + bytecode.next[prefix_size]];
}
