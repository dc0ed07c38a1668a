// Steps one frame by call-frame instructions that compilers seldom or never write.
#include "code/unwind/rule_cache.h"
#include "forged_image.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

enum { RAX, RDX, RCX, RBX, RBP = 6, RSP, R12 = 12, PC = 16, XMM6 = 23 };
enum { STACK = 0x7000, STACK_WORDS = 8, FIRST_WORD = 0x500, FIRST_REGISTER = 0x900 };

// The return address is in the second word of the stack.
#define CFA_EXPRESSION DW_CFA_def_cfa_expression, 2, DW_OP_breg7, 16

#define STEP(...) step((const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static uint64_t words[STACK_WORDS];
static const struct stack_window window = {STACK, sizeof words, (const uint8_t *)words};
static const struct snapshot snapshot = {.windows = &window, .window_count = 1};
static struct machine machine;
static bool is_debug_frame;

static int reset(void **state) {
    (void)state;
    machine = (struct machine){.snapshot = &snapshot};
    for (size_t i = 0; i < STACK_WORDS; i++) words[i] = FIRST_WORD + i;
    for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++) machine.registers[i] = FIRST_REGISTER + i;
    machine.registers[RSP] = STACK;
    machine.registers[PC] = FORGED_START;
    return 0;
}

static bool step(const uint8_t *instructions, size_t size) {
    static struct forged_file file;
    forged_file_fill(&file, is_debug_frame, instructions, size);
    struct image *image = forged_file_open(&file);
    struct rule_cache rules = {0};
    const struct rule *rule = rule_cache_find(&rules, image, FORGED_START, true);
    assert_int_equal(rule->kind, RULE_CALL);
    assert_false(rule->is_plain);
    bool has_moved = rule_apply(rule, &machine);
    rule_cache_free(&rules);
    image_free(image);
    return has_moved;
}

static uint64_t value_of(unsigned number) {
    uint64_t value = 0;
    assert_true(machine_get(&machine, number, &value));
    return value;
}

static void expressions_give_values_and_addresses(void **state) {
    (void)state;
    assert_true(STEP(CFA_EXPRESSION, DW_CFA_expression, RBX, 2, DW_OP_breg7, 24, DW_CFA_val_expression, RBP,
                     2, DW_OP_lit5, DW_OP_plus));
    assert_int_equal(value_of(PC), FIRST_WORD + 1);
    assert_int_equal(value_of(RSP), STACK + 16);
    assert_int_equal(value_of(RBX), FIRST_WORD + 3);
    assert_int_equal(value_of(RBP), STACK + 16 + 5);
    assert_int_equal(value_of(R12), FIRST_REGISTER + R12);
}

static void the_stack_pointer_may_have_a_rule_of_its_own(void **state) {
    assert_true(STEP(CFA_EXPRESSION, DW_CFA_expression, RSP, 2, DW_OP_breg7, 32));
    assert_int_equal(value_of(RSP), FIRST_WORD + 4);
    reset(state);
    assert_true(STEP(CFA_EXPRESSION, DW_CFA_val_expression, RSP, 2, DW_OP_breg7, 32));
    assert_int_equal(value_of(RSP), STACK + 32);
    reset(state);
    assert_true(STEP(CFA_EXPRESSION, DW_CFA_register, RSP, RCX));
    assert_int_equal(value_of(RSP), FIRST_REGISTER + RCX);
}

static void rules_that_libunwind_mishandles_are_right(void **state) {
    (void)state;
    assert_true(STEP(CFA_EXPRESSION, DW_CFA_offset + XMM6, 4, DW_CFA_offset + RBX, 2, DW_CFA_register, R12,
                     RBX, DW_CFA_val_offset, RBP, 1, DW_CFA_val_offset_sf, RAX, 0x7e));
    assert_int_equal(value_of(RBX), FIRST_WORD);
    assert_int_equal(value_of(R12), FIRST_REGISTER + RBX);
    assert_int_equal(value_of(RBP), STACK + 16 - 8);
    assert_int_equal(value_of(RAX), STACK + 16 + 16);
}

static void unknown_registers_stay_unknown_and_stop_nothing(void **state) {
    (void)state;
    machine_set(&machine, RBX, STACK + 4096, true);
    assert_true(STEP(CFA_EXPRESSION, DW_CFA_offset + RBP, 20, DW_CFA_undefined, R12));
    assert_false(machine.missed);
    uint64_t value;
    assert_false(machine_get(&machine, RBX, &value));
    assert_int_equal(machine.missed_address, STACK + 4096);
    assert_false(machine_get(&machine, RBP, &value));
    assert_false(machine_get(&machine, R12, &value));
}

static void a_needed_word_that_was_not_copied_is_a_miss(void **state) {
    assert_false(STEP(DW_CFA_def_cfa_expression, 4, DW_OP_breg7, 0x80, 1, DW_OP_deref));
    assert_true(machine.missed && machine.missed_address == STACK + 128);
    reset(state);
    assert_false(STEP(DW_CFA_def_cfa_expression, 3, DW_OP_breg7, 0x80, 1));
    assert_true(machine.missed && machine.missed_address == STACK + 120);
    reset(state);
    machine_set(&machine, RBX, STACK + 4096, true);
    assert_false(STEP(DW_CFA_def_cfa_expression, 2, DW_OP_breg3, 0));
    assert_true(machine.missed && machine.missed_address == STACK + 4096);
}

