#include "runtimes/node/guest/positions.h"

// A position is a flag for C++ sources, an offset in a script, and an inlining. Both numbers count from 1.
enum { IS_EXTERNAL = 1, SCRIPT_OFFSET_BITS = 30, INLINING_BITS = 16 };

uint64_t position_take_number(struct heap_bytes *bytes) {
    uint64_t number = 0;
    for (unsigned shift = 0; bytes->next < bytes->end && shift < 64; shift += 7) {
        uint8_t byte = *bytes->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) break;
    }
    return number;
}

struct position_cursor position_cursor_of(struct heap_bytes table) {
    return (struct position_cursor){table, .code_offset = -1};
}

// An entry holds the differences from the one before.
bool position_advance(struct position_cursor *cursor) {
    if (cursor->rest.next == cursor->rest.end) return false;
    uint32_t step = (uint32_t)position_take_number(&cursor->rest);
    cursor->code_offset += step >> (heap_has_flagged_offsets() ? 2 : 1);
    cursor->is_statement = (step & 1) == heap_has_flagged_offsets();
    uint64_t zigzag = position_take_number(&cursor->rest);
    cursor->position += zigzag >> 1 ^ -(zigzag & 1);
    return true;
}

uint32_t position_script_offset(uint64_t position) {
    if (position & IS_EXTERNAL) return POSITION_NO_OFFSET;
    return ((uint32_t)(position >> 1) & ((1U << SCRIPT_OFFSET_BITS) - 1)) - 1;
}

uint32_t position_call(uint64_t position) {
    return (uint32_t)(position >> (1 + SCRIPT_OFFSET_BITS)) & ((1U << INLINING_BITS) - 1);
}
