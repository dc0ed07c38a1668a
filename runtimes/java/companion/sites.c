#include "runtimes/java/companion/sites.h"

#include "common/bare/slot.h"
#include "runtimes/java/companion/arch/instructions.h"
#include "runtimes/java/companion/layout.h"
#include "runtimes/java/companion/methods.h"

enum { MAX_SCOPE_SIZE = 15, MAX_RESTORING_SIZE = 512 };

// The addresses of a compiled method's parts.
struct compiled {
    uintptr_t method, entry, deoptimizers[2];
    uintptr_t pc_descs, pc_descs_end; // PcDescs by offset, each at the end of the code that it describes.
    uintptr_t scopes, metadata;
};

static uintptr_t part_of(const struct visit *visit, uintptr_t base, uintptr_t offset_field) {
    return base + VISIT_LOAD(int32_t, offset_field);
}

static struct compiled read_like_8(const struct visit *visit, uintptr_t blob) {
    return (struct compiled){.method = VISIT_LOAD(uintptr_t, blob + layout.nmethod_method),
                             .entry = VISIT_LOAD(uintptr_t, blob + layout.nmethod_entry_pointer),
                             .deoptimizers = {part_of(visit, blob, blob + layout.nmethod_deoptimizer),
                                              part_of(visit, blob, blob + layout.nmethod_handle_deoptimizer)},
                             .pc_descs = part_of(visit, blob, blob + layout.nmethod_pc_descs),
                             .pc_descs_end = part_of(visit, blob, blob + layout.nmethod_pc_descs_end),
                             .scopes = part_of(visit, blob, blob + layout.nmethod_scopes),
                             .metadata = part_of(visit, blob, blob + layout.nmethod_metadata)};
}

static struct compiled read_like_11(const struct visit *visit, uintptr_t blob) {
    return (struct compiled){
        .method = VISIT_LOAD(uintptr_t, blob + layout.compiled_method),
        .entry = VISIT_LOAD(uintptr_t, blob + layout.nmethod_entry_pointer),
        .deoptimizers = {VISIT_LOAD(uintptr_t, blob + layout.compiled_deoptimizer),
                         VISIT_LOAD(uintptr_t, blob + layout.compiled_handle_deoptimizer)},
        .pc_descs = part_of(visit, blob, blob + layout.nmethod_pc_descs),
        .pc_descs_end = part_of(visit, blob, blob + layout.nmethod_pc_descs_end),
        .scopes = VISIT_LOAD(uintptr_t, blob + layout.compiled_scopes),
        .metadata = part_of(visit, blob, blob + layout.nmethod_metadata)};
}

static struct compiled read_like_25(const struct visit *visit, uintptr_t blob, uintptr_t code) {
    uintptr_t data = VISIT_LOAD(uintptr_t, blob + layout.nmethod_data);
    uintptr_t mutable_data = VISIT_LOAD(uintptr_t, blob + layout.blob_mutable_data);
    return (struct compiled){.method = VISIT_LOAD(uintptr_t, blob + layout.nmethod_method),
                             .entry = code + VISIT_LOAD(uint16_t, blob + layout.nmethod_entry_offset),
                             .deoptimizers = {part_of(visit, blob, blob + layout.nmethod_deoptimizer),
                                              part_of(visit, blob, blob + layout.nmethod_handle_deoptimizer)},
                             .pc_descs = part_of(visit, data, blob + layout.nmethod_pc_descs),
                             .pc_descs_end = part_of(visit, data, blob + layout.nmethod_scopes),
                             .scopes = part_of(visit, data, blob + layout.nmethod_scopes),
                             .metadata = part_of(visit, mutable_data, blob + layout.blob_relocation_size)};
}

static int32_t read_pc_desc(struct visit *visit, const struct compiled *compiled, size_t index,
                            size_t field) {
    int32_t value = 0;
    visit_read(visit, &value, compiled->pc_descs + index * layout.pc_desc_size + field, sizeof value);
    return value;
}

