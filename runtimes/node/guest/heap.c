#include "runtimes/node/guest/heap.h"

#include "common/bare/bytes.h"
#include "runtimes/node/guest/sampler.h"

// All of this is for builds without pointer compression, as Node.js makes them.
enum { WORD = 8, POINTER_TAG = 1, WEAK_TAG = 2, SMALL_INTEGER_SHIFT = 32 };
enum { MAP_TYPE = 12, ARRAY_LENGTH = 8, ARRAY_ITEMS = 16, FUNCTION_DATA = 8, INTERPRETER_DATA_BYTECODE = 8 };
enum { SCRIPT_FIRST_LINE = 24, SCRIPT_LINE_ENDS = 56, DEBUG_INFO_SCRIPT = 24 };

// Offsets in objects, and two indexes. V8 exports too few of them, so each version has been looked at.
static const struct layout {
    int major, minor;
    int bytecode_header, bytecode_positions;
    int code_header; // From the first instruction back to the Code object, or to a pointer to it.
    bool is_code_apart;
    int code_data, code_positions;
    int function_script;
    int literals_index, inlinings_index;
} layouts[] = {
    {10, 2, 56, 32, 128, false, 16, 24, 32, 2, 7}, // Node.js 18
    {11, 3, 54, 32, 8, true, 16, 24, 32, 2, 7},    // 20
    {12, 4, 64, 24, 24, true, 8, 16, 32, 2, 7},    // 22
    {13, 6, 64, 24, 24, true, 8, 16, 40, 3, 8},    // 24
    {14, 1, 64, 24, 24, true, 8, 16, 40, 3, 8},    // 25
    {14, 6, 64, 24, 24, true, 8, 16, 40, 3, 8},    // 26
};

// Set while the process has one thread.
static const struct layout *layout;
static struct {
    int array, bytes, trusted_bytes, bytecode, code, interpreter_data, function, script, debug_info;
} types;

static int constant(const struct dl_phdr_info *module, const char *name) {
    const int *value = node_host->find_export(module, name);
    return value ? *value : -1;
}

static bool is_built_as(const struct dl_phdr_info *module, const struct layout *known) {
    int code_start =
        constant(module, known->is_code_apart ? "v8dbg_class_InstructionStream__instruction_start__uintptr_t"
                                              : "v8dbg_class_Code__instruction_start__uintptr_t");
    return code_start == known->code_header + (known->is_code_apart ? WORD : 0) &&
           constant(module, "v8dbg_class_BytecodeArray__data__uintptr_t") == known->bytecode_header &&
           constant(module, "v8dbg_class_Script__line_ends__Object") == SCRIPT_LINE_ENDS &&
           constant(module, "v8dbg_class_Map__instance_type__uint16_t") == MAP_TYPE;
}

void heap_learn_layout(const struct dl_phdr_info *module, int major, int minor) {
    for (const struct layout *known = layouts; known < layouts + COUNT_OF(layouts); known++)
        if (known->major == major && known->minor == minor && is_built_as(module, known)) layout = known;
    types.array = constant(module, "v8dbg_type_FixedArray__FIXED_ARRAY_TYPE");
    types.bytes = constant(module, "v8dbg_type_ByteArray__BYTE_ARRAY_TYPE");
    types.trusted_bytes = constant(module, "v8dbg_type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE");
    types.bytecode = constant(module, "v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE");
    types.code = constant(module, "v8dbg_type_Code__CODE_TYPE");
    types.interpreter_data = constant(module, "v8dbg_type_InterpreterData__INTERPRETER_DATA_TYPE");
    types.function = constant(module, "v8dbg_type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE");
    types.debug_info = constant(module, "v8dbg_type_DebugInfo__DEBUG_INFO_TYPE");
    types.script = constant(module, "v8dbg_type_Script__SCRIPT_TYPE");
}

bool heap_has_flagged_offsets(void) { return layout->major >= 14; }

static const void *address_in(heap_object object, int offset) {
    return (const char *)(object - POINTER_TAG) + offset;
}

static uint64_t word_in(heap_object object, int offset) {
    return *(const volatile uint64_t *)address_in(object, offset);
}

static int32_t integer_of(uint64_t word) { return (int32_t)(word >> SMALL_INTEGER_SHIFT); }

static uint32_t length_of(heap_object array) {
    return array ? (uint32_t)integer_of(word_in(array, ARRAY_LENGTH)) : 0;
}

// The slot may also hold an integer, or a weak pointer that has been cleared.
static heap_object object_in(heap_object object, int offset) {
    uint64_t word = object ? word_in(object, offset) : 0;
    return word & POINTER_TAG && (uint32_t)word != (POINTER_TAG | WEAK_TAG) ? word & ~(uint64_t)WEAK_TAG : 0;
}

