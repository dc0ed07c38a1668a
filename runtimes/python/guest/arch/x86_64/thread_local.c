#include "runtimes/python/guest/arch/thread_local.h"

#include "common/bare/bytes.h"

// The ABI prescribes the instructions that reach such a variable, since linkers rewrite them.
#define LEA_TO_RDI "\x48\x8d\x3d"
#define LEA_TO_RAX "\x48\x8d\x05"
#define CALL_DESCRIPTOR "\xff\x10"
#define LOAD_THROUGH_FS "\x64\x48\x8b"
#define LOAD_FROM_RAX "\x48\x8b"

enum {
    MAX_PROLOGUE = 32,
    MAX_TO_LOAD = 20,
    LEA_BYTES = 7,
    NO_OFFSET = 0x00, // The operand byte of that load.
    LONG_OFFSET = 0x80,
    ABSOLUTE_ADDRESS = 0x25, // After the operand byte.
};

// In the descriptor of a thread. glibc has a flag where musl has a pointer.
enum { TABLE_OF_BLOCKS = 8, GLIBCS_FLAG = 24, STACK_GUARD = 40 };

static int32_t int_at(const char *code) {
    int32_t value = 0;
    bytes_copy(&value, code, sizeof value);
    return value;
}

// A stack protector loads its word the same way, into any register.
static bool loads_thread_local(const char *code) {
    const char *operand = text_after(code, LOAD_THROUGH_FS);
    return operand && (operand[1] != ABSOLUTE_ADDRESS || int_at(operand + 2) != STACK_GUARD);
}

static bool find_offset(const char *code, int32_t *offset) {
    for (const char *at = code; at < code + MAX_TO_LOAD; at++) {
        const char *operand = text_after(at, LOAD_FROM_RAX);
        if (!operand || ((uint8_t)*operand != NO_OFFSET && (uint8_t)*operand != LONG_OFFSET)) continue;
        *offset = *operand ? int_at(operand + 1) : 0;
        return true;
    }
    return false;
}

struct python_thread_local python_thread_local_find(void *(*function)(void)) {
    struct python_thread_local variable = {.function = function};
    const char *code = (const char *)(uintptr_t)function;
    for (const char *at = code; at < code + MAX_PROLOGUE; at++) {
        if (loads_thread_local(at)) {
            variable.access = PYTHON_TLS_CALL;
            break;
        }
        const char *next = at + LEA_BYTES;
        bool is_index = text_after(at, LEA_TO_RDI);
        if (!is_index && !(text_after(at, LEA_TO_RAX) && text_after(next, CALL_DESCRIPTOR))) continue;
        variable.argument = (uintptr_t)next + (uintptr_t)(intptr_t)int_at(next - sizeof(int32_t));
        if (find_offset(next, &variable.offset))
            variable.access = is_index ? PYTHON_TLS_INDEX : PYTHON_TLS_DESCRIPTOR;
        break;
    }
    return variable;
}

// Only the thread itself frees its table and its blocks, so where the copy is refused a probe will do.
static uintptr_t own_word(const struct target_memory *memory, uintptr_t address) {
    uintptr_t word = 0;
    if (memory->copy(memory, &word, address, sizeof word) != TARGET_REFUSED) return word;
    bool is_readable = address % sizeof word == 0 && memory->compare(memory, address, 0) != TARGET_UNREADABLE;
    return is_readable ? TARGET_LOAD(memory, uintptr_t, address) : 0;
}

// Zero where the thread has none. glibc's table has pairs of words, and its length before it.
static uintptr_t block_of(const struct target_memory *memory, uintptr_t handle, uintptr_t module) {
    uintptr_t table = TARGET_LOAD(memory, uintptr_t, handle + TABLE_OF_BLOCKS);
    bool is_glibc = TARGET_LOAD(memory, uint32_t, handle + GLIBCS_FLAG) <= 1;
    size_t step = is_glibc ? 2 * sizeof table : sizeof table;
    if (!module || module > own_word(memory, is_glibc ? table - step : table)) return 0;
    uintptr_t block = own_word(memory, table + module * step);
    return block == UINTPTR_MAX ? 0 : block;
}

uintptr_t python_thread_local_read(const struct python_thread_local *variable,
                                   const struct target_memory *memory, uintptr_t handle) {
    if (variable->access == PYTHON_TLS_CALL) return (uintptr_t)variable->function();
    uintptr_t index = variable->argument; // Of two words: the module's number, and an offset in its block.
    if (variable->access == PYTHON_TLS_DESCRIPTOR) {
        // A variable that the loader could place next to the thread's descriptor has its distance here.
        index = TARGET_LOAD(memory, uintptr_t, variable->argument + sizeof index);
        if ((intptr_t)index < 0) return own_word(memory, handle + index + (uintptr_t)variable->offset);
    }
    uintptr_t block = block_of(memory, handle, own_word(memory, index));
    if (!block) return 0;
    return own_word(memory, block + own_word(memory, index + sizeof index) + (uintptr_t)variable->offset);
}
