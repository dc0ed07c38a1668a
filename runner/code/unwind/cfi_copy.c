#include "code/unwind/cfi_copy.h"

#include "base/memory.h"
#include "common/arch/cpu.h"

#include <dwarf.h>
#include <string.h>

enum {
    MAX_COPY_BYTES = 1 << 16, // libunwind never returns the memory that it takes for remembered states.
    LEB128_MAX_BYTES = 10,
    CIE_VERSION = 3,
    OPCODE_MASK = 0xc0, // Three instructions keep an operand in the other bits.
};

// Reads past the end give zero, and set `failed`.
struct reader {
    const uint8_t *next, *end;
    bool failed;
};

static void skip(struct reader *reader, uint64_t size) {
    if (size > (uint64_t)(reader->end - reader->next))
        reader->failed = true;
    else
        reader->next += size;
}

static uint8_t read_byte(struct reader *reader) {
    if (reader->next < reader->end) return *reader->next++;
    reader->failed = true;
    return 0;
}

static uint64_t read_leb128(struct reader *reader, bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = read_byte(reader);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte & 0x80) continue;
        return is_signed && (byte & 0x40) ? value | UINT64_MAX << shift << 7 : value;
    }
    reader->failed = true;
    return 0;
}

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

// False for a branch, a division, a register that samples lack, and whatever has no use in unwinding.
static bool skip_safe_operation(struct reader *reader) {
    uint8_t atom = read_byte(reader);
    if (atom == DW_OP_bregx && read_leb128(reader, false) >= ARCH_REGISTER_COUNT) return false;
    if (atom == DW_OP_bregx || (atom >= DW_OP_breg0 && atom < DW_OP_breg0 + ARCH_REGISTER_COUNT) ||
        atom == DW_OP_constu || atom == DW_OP_consts || atom == DW_OP_plus_uconst)
        read_leb128(reader, false);
    else if (atom >= DW_OP_const1u && atom <= DW_OP_const8s)
        skip(reader, 1U << (atom - DW_OP_const1u) / 2);
    else if (atom == DW_OP_pick)
        skip(reader, 1);
    else
        return atom == DW_OP_deref || atom == DW_OP_nop || (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) ||
               (atom >= DW_OP_dup && atom <= DW_OP_ne && atom != DW_OP_div && atom != DW_OP_bra);
    return !reader->failed;
}

static void skip_safe_expression(struct reader *reader) {
    uint64_t size = read_leb128(reader, false);
    const uint8_t *start = reader->next;
    skip(reader, size);
    for (struct reader expression = {start, reader->next, false};
         !reader->failed && expression.next < expression.end;)
        reader->failed = !skip_safe_operation(&expression);
}

// An instruction's operands: the register that it gives a rule for (r), an unsigned or signed LEB128 number
// (u, s), an expression (e), or a digit for so many bytes. NULL for an instruction that is not supported.
static const char *operands_of(uint8_t opcode) {
    static const char *const operands[] = {
        [DW_CFA_nop] = "",
        [DW_CFA_advance_loc1] = "1",
        [DW_CFA_advance_loc2] = "2",
        [DW_CFA_advance_loc4] = "4",
        [DW_CFA_offset_extended] = "ru",
        [DW_CFA_restore_extended] = "r",
        [DW_CFA_undefined] = "r",
        [DW_CFA_same_value] = "r",
        [DW_CFA_register] = "ru",
        [DW_CFA_remember_state] = "",
        [DW_CFA_restore_state] = "",
        [DW_CFA_def_cfa] = "uu",
        [DW_CFA_def_cfa_register] = "u",
        [DW_CFA_def_cfa_offset] = "u",
        [DW_CFA_def_cfa_expression] = "e",
        [DW_CFA_expression] = "re",
        [DW_CFA_offset_extended_sf] = "rs",
        [DW_CFA_def_cfa_sf] = "us",
        [DW_CFA_def_cfa_offset_sf] = "s",
        [DW_CFA_val_offset] = "ru",
        [DW_CFA_val_offset_sf] = "rs",
        [DW_CFA_val_expression] = "re",
        [DW_CFA_GNU_args_size] = "u",
        [DW_CFA_GNU_negative_offset_extended] = "ru",
    };
    if (opcode & OPCODE_MASK) return (opcode & OPCODE_MASK) == DW_CFA_offset ? "u" : "";
    return opcode < COUNT_OF(operands) ? operands[opcode] : NULL;
}

struct instruction {
    uint8_t opcode;
    uint64_t target; // The register that it gives a rule for, if any; else zero.
    uint64_t number; // Its last LEB128 operand.
};