// Zero where there is none.
static uint32_t find_innermost_scope(struct visit *visit, const struct compiled *compiled, int32_t offset) {
    size_t count = (uint32_t)(compiled->pc_descs_end - compiled->pc_descs) / layout.pc_desc_size;
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (read_pc_desc(visit, compiled, middle, layout.pc_desc_offset) <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low < count ? (uint32_t)read_pc_desc(visit, compiled, low, layout.pc_desc_scope) : 0;
}

// A scope starts with the offset of its caller's, and then its method and bytecode index, each plus one.
static uint32_t read_scopes(struct visit *visit, const struct compiled *compiled, uint32_t offset) {
    uint32_t count = 0;
    for (; offset && count < WIRE_JAVA_MAX_SCOPES; count++) {
        uint8_t bytes[MAX_SCOPE_SIZE] = {0};
        if (!visit_read(visit, bytes, compiled->scopes + offset, sizeof bytes)) return 0;
        struct java_stream stream = {bytes, bytes + sizeof bytes, layout.lowest_byte};
        offset = java_stream_number(&stream);
        uintptr_t index = java_stream_number(&stream) - 1;
        struct wire_java_scope *scope = &visit->site.scopes[count];
        scope->method = visit_pointer(visit, compiled->metadata + index * sizeof(uintptr_t));
        scope->bytecode_index = (int64_t)java_stream_number(&stream) - 1;
    }
    return offset ? 0 : count;
}

static const uint8_t *instruction_at(const struct visit *visit, uintptr_t address) {
    static const uint8_t none[JAVA_PATTERN_SIZE];
    return code_cache_holds(visit->memory, address, sizeof none)
               ? target_view(visit->memory, address, sizeof none)
               : none;
}

// The slow path of a collector's barrier saves registers below the frame, and drops them before it goes back.
static uint32_t find_spill_size(const struct visit *visit, uintptr_t address) {
    size_t size = MAX_RESTORING_SIZE + JAVA_PATTERN_SIZE;
    if (!code_cache_holds(visit->memory, address, size)) return 0;
    const uint8_t *code = target_view(visit->memory, address, size);
    uint32_t dropped = 0;
    for (size_t offset = 0; offset < MAX_RESTORING_SIZE; offset++)
        if (java_moves_stack(code + offset, &dropped)) break;
    return dropped;
}

static void describe_compiled(struct visit *visit, uintptr_t blob, uintptr_t code) {
    struct wire_java_site *site = &visit->site.header;
    struct compiled compiled = layout.family == LIKE_8    ? read_like_8(visit, blob)
                               : layout.family == LIKE_11 ? read_like_11(visit, blob)
                                                          : read_like_25(visit, blob, code);
    bool is_deoptimized =
        site->address + 1 == compiled.deoptimizers[0] || site->address + 1 == compiled.deoptimizers[1];
    site->code = is_deoptimized ? WIRE_JAVA_DEOPTIMIZED : WIRE_JAVA_COMPILED;
    site->original_pc_offset = VISIT_LOAD(uint32_t, blob + layout.nmethod_original_pc);
    site->spill_size = find_spill_size(visit, site->address);
    if (site->address < compiled.entry) site->stage = WIRE_JAVA_BEFORE_FRAME;

    if (site->stage == WIRE_JAVA_IN_BODY && !is_deoptimized) {
        uint32_t scope = find_innermost_scope(visit, &compiled, (int32_t)(site->address - code));
        site->scope_count = read_scopes(visit, &compiled, scope);
    }
    if (!site->scope_count)
        visit->site.scopes[site->scope_count++] = (struct wire_java_scope){compiled.method, -1};
    for (uint32_t index = 0; index < site->scope_count; index++)
        methods_describe(visit, visit->site.scopes[index].method);
}

// JDK 21's tables have neither the return barrier nor the field that it loads.
static enum wire_java_code kind_of_continuation_stub(struct visit *visit, uintptr_t address,
                                                     struct range stubs) {
    for (uintptr_t at = stubs.start; at < stubs.end && !visit->remembered->thread_entry_offset; at++) {
        uint32_t field = java_barrier_field(instruction_at(visit, at));
        if (field) visit->remembered->thread_entry_offset = field;
    }
    return java_barrier_field(instruction_at(visit, address + 1)) ? WIRE_JAVA_BARRIER : WIRE_JAVA_THAWING;
}

static enum wire_java_code kind_of_stub(struct visit *visit, const struct wire_java_site *site,
                                        struct range code) {
    if (text_after(site->name, "StubRoutines (continuation"))
        return kind_of_continuation_stub(visit, site->address, code);
    if (text_equal(site->name, "Interpreter")) return WIRE_JAVA_INTERPRETER;
    bool is_entry = site->address + 1 == VISIT_LOAD(uintptr_t, layout.call_stub_return) ||
                    text_after(site->name, "upcall") || text_after(site->name, "optimized_upcall");
    return is_entry ? WIRE_JAVA_ENTRY : WIRE_JAVA_STUB;
}

// Fills `visit->site`. False where the address is in no code.
static bool read_site(struct visit *visit, uintptr_t blob, uintptr_t address) {
    uintptr_t code = layout.family == LIKE_11 ? VISIT_LOAD(uintptr_t, blob + layout.blob_code_pointer)
                                              : part_of(visit, blob, blob + layout.blob_code_offset);
    struct range bounds = {code, part_of(visit, blob, blob + layout.blob_code_end)};
    if (address < bounds.start || address >= bounds.end) return false;
    int32_t frame_words = VISIT_LOAD(int32_t, blob + layout.blob_frame_words);
    intptr_t prologue_size = layout.family == LIKE_25
                                 ? VISIT_LOAD(int16_t, blob + layout.blob_frame_complete)
                                 : VISIT_LOAD(int32_t, blob + layout.blob_frame_complete);

    struct wire_java_site *site = &visit->site.header;
    *site = (struct wire_java_site){
        .address = address,
        .frame_size = frame_words > 0 ? (uint32_t)frame_words * sizeof(uintptr_t) : 0,
        .stage = (intptr_t)(address - code) < prologue_size ? WIRE_JAVA_IN_PROLOGUE : WIRE_JAVA_IN_BODY};
    if (!visit_read(visit, site->instructions, address, sizeof site->instructions) ||
        !visit_read(visit, site->name, VISIT_LOAD(uintptr_t, blob + layout.blob_name), sizeof site->name - 1))
        return false;
    if (text_equal(site->name, "nmethod") || text_equal(site->name, "native nmethod"))
        describe_compiled(visit, blob, code);
    else
        site->code = kind_of_stub(visit, site, bounds);
    return true;
}

void sites_describe(struct visit *visit, uintptr_t address) {
    uintptr_t blob = visit->gave_up ? 0 : code_cache_find_blob(visit->memory, address);
    if (!blob) return;
    // In a stub the last two are some other bytes, which serve as well.
    const uint64_t identity[] = {address, blob, VISIT_LOAD(uintptr_t, blob + layout.blob_name),
                                 VISIT_LOAD(uint32_t, blob + layout.nmethod_id),
                                 VISIT_LOAD(uint8_t, blob + layout.nmethod_state)};
    uint64_t hash = wire_hash(visit->process_id, identity, sizeof identity);
    size_t slot = slot_of_key(address, REMEMBERED_SITE_BITS);
    if (visit->remembered->sites[slot] == hash || !read_site(visit, blob, address)) return;

    size_t scopes_size = visit->site.header.scope_count * sizeof *visit->site.scopes;
    visit_send(visit, WIRE_JAVA_SITE, &visit->site, sizeof visit->site.header + scopes_size);
    if (!visit->gave_up) visit->remembered->sites[slot] = hash;
}
