#include "arch/x86_64/decoded.h"

#include <string.h>

// Later extensions, such as APX, have taken over the encodings of the first Xeon Phi.
static bool is_of_knights_corner(const ZydisDecodedInstruction *instruction) {
    ZydisISAExt extension = instruction->meta.isa_ext;
    return instruction->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX || extension == ZYDIS_ISA_EXT_KNC ||
           extension == ZYDIS_ISA_EXT_KNCE || extension == ZYDIS_ISA_EXT_KNCV;
}

bool decoded_read(struct decoded *decoded, const uint8_t *code, size_t size) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    memset(decoded->operands, 0, sizeof decoded->operands);
    ZyanStatus status =
        ZydisDecoderDecodeFull(&decoder, code, size, &decoded->instruction, decoded->operands);
    return ZYAN_SUCCESS(status) && !is_of_knights_corner(&decoded->instruction);
}
