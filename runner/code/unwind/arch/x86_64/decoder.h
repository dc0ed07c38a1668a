// Reduces an instruction to what it does to the flow of control, the general registers and the stack.
#ifndef TICKPROF_CODE_UNWIND_ARCH_X86_64_DECODER_H
#define TICKPROF_CODE_UNWIND_ARCH_X86_64_DECODER_H

#include "arch/x86_64/register_names.h"
#include "code/unwind/code_reader.h"

enum { REGISTER_RCX = 2, REGISTER_RBX = 3, REGISTER_R11 = 11, REGISTER_R12 = 12 };

enum { FUNCTION_ALIGNMENT = 16 }; // Unless it was compiled for size.

enum effect {
    EFFECT_UNKNOWN, // It cannot be read, or is one that compilers do not write.
    EFFECT_OTHER,
    EFFECT_PADDING,
    EFFECT_SET,   // target = source + number
    EFFECT_LOAD,  // target = the word at source + number
    EFFECT_STORE, // the word at target + number = source
    EFFECT_PUSH,  // source
    EFFECT_POP,   // target
    EFFECT_LEAVE,
    EFFECT_BRANCH, // The last that may lead to the next instruction. This and the next two go `number`
                   // beyond.
    EFFECT_JUMP,
    EFFECT_CALL,
    EFFECT_JUMP_IMPORT, // Through a word at a fixed address, as in the GOT.
    EFFECT_CALL_IMPORT,
    EFFECT_JUMP_POINTER, // A `switch` or a tail call.
    EFFECT_CALL_POINTER,
    EFFECT_RETURN,
    EFFECT_TRAP,
};

struct instruction {
    uint8_t effect, size;
    uint8_t target, source; // Registers as samples number them, or NO_REGISTER.
    uint16_t clobbered;     // For EFFECT_OTHER: a bit for each register that it may write.
    int32_t number;
};

struct decoder;

struct decoder *decoder_create(struct code_reader *code);
void decoder_free(struct decoder *decoder);
struct instruction decoder_get(struct decoder *decoder, uint64_t address);

#endif