static void our_own_memory_is_out_of_reach(void **state) {
    (void)state;
    static const uint64_t good_cfa = STACK + 16;
    machine.registers[RBX] = (uintptr_t)&good_cfa;
    assert_false(STEP(DW_CFA_def_cfa_expression, 3, DW_OP_breg3, 0, DW_OP_deref));
}

// Each would hang or crash libunwind, or make it read rax for another register.
static void unsafe_instructions_fail_the_step(void **state) {
    (void)state;
    assert_false(STEP(DW_CFA_def_cfa_expression, 3, DW_OP_skip, 0xfd, 0xff));
    assert_false(STEP(DW_CFA_def_cfa_expression, 4, DW_OP_lit1, DW_OP_bra, 0xfc, 0xff));
    machine.registers[RBX] = (uint64_t)INT64_MIN;
    assert_false(STEP(DW_CFA_def_cfa_expression, 5, DW_OP_breg3, 0, DW_OP_const1s, 0xff, DW_OP_div));
    machine.registers[RAX] = STACK;
    assert_false(STEP(DW_CFA_def_cfa_expression, 2, DW_OP_breg23, 16));
    assert_false(machine.missed);
}

static void damage_after_a_row_does_not_spoil_it(void **state) {
    (void)state;
    assert_true(STEP(CFA_EXPRESSION, DW_CFA_advance_loc + 1, DW_CFA_register, RBX, 0xff, 0xff, 0xff, 0x7f));
    assert_int_equal(value_of(PC), FIRST_WORD + 1);
}

static void a_very_long_expression_fails_the_step(void **state) {
    (void)state;
    enum { LENGTH = 15 << 7 };
    uint8_t instructions[3 + LENGTH] = {DW_CFA_def_cfa_expression, 0x80, LENGTH >> 7, DW_OP_breg7, 16};
    memset(instructions + 5, DW_OP_nop, LENGTH - 2);
    assert_false(step(instructions, sizeof instructions));
}

static void an_absurd_register_costs_no_memory(void **state) {
    (void)state;
    static struct forged_file file;
    static const uint8_t instructions[] = {DW_CFA_undefined, 0xff, 0xff, 0xff, 0x0f};
    forged_file_fill(&file, is_debug_frame, instructions, sizeof instructions);
    struct image *image = forged_file_open(&file);
    struct rule_cache rules = {0};
    struct rusage before, after;
    getrusage(RUSAGE_SELF, &before);
    assert_int_equal(rule_cache_find(&rules, image, FORGED_START, true)->kind, RULE_NONE);
    getrusage(RUSAGE_SELF, &after);
    assert_true(after.ru_maxrss - before.ru_maxrss < 100000); // In KiB. libdw would take 500 MB.
    rule_cache_free(&rules);
    image_free(image);
}

static void *wait_for_ever(void *unused) {
    for (;;) pause();
    return unused;
}

static void libunwind_takes_over_nothing_in_this_process(void **state) {
    (void)state;
    const char *const names[] = {"backtrace", "_Unwind_Backtrace", "_Unwind_ForcedUnwind", "_Unwind_GetCFA"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Dl_info owner;
        assert_true(dladdr(dlsym(RTLD_DEFAULT, names[i]), &owner));
        assert_null(strstr(owner.dli_fname, "libunwind"));
    }
    pthread_t thread;
    void *result;
    assert_int_equal(pthread_create(&thread, NULL, wait_for_ever, NULL), 0);
    assert_int_equal(pthread_cancel(thread), 0);
    assert_int_equal(pthread_join(thread, &result), 0);
    assert_ptr_equal(result, PTHREAD_CANCELED);
}

#define TEST(name) cmocka_unit_test_setup(name, reset)

int main(void) {
    const struct CMUnitTest rules[] = {
        TEST(expressions_give_values_and_addresses),
        TEST(the_stack_pointer_may_have_a_rule_of_its_own),
        TEST(rules_that_libunwind_mishandles_are_right),
        TEST(unknown_registers_stay_unknown_and_stop_nothing),
        TEST(a_needed_word_that_was_not_copied_is_a_miss),
        TEST(our_own_memory_is_out_of_reach),
        TEST(unsafe_instructions_fail_the_step),
        TEST(damage_after_a_row_does_not_spoil_it),
        TEST(a_very_long_expression_fails_the_step),
        TEST(an_absurd_register_costs_no_memory),
    };
    const struct CMUnitTest linking[] = {TEST(libunwind_takes_over_nothing_in_this_process)};
    int failures = cmocka_run_group_tests_name(".eh_frame", rules, NULL, NULL);
    is_debug_frame = true;
    failures += cmocka_run_group_tests_name(".debug_frame", rules, NULL, NULL);
    return failures + cmocka_run_group_tests(linking, NULL, NULL);
}
