#include "code/unwind/bare_image.h"

#include "arch/instructions.h"
#include "base/memory.h"
#include "code/unwind/arch/derive.h"
#include "code/unwind/arch/fixed_rules.h"
#include "code/unwind/function_finder.h"
#include "code/unwind/known_code.h"

struct bare_image {
    struct code_reader code;
    enum rule_kind usual_kind;
    struct deriver *deriver; // NULL where the code is not to be followed.
    bool has_read_entries;
    entry_list entries;
    struct map has_frame; // By the start of a function: the answer plus one.
    struct function_finder finder;
};

static enum rule_kind find_usual_kind(struct image *image) {
    const struct image_contents *contents = image_contents(image);
    if (known_code_is_go(contents) && !contents->go_table) return RULE_GO;
    if (known_code_is_v8(contents)) return RULE_GENERATED;
    return image_has_musl(image) ? RULE_MUSL : RULE_NONE;
}

struct bare_image *bare_image_create(struct image *image) {
    struct bare_image *bare = memory_zeroed(1, sizeof *bare);
    bare->code.image = image;
    bare->usual_kind = find_usual_kind(image);
    if (bare->usual_kind != RULE_GO && bare->usual_kind != RULE_GENERATED)
        bare->deriver = deriver_create(&bare->code);
    return bare;
}

void bare_image_free(struct bare_image *bare) {
    deriver_free(bare->deriver);
    VECTOR_FREE(&bare->entries);
    map_free(&bare->has_frame);
    function_finder_free(&bare->finder);
    code_reader_free(&bare->code);
    free(bare);
}

// Whether the address lies in a sequence of `size` bytes that matches.
static bool is_inside(struct bare_image *bare, uint64_t address, bool matches(const uint8_t *), size_t size) {
    for (size_t skip = 0; skip < size; skip++) {
        const uint8_t *code = code_reader_get(&bare->code, address - skip);
        if (code && matches(code)) return true;
    }
    return false;
}

static bool is_musl_root(struct bare_image *bare, uint64_t address) {
    return is_inside(bare, address, instructions_are_musl_entry, ARCH_MUSL_ENTRY_BYTES) ||
           is_inside(bare, address, instructions_are_musl_thread_entry, ARCH_MUSL_THREAD_ENTRY_BYTES);
}

static bool find_entry(struct bare_image *bare, uint64_t address, struct entry *found) {
    const struct image_contents *contents = image_contents(bare->code.image);
    struct go_function function;
    if (contents->go_table && go_table_find(contents->go_table, address, &function)) {
        *found = (struct entry){function.start, function.end - function.start};
        return true;
    }
    if (!bare->has_read_entries) entries_read(&bare->entries, contents);
    bare->has_read_entries = true;
    const struct entry *entry = entries_find(&bare->entries, address);
    if (entry) *found = *entry;
    return entry != NULL;
}

static void derive(struct bare_image *bare, struct rule *rule, uint64_t pc, bool exact) {
    uint64_t address = exact ? pc : pc - 1;
    // What the code does not show to be a stub may be a short piece of assembly.
    if (code_reader_get(&bare->code, address)) rule->kind = bare->usual_kind;
    struct entry found;
    const struct entry *entry = find_entry(bare, address, &found) ? &found : NULL;
    if (!exact && derive_is_fiber_start(&bare->code, entry, pc)) {
        rule->kind = RULE_ROOT;
        rule->never_called = !known_code_follows_call(bare->code.image, pc);
        return;
    }
    derive_rule(bare->deriver, rule, entry, pc, exact);
    struct frame_range function = {.start = entry ? entry->address : 0};
    if (rule->is_derived || (!(entry && entry->size) &&
                             !function_finder_find(&bare->finder, bare->code.image, address, &function)))
        return;
    if (!exact && derive_is_fiber_start(&bare->code, &(struct entry){function.start, 0}, pc))
        rule->kind = RULE_ROOT;
    else if (derive_has_frame_pointer(bare->deriver, function.start, pc, exact))
        fixed_rule_of_frame_pointer(rule);
}

static bool begins_like_musl(struct bare_image *bare) {
    GElf_Ehdr file;
    return gelf_getehdr(image_contents(bare->code.image)->elf, &file) && is_musl_root(bare, file.e_entry);
}

// V8 has short pieces of assembly with frame pointers. The entry points of musl and Go are found otherwise.
static bool keeps_kind(struct bare_image *bare, enum rule_kind kind) {
    if (kind == RULE_STUB) return bare->usual_kind == RULE_NONE || bare->usual_kind == RULE_GO;
    return kind == RULE_ROOT && bare->usual_kind != RULE_MUSL && bare->usual_kind != RULE_GO &&
           !begins_like_musl(bare);
}

void bare_image_compile(struct bare_image *bare, struct rule *rule, uint64_t pc, bool exact) {
    const struct image_contents *contents = image_contents(bare->code.image);
    uint64_t address = exact ? pc : pc - 1;
    rule->kind = known_code_kind_without_unwind_data(contents, address);
    // A lazy PLT leaves words on the stack when it jumps on, which no function does.
    if (known_code_is_plt(contents, address)) return;
    if (!keeps_kind(bare, rule->kind)) rule->kind = bare->usual_kind;
    if (!bare->deriver) return;

    if (is_inside(bare, pc, instructions_are_signal_return, exact ? ARCH_SIGNAL_RETURN_BYTES : 1))
        fixed_rule_of_signal_frame(rule);
    else if (is_musl_root(bare, address))
        rule->kind = RULE_ROOT;
    else if (rule->kind != RULE_ROOT)
        derive(bare, rule, pc, exact);
}

bool bare_image_correct(struct bare_image *bare, struct rule *rule, const struct frame_entry *function,
                        uint64_t pc, bool exact) {
    struct entry entry = {function->start, function->end - function->start};
    struct map_key key = MAP_KEY(entry.address, 0);
    if (!bare->deriver) return false;
    if (!map_get(&bare->has_frame, key)) {
        bool has_frame = !known_code_is_plt(image_contents(bare->code.image), entry.address) &&
                         derive_has_frame(bare->deriver, &entry);
        map_put(&bare->has_frame, key, 1 + has_frame);
    }
    if (map_get(&bare->has_frame, key) - 1) derive_rule(bare->deriver, rule, &entry, pc, exact);
    return rule->is_derived;
}
