#include "code/unwind/arch/derive.h"

#include "code/unwind/arch/x86_64/frame_state.h"

enum { MAX_TRAMPOLINE_BYTES = 64 };

// Boost.Context, and the many copies of it, end a fiber with `xor %rdi, %rdi; call _exit; hlt`.
static bool is_fcontext_end(struct code_reader *code, uint64_t pc) {
    static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, head[] = {0x48, 0x31, 0xff, 0xe8}, halt = 0xf4;
    const uint8_t *bytes = code_reader_get(code, pc);
    if (!bytes) return false;
    if (memcmp(bytes, endbr64, sizeof endbr64) == 0) bytes += sizeof endbr64;
    return memcmp(bytes, head, sizeof head) == 0 && bytes[sizeof head + sizeof(int32_t)] == halt;
}

// It calls through a pointer without having made a frame, which no called function can: the stack would be
// out of line. And it cannot return.
static bool is_trampoline(struct code_reader *code, uint64_t address, uint64_t pc) {
    struct decoder *decoder = decoder_create(code);
    struct frame_state state = frame_state_at_origin();
    struct instruction last = {.effect = EFFECT_OTHER};
    for (; address < pc && last.effect != EFFECT_UNKNOWN && last.effect < EFFECT_BRANCH;
         address += last.size) {
        last = decoder_get(decoder, address);
        frame_state_execute(&state, last);
    }
    struct value top = state.registers[REGISTER_RSP];
    bool has_frame = values_related(top, value_of_register(REGISTER_RSP)) && top.offset < 0;
    bool is_last = address == pc && decoder_get(decoder, pc).effect == EFFECT_TRAP;
    decoder_free(decoder);
    return is_last && last.effect == EFFECT_CALL_POINTER && !has_frame;
}

bool derive_is_fiber_start(struct code_reader *code, const struct entry *entry, uint64_t pc) {
    return is_fcontext_end(code, pc) ||
           (entry && pc - entry->address <= MAX_TRAMPOLINE_BYTES && is_trampoline(code, entry->address, pc));
}
