// Derives rules for a library that does have unwind data, and holds them against what its compiler wrote.
#include "code/image/contents.h"
#include "code/unwind/arch/derive.h"
#include "code/unwind/arch/x86_64/decoder.h"
#include "code/unwind/known_code.h"
#include "code/unwind/rule_cache.h"
#include "process_code.h"

#include <sqlite3.h>

enum { STRIDE = 37 }; // Of instructions, to be quick.

struct comparison {
    struct image *image;
    struct deriver *deriver;
    struct rule_cache rules;
    size_t addresses, derived, wrong;
};

// From the CFA; zero where the register is not saved.
static uint64_t find_saved(const struct rule *rule, unsigned number) {
    for (size_t i = 0; i < rule->count; i++) {
        const struct location *location = &rule->locations[i];
        if (location->target == number && location->is_address)
            return location->offset - (location->base == BASE_CFA ? 0 : rule->cfa.offset);
    }
    return 0;
}

// Inside prologues and epilogues a register is in two places, so only at calls must both name the same.
static bool rules_agree(const struct rule *derived, const struct rule *written, bool exact) {
    if (derived->cfa.base != written->cfa.base) return true; // Either of rsp and rbp may be right.
    for (unsigned number = 0; number < ARCH_REGISTER_COUNT; number++) {
        bool is_compared = number == ARCH_REGISTER_PC || (!exact && !(derived->lost >> number & 1));
        if (is_compared && find_saved(derived, number) != find_saved(written, number)) return false;
    }
    return derived->cfa.offset == written->cfa.offset;
}

static void compare(struct comparison *comparison, uint64_t pc, bool exact) {
    const struct rule *written = rule_cache_find(&comparison->rules, comparison->image, pc, exact);
    if (written->kind != RULE_CALL || !written->is_plain) return;
    struct rule *rule = memory_zeroed(1, sizeof *rule + ARCH_REGISTER_COUNT * sizeof *rule->locations);
    derive_rule(comparison->deriver, rule, NULL, pc, exact);
    comparison->addresses++;
    comparison->derived += rule->is_derived;
    if (rule->is_derived && !rules_agree(rule, written, exact) && ++comparison->wrong <= 10)
        print_error("%s+0x%zx\n", image_path(comparison->image), pc);
    free(rule);
}

static void derived_rules_are_those_of_the_compiler(void **state) {
    (void)state;
    struct process_code process = process_code_open(getpid());
    struct code_reader code = {
        .image = address_space_find(process.space, (uintptr_t)sqlite3_open, UINT64_MAX)->image};
    struct comparison comparison = {code.image, .deriver = deriver_create(&code)};
    const struct image_contents *contents = image_contents(code.image);
    struct decoder *decoder = decoder_create(&code);
    size_t seen = 0;
    VECTOR_EACH (range, &contents->ranges.sorted) {
        if (known_code_is_plt(contents, range->start)) continue;
        for (uint64_t address = range->start, next; address < range->end; address = next) {
            struct instruction instruction = decoder_get(decoder, address);
            next = address + instruction.size;
            if (instruction.effect == EFFECT_PADDING || seen++ % STRIDE) continue;
            compare(&comparison, address, true);
            if (instruction.effect == EFFECT_CALL || instruction.effect == EFFECT_CALL_POINTER)
                compare(&comparison, next, false);
        }
    }
    print_message("%zu addresses, %zu derived\n", comparison.addresses, comparison.derived);
    assert_int_equal(comparison.wrong, 0);
    assert_true(comparison.derived > 1000 && comparison.derived * 10 > comparison.addresses * 9);
    decoder_free(decoder);
    deriver_free(comparison.deriver);
    rule_cache_free(&comparison.rules);
    code_reader_free(&code);
    process_code_close(&process);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(derived_rules_are_those_of_the_compiler)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
