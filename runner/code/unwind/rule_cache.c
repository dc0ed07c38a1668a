#include "code/unwind/rule_cache.h"

#include "base/memory.h"
#include "code/image/contents.h"
#include "code/unwind/bare_image.h"
#include "code/unwind/cfi_reader.h"
#include "code/unwind/go_code.h"
#include "code/unwind/intern.h"
#include "code/unwind/known_code.h"

#include <dwarf.h>

enum { SCRATCH_OPERATIONS = 3 }; // What dwarf_frame_register asks for.

// libdw describes every location as an expression. Returns whether this one is plain.
// Writes field by field: rules are compared as bytes, so padding must stay zero.
static bool compile_location(struct location *location, const Dwarf_Op *operations, size_t count) {
    location->is_address = operations[count - 1].atom != DW_OP_stack_value;
    if (!location->is_address) count--;
    unsigned atom = operations[0].atom;
    if (count == 1 && (atom == DW_OP_regx || atom == DW_OP_bregx)) {
        location->base = (uint8_t)operations[0].number;
        location->is_address &= atom == DW_OP_bregx;
        location->offset = atom == DW_OP_bregx ? operations[0].number2 : 0;
        return true;
    }
    location->base = BASE_CFA;
    location->offset = count == 2 ? operations[1].number : 0;
    return atom == DW_OP_call_frame_cfa &&
           (count == 1 || (count == 2 && operations[1].atom == DW_OP_plus_uconst));
}

static bool needs_unsampled_register(const Dwarf_Op *operation) {
    return (operation->atom == DW_OP_regx || operation->atom == DW_OP_bregx) &&
           operation->number >= ARCH_REGISTER_COUNT;
}

static enum rule_kind compile_row(struct rule *rule, Dwarf_Frame *row) {
    Dwarf_Op scratch[SCRATCH_OPERATIONS], *operations;
    size_t count;
    bool is_signal = false;
    if (dwarf_frame_info(row, NULL, NULL, &is_signal) != ARCH_REGISTER_PC) return RULE_NONE;
    rule->is_plain = true;
    for (int number = ARCH_REGISTER_COUNT - 1; number >= 0; number--) {
        if (dwarf_frame_register(row, number, scratch, &operations, &count) != 0) return RULE_NONE;
        if (!count && number == ARCH_REGISTER_PC) return operations ? RULE_ROOT : RULE_NONE;
        // "Undefined" is taken as "unchanged": elfutils reports it for some registers that are untouched.
        if (!count) continue;
        if (needs_unsampled_register(operations)) return RULE_NONE;
        struct location *location = &rule->locations[rule->count++];
        location->target = (uint8_t)number;
        rule->is_plain &= compile_location(location, operations, count);
        if (number == ARCH_REGISTER_SP) rule->is_stack_pointer_saved = location->is_address;
    }
    if (dwarf_frame_cfa(row, &operations, &count) != 0 || !count || needs_unsampled_register(operations))
        return RULE_NONE;
    rule->is_plain &= compile_location(&rule->cfa, operations, count);
    return is_signal ? RULE_SIGNAL : RULE_CALL;
}

// False where this table, which may be NULL, has no usable row for the address.
static bool compile_from(struct rule_cache *cache, struct rule *rule, Dwarf_CFI *table,
                         const struct frame_ranges *ranges, uint64_t address) {
    struct frame_entry entry;
    Dwarf_Frame *row;
    if (!frame_ranges_find_entry(ranges, address, &entry) || !cfi_is_well_formed(&entry) ||
        dwarf_cfi_addrframe(table, address, &row) != 0)
        return false;
    rule->kind = compile_row(rule, row);
    free(row);
    rule->never_called = rule->kind == RULE_SIGNAL;
    bool has_data = rule->kind == RULE_CALL || rule->kind == RULE_SIGNAL;
    rule->is_plain &= has_data && !cache->libunwind_only;
    if (!rule->is_plain) rule->count = 0;
    if (has_data && !rule->is_plain) rule->row = libunwind_find_row(&cache->libunwind, &entry, address);
    return true;
}

