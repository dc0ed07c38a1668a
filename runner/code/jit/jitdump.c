// jit-PID.dump, as Linux's tools/perf/Documentation/jitdump-specification.txt describes it.
#include "code/jit/parser.h"

#include "base/memory.h"
#include "code/jit/names.h"

#include <string.h>
#include <sys/param.h>

enum { MAGIC = 0x4A695444, MAX_LINES_RECORD = 4 << 20 };
enum { LINE_BIAS = 64 };

#define V8_PADDING 0xDEADBEEFU

enum record_type { CODE_LOAD, CODE_MOVE, CODE_LINES };

struct file_header {
    uint32_t magic, version, size, machine, padding, pid;
    uint64_t time_ns, flags;
};

struct record_header {
    uint32_t type, size;
    uint64_t time_ns;
};

// Followed by the name and the code.
struct load_record {
    struct record_header header;
    uint32_t pid, tid;
    uint64_t virtual_address, address, size, index;
};

struct move_record {
    struct record_header header;
    uint32_t pid, tid;
    uint64_t virtual_address, old_address, new_address, size, index;
};

// Followed by the entries.
struct lines_record {
    struct record_header header;
    uint64_t address, count;
};

// Followed by the file's name.
struct line_entry {
    uint64_t address;
    uint32_t line, discriminator;
};

static uint64_t time_of(const struct jit_parser *parser, const struct record_header *header) {
    bool plausible = header->time_ns >= parser->earliest_ns && header->time_ns <= parser->latest_ns;
    return plausible ? header->time_ns : parser->written_ns;
}

// perf puts an ELF header in front of each piece of code, and once did not allow for it. So LLVM, V8 and
// others add its size to the addresses of lines. Nothing in the file says so, but such a table has no line in
// the first 64 bytes, and starts just there or ends beyond the code.
static void remove_bias(struct jit_parser *parser, uint64_t code_size) {
    uint32_t lowest = UINT32_MAX, highest = 0;
    VECTOR_EACH (line, &parser->lines)
        lowest = MIN(lowest, line->offset), highest = MAX(highest, line->offset);
    if (lowest < LINE_BIAS) parser->bias = JIT_BIAS_NONE;
    if (parser->bias == JIT_BIAS_UNKNOWN &&
        (parser->is_from_v8 || lowest == LINE_BIAS || highest > code_size))
        parser->bias = JIT_BIAS_ADDED;
    if (parser->bias == JIT_BIAS_ADDED)
        VECTOR_EACH (line, &parser->lines) line->offset -= LINE_BIAS;
}

// For code that it has not optimised, V8 writes offsets in the bytecode as if they were in the machine code.
static bool has_lines_of_bytecode(const struct jit_parser *parser, const char *name) {
    return parser->is_from_v8 && !jit_name_is_optimised(name);
}

static bool take_load(struct jit_parser *parser, const char *bytes, size_t size) {
    struct load_record load;
    if (size <= sizeof load) return false;
    memcpy(&load, bytes, sizeof load);
    size_t room = size - sizeof load, length = strnlen(bytes + sizeof load, room);
    if (!length || (length == room && size == load.header.size)) return false;

    char name[CODE_MAP_MAX_NAME + 1];
    memcpy(name, bytes + sizeof load, length);
    name[length] = '\0';
    struct generated_code code = {
        .start = load.address, .size = load.size, .time_ns = time_of(parser, &load.header), .name = name};
    if (parser->lines_address == load.address && !has_lines_of_bytecode(parser, name)) {
        remove_bias(parser, load.size);
        code.lines = parser->lines.items;
        code.line_count = parser->lines.count;
    }
    if (parser->lines_address == load.address) parser->lines.count = 0;
    return !load.size || code_map_add(parser->map, &code);
}

static bool take_move(struct jit_parser *parser, const char *bytes, size_t size) {
    struct move_record move;
    if (size < sizeof move) return false;
    memcpy(&move, bytes, sizeof move);
    return code_map_move(parser->map, move.old_address, move.new_address, time_of(parser, &move.header));
}

static bool take_lines(struct jit_parser *parser, const char *bytes, size_t size) {
    struct lines_record record;
    if (size < sizeof record) return false;
    memcpy(&record, bytes, sizeof record);
    free(parser->lines_record);
    bytes = parser->lines_record = memory_copy(bytes, size);
    parser->lines.count = 0;
    parser->lines_address = record.address;

    const char *file = "";
    for (size_t offset = sizeof record; record.count--;) {
        struct line_entry entry;
        const char *name = bytes + offset + sizeof entry;
        if (size - offset <= sizeof entry || !memchr(name, '\0', size - offset - sizeof entry)) return false;
        memcpy(&entry, bytes + offset, sizeof entry);
        offset += sizeof entry + strlen(name) + 1;
        if (strcmp(name, "\xff") != 0) file = name; // "\xff" repeats the previous file.
        if (entry.address - record.address < CODE_MAP_MAX_SIZE)
            VECTOR_PUSH(&parser->lines,
                        (struct code_line){(uint32_t)(entry.address - record.address), entry.line, file, 0});
    }
    return true;
}

// How much of a record is worth reading. The code in a load record is not.
static size_t needed_of(const struct record_header *header) {
    size_t most = header->type == CODE_LOAD    ? sizeof(struct load_record) + CODE_MAP_MAX_NAME
                  : header->type == CODE_MOVE  ? sizeof(struct move_record)
                  : header->type == CODE_LINES ? MAX_LINES_RECORD
                                               : sizeof *header;
    return header->size < most ? header->size : most;
}

static bool give_up(struct jit_parser *parser) {
    parser->has_failed = true;
    parser->malformed++;
    return false;
}

// These two set `skipping` to the size of what they took, and return false where they need more bytes.

static bool take_file_header(struct jit_parser *parser, const char *bytes, size_t size) {
    struct file_header header;
    if (size < sizeof header) return false;
    memcpy(&header, bytes, sizeof header);
    if (header.magic != MAGIC || header.size < sizeof header) return give_up(parser);
    parser->has_header = true;
    parser->is_from_v8 = header.padding == V8_PADDING;
    parser->skipping = header.size;
    return true;
}

static bool take_record(struct jit_parser *parser, const char *bytes, size_t size) {
    struct record_header header;
    if (size < sizeof header) return false;
    memcpy(&header, bytes, sizeof header);
    if (header.size < sizeof header) return give_up(parser); // The next record cannot be found.
    size_t needed = needed_of(&header);
    if (size < needed) return false;
    bool sound = header.type == CODE_LOAD    ? take_load(parser, bytes, needed)
                 : header.type == CODE_MOVE  ? take_move(parser, bytes, needed)
                 : header.type == CODE_LINES ? take_lines(parser, bytes, needed)
                                             : true;
    parser->malformed += !sound;
    parser->skipping = header.size;
    return true;
}

size_t jitdump_parse(struct jit_parser *parser, const char *bytes, size_t size) {
    size_t used = 0;
    while (used < size && !parser->has_failed) {
        if (!parser->skipping &&
            !(parser->has_header ? take_record : take_file_header)(parser, bytes + used, size - used))
            break;
        size_t skipped = parser->skipping < size - used ? parser->skipping : size - used;
        parser->skipping -= skipped;
        used += skipped;
    }
    if (parser->is_last && used < size && !parser->has_failed) give_up(parser);
    return parser->has_failed ? size : used;
}
