#include "code/unwind/arch/derive.h"

bool derive_follows_direct_call(struct image *image, uint64_t pc) {
    enum { OPCODE_CALL = 0xe8, DIRECT_CALL_BYTES = 5 };
    uint8_t opcode;
    return image_read_code(image, pc - DIRECT_CALL_BYTES, &opcode, 1) && opcode == OPCODE_CALL;
}