static bool is_go_root(struct rule_cache *cache, const struct image_contents *contents, uint64_t address) {
    struct map_key key = MAP_KEY((uintptr_t)contents, 0);
    struct frame_ranges *roots = map_get_pointer(&cache->go_roots, key);
    if (!roots) {
        roots = memory_zeroed(1, sizeof *roots);
        go_code_read_roots(roots, contents);
        map_put_pointer(&cache->go_roots, key, roots);
    }
    return frame_ranges_find(roots, address) != NULL;
}

static struct bare_image *find_bare_image(struct rule_cache *cache, struct image *image) {
    struct map_key key = MAP_KEY((uintptr_t)image, 0);
    if (!map_get_pointer(&cache->bare_images, key))
        map_put_pointer(&cache->bare_images, key, bare_image_create(image));
    return map_get_pointer(&cache->bare_images, key);
}

// Not on a network mount, where it would take a request for each leaf function.
static bool correct_empty_entry(struct rule_cache *cache, struct rule *rule, struct image *image, uint64_t pc,
                                bool exact) {
    struct frame_entry entry;
    return image_is_local(image) &&
           frame_ranges_find_entry(&image_contents(image)->ranges, exact ? pc : pc - 1, &entry) &&
           cfi_is_empty(&entry) && bare_image_correct(find_bare_image(cache, image), rule, &entry, pc, exact);
}

static bool compile_from_tables(struct rule_cache *cache, struct rule *rule, struct image *image, uint64_t pc,
                                bool exact) {
    const struct image_contents *contents = image_contents(image);
    uint64_t address = exact ? pc : pc - 1;
    if (correct_empty_entry(cache, rule, image, pc, exact) ||
        compile_from(cache, rule, contents->eh_frame, &contents->ranges, address))
        return true;
    const struct debug_frame *debug_frame = image_debug_frame(image);
    return compile_from(cache, rule, debug_frame->table, &debug_frame->ranges, address);
}

static void compile(struct rule_cache *cache, struct rule *rule, struct image *image, uint64_t pc,
                    bool exact) {
    const struct image_contents *contents = image_contents(image);
    uint64_t address = exact ? pc : pc - 1;
    enum go_result go =
        contents->go_table ? go_code_compile(contents->go_table, rule, pc, exact) : GO_NOT_LISTED;
    if (go == GO_COMPILED) return;
    if (known_code_is_context_start(image, pc)) {
        rule->kind = RULE_ROOT;
        rule->never_called = frame_ranges_find(&contents->ranges, pc)->start == pc;
    } else if (!contents->go_table && is_go_root(cache, contents, address)) {
        rule->kind = RULE_ROOT;
    } else if (!exact && known_code_is_planted(image, pc)) {
        rule->kind = RULE_PLANTED;
    } else if (go == GO_UNSURE || !compile_from_tables(cache, rule, image, pc, exact)) {
        bare_image_compile(find_bare_image(cache, image), rule, pc, exact);
    }
}

const struct rule *rule_cache_find(struct rule_cache *cache, struct image *image, uint64_t pc, bool exact) {
    static const struct rule none = {.kind = RULE_NONE}, generated = {.kind = RULE_GENERATED};
    if (!image) return &generated;
    struct map_key key = MAP_KEY((uintptr_t)image + exact, pc);
    const struct rule *rule = map_get_pointer(&cache->by_address, key);
    if (rule) return rule;
    // Not cached: the file may yet turn up. Without a build id it is a JIT compiler's memfd, or a .NET
    // assembly.
    if (!image_contents(image)) return *image_build_id(image) ? &none : &generated;

    struct rule *draft = memory_zeroed(1, sizeof *draft + ARCH_REGISTER_COUNT * sizeof *draft->locations);
    compile(cache, draft, image, pc, exact);
    // Most addresses share one of a few hundred rules.
    rule = intern(&cache->by_content, draft, sizeof *draft + draft->count * sizeof *draft->locations);
    free(draft);
    map_put_pointer(&cache->by_address, key, rule);
    return rule;
}

void rule_cache_free(struct rule_cache *cache) {
    MAP_EACH (entry, &cache->go_roots) {
        struct frame_ranges *roots = entry->pointer;
        VECTOR_FREE(&roots->sorted);
        free(roots);
    }
    map_free(&cache->go_roots);
    MAP_EACH (entry, &cache->bare_images) bare_image_free(entry->pointer);
    map_free(&cache->bare_images);
    intern_free(&cache->by_content);
    libunwind_cache_free(&cache->libunwind);
    map_free(&cache->by_address);
}