static bool read_instruction(struct reader *reader, struct instruction *instruction) {
    uint8_t opcode = read_byte(reader), kind = opcode & OPCODE_MASK;
    *instruction = (struct instruction){.opcode = opcode};
    if (kind == DW_CFA_offset || kind == DW_CFA_restore) instruction->target = opcode - kind;
    const char *operand = operands_of(opcode);
    for (; operand && *operand; operand++) {
        switch (*operand) {
        case 'r': instruction->target = read_leb128(reader, false); break;
        case 'u':
        case 's': instruction->number = read_leb128(reader, *operand == 's'); break;
        case 'e': skip_safe_expression(reader); break;
        default: skip(reader, (uint64_t)(*operand - '0'));
        }
    }
    return operand && !reader->failed;
}

// Two kinds of rule become expressions. libunwind does not know DW_CFA_val_offset. For DW_CFA_register, it
// may read the source register after it has restored that.
static bool copy_instruction(cfi_copy *copy, struct reader *reader, const Dwarf_CIE *common) {
    const uint8_t *start = reader->next;
    struct instruction instruction;
    if (!read_instruction(reader, &instruction) ||
        copy->count + (size_t)(reader->next - start) > MAX_COPY_BYTES)
        return false;
    if (instruction.target >= ARCH_REGISTER_COUNT) return true; // Such as a saved vector register.
    uint8_t target = (uint8_t)instruction.target;
    if (instruction.opcode == DW_CFA_register) {
        if (instruction.number >= ARCH_REGISTER_COUNT) return false;
        PUT(copy, uint8_t, DW_CFA_val_expression, target, 3, DW_OP_bregx, (uint8_t)instruction.number, 0);
    } else if (instruction.opcode == DW_CFA_val_offset || instruction.opcode == DW_CFA_val_offset_sf) {
        PUT(copy, uint8_t, DW_CFA_val_expression, target, 1 + LEB128_MAX_BYTES, DW_OP_plus_uconst);
        put_leb128(copy, instruction.number * (uint64_t)common->data_alignment_factor);
    } else {
        put(copy, start, (size_t)(reader->next - start));
    }
    return true;
}

// Ends the CIE or FDE that begins at `start`: adds its instructions, and fills in its length. False if they
// were cut short.
static bool finish_entry(cfi_copy *copy, size_t start, struct reader instructions, const Dwarf_CIE *common) {
    while (!instructions.failed && instructions.next < instructions.end)
        instructions.failed = !copy_instruction(copy, &instructions, common);
    if (instructions.failed) PUT(copy, uint8_t, DW_CFA_undefined, ARCH_REGISTER_PC);
    while (copy->count % sizeof(uint64_t)) PUT(copy, uint8_t, DW_CFA_nop);
    uint32_t length = (uint32_t)(copy->count - start - sizeof length);
    memcpy(copy->items + start, &length, sizeof length);
    return !instructions.failed;
}

void cfi_copy_write(cfi_copy *copy, const struct frame_entry *entry, uint64_t function_bytes) {
    const Dwarf_CIE *common = &entry->common;
    PUT(copy, uint32_t, 0, 0); // The search table: the offsets of the function and of its FDE.

    size_t cie = copy->count;
    PUT(copy, uint32_t, 0, 0);             // The length, and the mark of a CIE.
    PUT(copy, uint8_t, CIE_VERSION, '\0'); // No augmentation: it only serves exceptions.
    put_leb128(copy, common->code_alignment_factor);
    put_leb128(copy, (uint64_t)common->data_alignment_factor);
    put_leb128(copy, ARCH_REGISTER_PC);
    PUT(copy, uint8_t, DW_CFA_def_cfa, ARCH_REGISTER_SP, 0); // libunwind asserts that there is a CFA.
    struct reader initial = {common->initial_instructions, common->initial_instructions_end, false};
    bool is_whole = finish_entry(copy, cie, initial, common);

    uint32_t fde = (uint32_t)copy->count;
    memcpy(copy->items + sizeof(uint32_t), &fde, sizeof fde);
    PUT(copy, uint32_t, 0,
        (uint32_t)(fde + sizeof(uint32_t) - cie)); // The length, and the way back to the CIE.
    PUT(copy, uint64_t, CFI_COPY_ADDRESS, function_bytes);
    struct reader body = {entry->body, entry->body_end, .failed = !is_whole};
    if (common->augmentation[0] == 'z') skip(&body, read_leb128(&body, false));
    finish_entry(copy, fde, body, common);
}