static heap_object item_of(heap_object array, int32_t index) {
    return (uint32_t)index < length_of(array) ? object_in(array, ARRAY_ITEMS + index * WORD) : 0;
}

static heap_object as(int type, heap_object object) {
    return object && *(const uint16_t *)address_in(word_in(object, 0), MAP_TYPE) == type ? object : 0;
}

static struct heap_bytes bytes_from(heap_object array, int offset) {
    const uint8_t *start = address_in(array, offset);
    return (struct heap_bytes){start, start + length_of(array)};
}

static struct heap_bytes bytes_of(heap_object array) {
    bool has_bytes = as(types.bytes, array) || as(types.trusted_bytes, array);
    return has_bytes ? bytes_from(array, ARRAY_ITEMS) : (struct heap_bytes){0};
}

static heap_object bytecode_in(heap_object data) {
    if (as(types.interpreter_data, data)) data = object_in(data, INTERPRETER_DATA_BYTECODE);
    return as(types.bytecode, data);
}

bool heap_read_bytecode(uintptr_t start, struct heap_code *code) {
    if (!layout) return false;
    heap_object bytecode = start - (uintptr_t)layout->bytecode_header + POINTER_TAG;
    *code = (struct heap_code){.positions = bytes_of(object_in(bytecode, layout->bytecode_positions))};
    return code->positions.next != code->positions.end;
}

static bool is_readable(uintptr_t address) {
    enum target_result result = node_host->memory->compare(node_host->memory, address, 0);
    return result == TARGET_OK || result == TARGET_DIFFERS;
}

static bool may_be_object(uint64_t word) {
    return word % WORD == POINTER_TAG && is_readable(word - POINTER_TAG);
}

// A function's code can also be a builtin, which has no header. So these reads may be of anything.
static heap_object code_object_at(uintptr_t start) {
    heap_object object = start - (uintptr_t)layout->code_header + POINTER_TAG;
    if (layout->is_code_apart) object = may_be_object(object) ? word_in(object, 0) : 0;
    bool has_type = may_be_object(object) && may_be_object(word_in(object, 0) + WORD);
    return has_type ? as(types.code, object) : 0;
}

bool heap_read_machine_code(uintptr_t start, struct heap_code *code) {
    heap_object object = layout ? code_object_at(start) : 0;
    if (!object) return false;
    struct heap_bytes table = bytes_of(object_in(object, layout->code_positions));
    if (table.next == table.end) return false;
    heap_object data = object_in(object, layout->code_data), bytecode = bytecode_in(data);
    if (bytecode) {
        *code = (struct heap_code){bytes_of(object_in(bytecode, layout->bytecode_positions)),
                                   bytes_from(bytecode, layout->bytecode_header), .bytecode_spans = table};
    } else {
        *code = (struct heap_code){table, .inlinings = bytes_of(item_of(data, layout->inlinings_index)),
                                   .literals = item_of(data, layout->literals_index)};
    }
    return code->positions.next != code->positions.end;
}

heap_object heap_function_at(heap_object literals, int32_t index) {
    return as(types.function, item_of(literals, index));
}

uintptr_t heap_bytecode_of(heap_object function) {
    heap_object data = object_in(function, FUNCTION_DATA);
    heap_object bytecode = bytecode_in(as(types.code, data) ? object_in(data, layout->code_data) : data);
    return bytecode ? (uintptr_t)address_in(bytecode, layout->bytecode_header) : 0;
}

// V8 finds the ends of a script's lines to name its functions, and keeps them.
struct heap_script heap_script_of(heap_object function) {
    heap_object script = object_in(function, layout->function_script);
    // Before V8 12, a debugger or coverage puts its data in between.
    script = as(types.script, as(types.debug_info, script) ? object_in(script, DEBUG_INFO_SCRIPT) : script);
    heap_object ends = as(types.array, object_in(script, SCRIPT_LINE_ENDS));
    if (!ends) return (struct heap_script){0};
    return (struct heap_script){address_in(ends, ARRAY_ITEMS), length_of(ends),
                                integer_of(word_in(script, SCRIPT_FIRST_LINE))};
}

uint32_t heap_line_at(const struct heap_script *script, uint32_t script_offset) {
    uint32_t low = 0, high = script->line_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if ((uint32_t)integer_of(script->line_ends[middle]) < script_offset)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t line = (int64_t)low + script->first_line + 1;
    return low < script->line_count && line > 0 ? (uint32_t)line : 0;
}
