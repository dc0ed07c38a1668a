#include "code/unwind/cfi_copy.h"

#include "code/unwind/cfi_reader.h"
#include "common/arch/cpu.h"

#include <dwarf.h>
#include <string.h>

enum {
    MAX_COPY_BYTES = 1 << 16, // libunwind never returns the memory that it takes for remembered states.
    LEB128_MAX_BYTES = 10,
    CIE_VERSION = 3,
};

static void put(cfi_copy *copy, const void *bytes, size_t size) {
    VECTOR_RESERVE(copy, copy->count + size);
    memcpy(copy->items + copy->count, bytes, size);
    copy->count += size;
}

#define PUT(copy, type, ...) put(copy, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

// Always at full length, which reads the same as a signed and as an unsigned number.
static void put_leb128(cfi_copy *copy, uint64_t value) {
    for (int i = 1; i < LEB128_MAX_BYTES; i++, value >>= 7) PUT(copy, uint8_t, (uint8_t)(value | 0x80));
    PUT(copy, uint8_t, (uint8_t)value);
}

// Two kinds of rule become expressions. libunwind does not know DW_CFA_val_offset. For DW_CFA_register, it
// may read the source register after it has restored that.
static bool copy_instruction(cfi_copy *copy, const struct cfi_instruction *instruction,
                             const Dwarf_CIE *common) {
    if (instruction->target >= ARCH_REGISTER_COUNT) return true; // Such as a saved vector register.
    if (instruction->has_unsafe_expression || copy->count + instruction->size > MAX_COPY_BYTES) return false;
    uint8_t target = (uint8_t)instruction->target;
    if (instruction->opcode == DW_CFA_register) {
        if (instruction->number >= ARCH_REGISTER_COUNT) return false;
        PUT(copy, uint8_t, DW_CFA_val_expression, target, 3, DW_OP_bregx, (uint8_t)instruction->number, 0);
    } else if (instruction->opcode == DW_CFA_val_offset || instruction->opcode == DW_CFA_val_offset_sf) {
        PUT(copy, uint8_t, DW_CFA_val_expression, target, 1 + LEB128_MAX_BYTES, DW_OP_plus_uconst);
        put_leb128(copy, instruction->number * (uint64_t)common->data_alignment_factor);
    } else {
        put(copy, instruction->bytes, instruction->size);
    }
    return true;
}

// Ends the CIE or FDE that begins at `start`: adds its instructions, and fills in its length. False if they
// were cut short.
static bool finish_entry(cfi_copy *copy, size_t start, struct cfi_reader reader, const Dwarf_CIE *common) {
    for (struct cfi_instruction instruction; cfi_reader_next(&reader, &instruction);)
        reader.failed = !copy_instruction(copy, &instruction, common);
    if (reader.failed) PUT(copy, uint8_t, DW_CFA_undefined, ARCH_REGISTER_PC);
    while (copy->count % sizeof(uint64_t)) PUT(copy, uint8_t, DW_CFA_nop);
    uint32_t length = (uint32_t)(copy->count - start - sizeof length);
    memcpy(copy->items + start, &length, sizeof length);
    return !reader.failed;
}

void cfi_copy_write(cfi_copy *copy, const struct frame_entry *entry) {
    const Dwarf_CIE *common = &entry->common;
    PUT(copy, uint32_t, 0, 0); // The search table: the offsets of the function and of its FDE.

    size_t cie = copy->count;
    PUT(copy, uint32_t, 0, 0);             // The length, and the mark of a CIE.
    PUT(copy, uint8_t, CIE_VERSION, '\0'); // No augmentation: stepping needs none.
    put_leb128(copy, common->code_alignment_factor);
    put_leb128(copy, (uint64_t)common->data_alignment_factor);
    put_leb128(copy, ARCH_REGISTER_PC);
    PUT(copy, uint8_t, DW_CFA_def_cfa, ARCH_REGISTER_SP,
        0); // libunwind takes for granted that there is a CFA.
    struct cfi_reader body = cfi_reader_of_fde(entry);
    if (!finish_entry(copy, cie, cfi_reader_of_cie(entry), common)) body.failed = true;

    uint32_t fde = (uint32_t)copy->count, back_to_cie = (uint32_t)(fde + sizeof(uint32_t) - cie);
    memcpy(copy->items + sizeof(uint32_t), &fde, sizeof fde);
    PUT(copy, uint32_t, 0, back_to_cie);
    PUT(copy, uint64_t, CFI_COPY_ADDRESS, entry->end - entry->start);
    finish_entry(copy, fde, body, common);
}
