#include "code/unwind/cfi_reader.h"

#include "base/memory.h"
#include "common/arch/cpu.h"

#include <dwarf.h>

enum {
    OPCODE_MASK = 0xc0,         // Three instructions keep an operand in the other bits.
    USUAL_CIE_INSTRUCTIONS = 2, // For the CFA and the return address.
    MAX_REGISTER = 255,         // No CPU numbers its registers higher.
};

static void skip(struct cfi_reader *reader, uint64_t size) {
    if (size > (uint64_t)(reader->end - reader->next))
        reader->failed = true;
    else
        reader->next += size;
}

// Past the end it gives zero, and sets `failed`.
static uint8_t read_byte(struct cfi_reader *reader) {
    if (reader->next < reader->end) return *reader->next++;
    reader->failed = true;
    return 0;
}

static uint64_t read_leb128(struct cfi_reader *reader, bool is_signed) {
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

// False for a branch, a division, a register that samples lack, and whatever has no use in unwinding.
static bool skip_safe_operation(struct cfi_reader *reader) {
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

// Returns whether it is safe.
static bool skip_expression(struct cfi_reader *reader) {
    uint64_t size = read_leb128(reader, false);
    const uint8_t *start = reader->next;
    skip(reader, size);
    for (struct cfi_reader expression = {start, reader->next, false}; expression.next < expression.end;)
        if (!skip_safe_operation(&expression)) return false;
    return true;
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

bool cfi_reader_next(struct cfi_reader *reader, struct cfi_instruction *instruction) {
    if (reader->failed || reader->next >= reader->end) return false;
    const uint8_t *start = reader->next;
    uint8_t opcode = read_byte(reader), kind = opcode & OPCODE_MASK;
    *instruction = (struct cfi_instruction){.bytes = start, .opcode = opcode};
    if (kind == DW_CFA_offset || kind == DW_CFA_restore) instruction->target = opcode - kind;
    const char *operand = operands_of(opcode);
    for (; operand && *operand; operand++) {
        switch (*operand) {
        case 'r': instruction->target = read_leb128(reader, false); break;
        case 'u':
        case 's': instruction->number = read_leb128(reader, *operand == 's'); break;
        case 'e': instruction->has_unsafe_expression = !skip_expression(reader); break;
        default: skip(reader, (uint64_t)(*operand - '0'));
        }
    }
    instruction->size = (size_t)(reader->next - start);
    if (!operand) reader->failed = true;
    return !reader->failed;
}

struct cfi_reader cfi_reader_of_cie(const struct frame_entry *entry) {
    return (struct cfi_reader){entry->common.initial_instructions, entry->common.initial_instructions_end,
                               false};
}

struct cfi_reader cfi_reader_of_fde(const struct frame_entry *entry) {
    struct cfi_reader reader = {entry->body, entry->body_end, false};
    if (entry->common.augmentation[0] == 'z') skip(&reader, read_leb128(&reader, false));
    return reader;
}

static bool is_well_formed(struct cfi_reader reader) {
    for (struct cfi_instruction instruction; cfi_reader_next(&reader, &instruction);)
        if (instruction.target > MAX_REGISTER) return false;
    return !reader.failed;
}

bool cfi_is_well_formed(const struct frame_entry *entry) {
    return is_well_formed(cfi_reader_of_cie(entry)) && is_well_formed(cfi_reader_of_fde(entry));
}

bool cfi_is_empty(const struct frame_entry *entry) {
    struct cfi_instruction instruction;
    for (struct cfi_reader reader = cfi_reader_of_fde(entry); cfi_reader_next(&reader, &instruction);)
        if (instruction.opcode != DW_CFA_nop) return false;
    // An assembler moves the first instructions of an FDE into its CIE.
    size_t count = 0;
    for (struct cfi_reader reader = cfi_reader_of_cie(entry); cfi_reader_next(&reader, &instruction);)
        count += instruction.opcode != DW_CFA_nop;
    return count <= USUAL_CIE_INSTRUCTIONS;
}
