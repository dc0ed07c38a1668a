#include "code/unwind/rule.h"

#include "base/memory.h"
#include "code/image/contents.h"
#include "code/unwind/expression.h"
#include "code/unwind/known_code.h"

#include <dwarf.h>

enum { SCRATCH_OPERATIONS = 3 }; // What dwarf_frame_register asks for.

// Writes field by field: rules are compared as bytes, so padding must stay zero.
static void compile_location(struct location *location, const Dwarf_Op *operations, size_t count) {
    location->is_address = operations[count - 1].atom != DW_OP_stack_value;
    if (!location->is_address) count--;
    if (count == 1 && operations[0].atom == DW_OP_regx && operations[0].number < ARCH_REGISTER_COUNT) {
        location->base = (uint8_t)operations[0].number;
        location->is_address = false;
    } else if (count == 1 && operations[0].atom == DW_OP_bregx &&
               operations[0].number < ARCH_REGISTER_COUNT) {
        location->base = (uint8_t)operations[0].number;
        location->offset = operations[0].number2;
    } else if (operations[0].atom == DW_OP_call_frame_cfa &&
               (count == 1 || (count == 2 && operations[1].atom == DW_OP_plus_uconst))) {
        location->base = BASE_CFA;
        location->offset = count == 2 ? operations[1].number : 0;
    } else {
        location->base = BASE_EXPRESSION;
        location->operations = operations;
        location->operation_count = count;
    }
}

static bool compile_cfa(struct rule *rule, Dwarf_Frame *row) {
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_cfa(row, &operations, &count) != 0 || !count) return false;
    // The usual form lives in the row, which is about to be freed: it must not be kept as an expression.
    if (count == 1 && operations->atom == DW_OP_bregx && operations->number >= ARCH_REGISTER_COUNT)
        return false;
    compile_location(&rule->cfa, operations, count);
    return true;
}

static enum rule_kind compile_row(struct rule *rule, Dwarf_Frame *row) {
    bool is_signal = false;
    if (dwarf_frame_info(row, NULL, NULL, &is_signal) != ARCH_REGISTER_PC) return RULE_NONE;
    for (int number = ARCH_REGISTER_PC; number >= 0; number--) {
        Dwarf_Op scratch[SCRATCH_OPERATIONS], *operations;
        size_t count;
        if (dwarf_frame_register(row, number, scratch, &operations, &count) != 0) return RULE_NONE;
        if (!count && number == ARCH_REGISTER_PC) return operations ? RULE_ROOT : RULE_NONE;
        // "Undefined" is taken as "unchanged": elfutils reports it for an untouched rbx.
        if (!count) continue;
        struct location *location = &rule->locations[rule->count];
        memset(location, 0, sizeof *location);
        location->target = (uint8_t)number;
        compile_location(location, operations, count);
        if (location->operations == scratch) return RULE_NONE; // A register that we do not have.
        rule->count++;
    }
    if (!compile_cfa(rule, row)) return RULE_NONE;
    return is_signal ? RULE_SIGNAL : RULE_CALL;
}

static bool is_go_root(struct rule_cache *cache, const struct image_contents *contents, uint64_t address) {
    struct map_key key = MAP_KEY((uintptr_t)contents, 0);
    struct frame_ranges *roots = map_get_pointer(&cache->go_roots, key);
    if (!roots) {
        roots = memory_zeroed(1, sizeof *roots);
        known_code_read_go_roots(roots, contents);
        map_put_pointer(&cache->go_roots, key, roots);
    }
    return frame_ranges_find(roots, address) != NULL;
}

static void compile(struct rule_cache *cache, struct rule *rule, struct image *image, uint64_t pc,
                    bool exact) {
    const struct image_contents *contents = image_contents(image);
    uint64_t address = exact ? pc : pc - 1;
    Dwarf_Frame *row = NULL;
    if (known_code_is_context_start(image, pc)) {
        rule->kind = RULE_ROOT;
        rule->never_called = frame_ranges_find(&contents->ranges, pc)->start == pc;
    } else if (is_go_root(cache, contents, address)) {
        rule->kind = RULE_ROOT;
    } else if (dwarf_cfi_addrframe(contents->eh_frame, address, &row) == 0 ||
               dwarf_cfi_addrframe(contents->debug_frame, address, &row) == 0) {
        rule->kind = compile_row(rule, row);
        rule->never_called = rule->kind == RULE_SIGNAL;
        free(row);
    } else {
        rule->kind = known_code_kind_without_unwind_data(contents, address);
    }
    if (rule->kind != RULE_CALL && rule->kind != RULE_SIGNAL) rule->count = 0;
}

// Most addresses share one of a few hundred rules.
static const struct rule *intern(struct rule_cache *cache, const struct rule *rule) {
    size_t size = sizeof *rule + rule->count * sizeof *rule->locations;
    struct map_key key = map_key_of_bytes(0, rule, size);
    if (!map_get_pointer(&cache->by_content, key))
        map_put_pointer(&cache->by_content, key, memory_copy(rule, size));
    return map_get_pointer(&cache->by_content, key);
}

const struct rule *rule_find(struct rule_cache *cache, struct image *image, uint64_t pc, bool exact) {
    static const struct rule none = {.kind = RULE_NONE};
    if (!image) return &none;
    struct map_key key = MAP_KEY((uintptr_t)image + exact, pc);
    const struct rule *rule = map_get_pointer(&cache->by_address, key);
    if (rule) return rule;
    if (!image_contents(image)) return &none; // Not cached: the file may yet turn up.

    struct rule *draft = memory_zeroed(1, sizeof *draft + ARCH_REGISTER_COUNT * sizeof *draft->locations);
    compile(cache, draft, image, pc, exact);
    rule = intern(cache, draft);
    free(draft);
    map_put_pointer(&cache->by_address, key, rule);
    return rule;
}

void rule_cache_free(struct rule_cache *cache) {
    MAP_EACH (entry, &cache->by_content) free(entry->pointer);
    MAP_EACH (entry, &cache->go_roots) {
        struct frame_ranges *roots = entry->pointer;
        VECTOR_FREE(&roots->sorted);
        free(roots);
    }
    map_free(&cache->go_roots);
    map_free(&cache->by_content);
    map_free(&cache->by_address);
}

static inline bool evaluate(const struct location *location, struct machine *machine, uint64_t cfa,
                            uint64_t *value) {
    if (location->base == BASE_EXPRESSION)
        return expression_evaluate(location->operations, location->operation_count, machine, cfa, value);
    *value = cfa;
    if (location->base != BASE_CFA && !machine_get(machine, location->base, value)) return false;
    *value += location->offset;
    return true;
}

static inline bool load(struct machine *machine, unsigned number) {
    uint64_t value;
    if (!machine_get(machine, number, &value)) return false;
    machine_set(machine, number, value, false);
    return true;
}

bool rule_apply(const struct rule *rule, struct machine *machine) {
    uint64_t cfa, values[ARCH_REGISTER_COUNT];
    if (!evaluate(&rule->cfa, machine, 0, &cfa)) return false;
    for (size_t i = 0; i < rule->count; i++)
        if (!evaluate(&rule->locations[i], machine, cfa, &values[i])) return false;
    machine_set(machine, ARCH_REGISTER_SP, cfa, false);
    for (size_t i = 0; i < rule->count; i++)
        machine_set(machine, rule->locations[i].target, values[i], rule->locations[i].is_address);
    return load(machine, ARCH_REGISTER_PC) && load(machine, ARCH_REGISTER_SP);
}
