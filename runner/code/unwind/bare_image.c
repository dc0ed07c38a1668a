#include "code/unwind/bare_image.h"

#include "arch/instructions.h"
#include "base/memory.h"
#include "code/unwind/arch/derive.h"
#include "code/unwind/known_code.h"

struct bare_image {
    struct code_reader code;
    struct deriver *deriver; // NULL where the code is not to be followed.
};

struct bare_image *bare_image_create(struct image *image) {
    struct bare_image *bare = memory_zeroed(1, sizeof *bare);
    bare->code.image = image;
    if (!known_code_has_own_conventions(image_contents(image))) bare->deriver = deriver_create(&bare->code);
    return bare;
}

void bare_image_free(struct bare_image *bare) {
    deriver_free(bare->deriver);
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

void bare_image_compile(struct bare_image *bare, struct rule *rule, uint64_t pc, bool exact) {
    const struct image_contents *contents = image_contents(bare->code.image);
    uint64_t address = exact ? pc : pc - 1;
    rule->kind = known_code_kind_without_unwind_data(contents, address);
    // A lazy PLT leaves words on the stack when it jumps on, which no function does.
    if (!bare->deriver || known_code_is_plt(contents, address)) return;
    if (image_has_musl(bare->code.image)) rule->kind = RULE_MUSL;

    if (is_inside(bare, pc, instructions_are_signal_return, exact ? ARCH_SIGNAL_RETURN_BYTES : 1))
        derive_signal_rule(rule);
    else if (is_musl_root(bare, address))
        rule->kind = RULE_ROOT;
    else if (rule->kind != RULE_ROOT)
        derive_rule(bare->deriver, rule, pc, exact);
}
