// From registers to the address that was waited for, on shapes of code that compilers write.
#include "arch/access.h"
#include "base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP };
enum { ARRAY = 0x5000000, OTHER = 0x7000000, FRAME = 0x9000000, BIAS = 0x10000000 };

struct shape {
    const uint8_t *start, *pc, *end, *callee;
};

// The sample is at the label 2. A callee may follow the label 3.
#define SHAPE(code)                                                                                          \
    ({                                                                                                       \
        struct shape shape_;                                                                                 \
        __asm__(".pushsection .rodata\n0: " code "\n4: .popsection\n"                                        \
                "lea 0b(%%rip), %0; lea 2b(%%rip), %1; lea 4b(%%rip), %2; lea 3b(%%rip), %3"                 \
                : "=r"(shape_.start), "=r"(shape_.pc), "=r"(shape_.end), "=r"(shape_.callee));               \
        shape_;                                                                                              \
    })
#define FUNCTION(code) SHAPE(code "; ret; 3:")

struct scene {
    uint64_t registers[17];
    struct {
        uint64_t address, word;
    } memory[3];
    bool is_fault, coin;
};

struct result {
    enum access_verdict verdict;
    struct access_way way;
    struct access_guess guess; // Zeroed for none.
};

static bool read_word(void *context, uint64_t address, size_t size, uint64_t *word) {
    (void)size;
    const struct scene *scene = context;
    for (size_t index = 0; address && index < COUNT_OF(scene->memory); index++)
        if (scene->memory[index].address == address) return *word = scene->memory[index].word, true;
    return false;
}

static const struct function_flow *the_callee(void *flow, uint64_t address) {
    (void)address;
    return flow;
}

static struct function_flow *flow_of(struct shape shape, const uint8_t *start, const uint8_t *end) {
    return start < end ? function_flow_create(start, (size_t)(end - start), (uint64_t)(start - shape.start))
                       : NULL;
}

static struct result find(struct shape shape, struct scene scene) {
    struct function_flow *flow = flow_of(shape, shape.start, shape.callee),
                         *callee = flow_of(shape, shape.callee, shape.end);
    struct access_plan *plan = access_plan_create(flow, (struct callee_finder){the_callee, callee},
                                                  (uint64_t)(shape.pc - shape.start), scene.is_fault);
    function_flow_free(flow);
    function_flow_free(callee);
    struct result result = {.verdict = access_plan_verdict(plan)};
    struct access_guess guesses[ACCESS_MAX_GUESSES];
    if (result.verdict == ACCESS_MEMORY) {
        result.way = access_plan_way(plan, 0);
        if (access_plan_guess(plan, 0,
                              &(struct access_state){scene.registers, BIAS, scene.coin, read_word, &scene},
                              guesses))
            result.guess = *guesses;
    }
    free(plan);
    return result;
}

#define FIND(shape, ...) find(shape, (struct scene){__VA_ARGS__})
#define VERDICT(code) FIND(FUNCTION(code), .coin = false).verdict

#define assert_found(found, wanted, exact)                                                                   \
    do {                                                                                                     \
        struct result result_ = (found);                                                                     \
        assert_int_equal(result_.guess.address, wanted);                                                     \
        assert_int_equal(result_.guess.is_exact &&result_.way.is_sure, exact);                               \
    } while (0)

static void the_instruction_before_gives_the_address(void **state) {
    (void)state;
    struct result result = FIND(FUNCTION("add 8(%%rsi,%%rax,8), %%rdx; 2: mov (%%rdi), %%rcx"),
                                .registers = {[RSI] = ARRAY, [RAX] = 5, [RDI] = OTHER});
    assert_found(result, ARRAY + 48, true);
    assert_int_equal(result.guess.pointer, ARRAY);
    assert_found(FIND(FUNCTION("incq 0x100(%%rip); 2:"), .registers = {0}), BIAS + 0x107, true);
    result = FIND(FUNCTION("mov %%fs:-64(,%%rax,8), %%rdx; 2:"), .registers = {[RAX] = 2});
    assert_found(result, (uint64_t)-48, true);
    assert_true(result.way.is_thread_relative);
}

static void a_fault_is_at_its_own_instruction(void **state) {
    (void)state;
    assert_found(FIND(FUNCTION("mov (%%rsi), %%rdx; 2: mov (%%rax), %%rax"),
                      .registers = {[RSI] = OTHER, [RAX] = ARRAY}, .is_fault = true),
                 ARRAY, true);
    assert_found(FIND(FUNCTION("nop; 2: rep movsb"), .registers = {[RSI] = ARRAY, [RDI] = OTHER + 16},
                      .is_fault = true),
                 ARRAY, false);
}

static void arithmetic_waits_for_nothing(void **state) {
    (void)state;
    assert_int_equal(VERDICT("lea (%%rsi,%%rax), %%rdx; 2:"), ACCESS_NONE);
    assert_int_equal(VERDICT("inc %%eax; nopw 8(%%rax,%%rax); 2:"), ACCESS_NONE);
    assert_int_equal(VERDICT("mov (%%rsi), %%rax; imul %%rax, %%rax; 2:"), ACCESS_NONE);
    assert_int_equal(VERDICT("mulsd 64(%%rip), %%xmm0; 2:"), ACCESS_NONE);
    assert_int_equal(VERDICT("1: divsd (%%rsi), %%xmm0; 2: add $8, %%rsi; dec %%ecx; jne 1b"), ACCESS_NONE);
    assert_true(FIND(FUNCTION("addsd (%%rsi), %%xmm0; 2:"), .registers = {0}).way.may_be_computing);
    assert_true(FIND(FUNCTION("1: xor (%%rsi,%%rcx), %%rax; 2: imul %%rdx, %%rax; dec %%rcx; jne 1b"),
                     .registers = {0})
                    .way.may_be_computing);
    assert_false(FIND(FUNCTION("1: xor (%%rsi,%%rax), %%rax; 2: imul %%rdx, %%rax; dec %%rcx; jne 1b"),
                      .registers = {0})
                     .way.may_be_computing);
}

static void the_way_to_a_target_is_unknown_unless_it_is_the_only_one(void **state) {
    (void)state;
    assert_int_equal(VERDICT("2: mov (%%rsi), %%rax"), ACCESS_UNKNOWN);
    assert_int_equal(VERDICT("call *(%%rsi); 2:"), ACCESS_UNKNOWN);
    assert_int_equal(VERDICT("jmp *(%%rsi); nop; nop; 2:"), ACCESS_UNKNOWN);
    assert_int_equal(VERDICT("test %%eax, %%eax; je 2f; mov (%%rsi), %%rax; 2:"), ACCESS_UNKNOWN);
    assert_int_equal(VERDICT("mov (%%rsi), %%rax; 2: dec %%rax; jne 2b"), ACCESS_UNKNOWN);
    assert_int_equal(VERDICT("movabs $0x0000068b48000000, %%rax; 2:"),
                     ACCESS_NONE); // Its end reads as a load.
}

static void a_fused_branch_stands_for_its_comparison(void **state) {
    (void)state;
    assert_found(FIND(FUNCTION("cmp (%%rsi), %%rax; je 1f; 2: nop; 1:"), .registers = {[RSI] = ARRAY}), ARRAY,
                 false);
    assert_found(FIND(FUNCTION("inc %%eax; 2: add $8, %%rsi; cmp (%%rsi), %%rax; jne 2b"),
                      .registers = {[RSI] = ARRAY}),
                 ARRAY, false);
    assert_found(FIND(FUNCTION("mov (%%rsi), %%rax; test %%rax, %%rax; je 1f; 2: nop; 1:"),
                      .registers = {[RSI] = ARRAY}),
                 ARRAY, false);
}

static void a_lost_index_leaves_the_array(void **state) {
    (void)state;
    assert_found(
        FIND(FUNCTION("mov -8(%%rsi,%%rax,8), %%rax; 2:"), .registers = {[RSI] = ARRAY, [RAX] = OTHER}),
        ARRAY, false);
    assert_found(FIND(FUNCTION("mov 0x5000000(,%%rax,8), %%rax; 2:"), .registers = {[RAX] = OTHER}), ARRAY,
                 false);
    assert_found(
        FIND(FUNCTION("nop; 2: vpgatherdd %%ymm0, (%%rsi,%%ymm1,4), %%ymm2"), .registers = {[RSI] = ARRAY}),
        ARRAY, false);
    assert_found(
        FIND(FUNCTION("mov %%rdx, %%rax; shr $4, %%rax; and $255, %%eax; mov (%%rsi,%%rax,8), %%rax; 2:"),
             .registers = {[RSI] = ARRAY, [RDX] = 0x7120}),
        ARRAY + 0x12 * 8, true);
}

static void a_lost_row_of_a_matrix_leaves_the_first(void **state) {
    (void)state;
    assert_found(FIND(FUNCTION("mov (%%rsi,%%rax,8), %%rax; mov (%%rax,%%rdx,8), %%rax; 2:"),
                      .registers = {[RSI] = OTHER}, .memory = {{OTHER, ARRAY}}),
                 ARRAY, false);
}

static void only_a_chase_makes_do_with_the_pointer_that_it_has_loaded(void **state) {
    (void)state;
    assert_found(FIND(FUNCTION("1: mov (%%rax), %%rax; 2: dec %%ecx; jne 1b"), .registers = {[RAX] = ARRAY}),
                 ARRAY, false);
    assert_found(
        FIND(FUNCTION("1: mov 4f(%%rip), %%rax; mov (%%rax), %%rax; 2: mov %%rax, 4f(%%rip); jmp 1b"),
             .registers = {[RAX] = ARRAY}),
        ARRAY, false);
    assert_found(FIND(FUNCTION("1: mov (%%rsi), %%rax; mov (%%rax), %%rax; 2: add $8, %%rsi; jmp 1b"),
                      .registers = {[RAX] = OTHER}),
                 0, false);
}

static void unoptimised_code_has_its_pointers_in_the_frame(void **state) {
    (void)state;
    assert_found(FIND(FUNCTION("mov -8(%%rbp), %%rax; add %%rdx, %%rax; mov (%%rax), %%rax; 2:"),
                      .registers = {[RBP] = FRAME, [RDX] = 40}, .memory = {{FRAME - 8, ARRAY}}),
                 ARRAY + 40, true);
    assert_found(FIND(FUNCTION("mov -8(%%rbp), %%rax; movq $0, -8(%%rbp); mov (%%rax), %%rax; 2:"),
                      .registers = {[RBP] = FRAME}, .memory = {{FRAME - 8, OTHER}}),
                 0, false);

    // As std::vector's operator[].
    struct shape indexing =
        SHAPE("lea -32(%%rbp), %%rdi; call 3f; mov (%%rax), %%rax; 2: ret;"
              "3: push %%rbp; mov %%rsp, %%rbp; mov %%rdi, -8(%%rbp); mov -8(%%rbp), %%rax;"
              "mov (%%rax), %%rax; lea (%%rax,%%rsi,8), %%rax; pop %%rbp; ret");
    assert_found(FIND(indexing, .registers = {[RBP] = FRAME, [RDI] = FRAME - 32, [RSI] = 3},
                      .memory = {{FRAME - 32, ARRAY}}),
                 ARRAY + 24, true);
}

static void a_streaming_loop_waits_for_its_next_access(void **state) {
    (void)state;
    struct result result = FIND(FUNCTION("1: add (%%rdi), %%rax; add $8, %%rdi; 2: cmp %%rdi, %%rsi; jne 1b"),
                                .registers = {[RDI] = ARRAY});
    assert_found(result, ARRAY, false);
    assert_true(result.way.is_ahead);
    assert_found(FIND(FUNCTION("1: mov -8(%%rbp), %%rax; add -16(%%rbp), %%rax; mov %%rdx, (%%rax);"
                               "addq $8, -16(%%rbp); 2: cmp %%rsi, -16(%%rbp); jne 1b"),
                      .registers = {[RBP] = FRAME}, .memory = {{FRAME - 8, ARRAY}, {FRAME - 16, 40}}),
                 ARRAY + 40, false);

    // A hash, and a loop whose branch may be what takes the time.
    assert_int_equal(
        VERDICT("1: movzbl (%%rdi), %%edx; xor %%rdx, %%rax; imul %%rcx, %%rax; 2: inc %%rdi; jmp 1b"),
        ACCESS_NONE);
    assert_int_equal(VERDICT("1: cmpb $0, (%%rdi); js 5f; inc %%rax; 2: inc %%rdx; 5: inc %%rdi; jmp 1b"),
                     ACCESS_NONE);
}

static void a_copy_is_shared_by_its_two_sides(void **state) {
    (void)state;
    struct shape copy = FUNCTION("mov %%rdx, %%rcx; 2: rep movsb");
    assert_found(FIND(copy, .registers = {[RSI] = ARRAY, [RDI] = OTHER}, .coin = true), ARRAY, false);
    assert_found(FIND(copy, .registers = {[RSI] = ARRAY, [RDI] = OTHER}), OTHER, false);
    assert_found(FIND(FUNCTION("rep stosb; 2:"), .registers = {[RDI] = OTHER}), OTHER - 1, true);
}

static void any_bytes_may_be_code(void **state) {
    (void)state;
    uint8_t code[48];
    uint64_t random = 1;
    size_t found = 0;
    for (int round = 0; round < 300; round++) {
        for (size_t index = 0; index < sizeof code; index++)
            code[index] = (uint8_t)((random = random * 6364136223846793005 + 1) >> 56);
        for (size_t at = 0; at < sizeof code; at++)
            found += FIND(((struct shape){code, code + at, code + sizeof code, code + sizeof code}),
                          .registers = {random, ~random}, .is_fault = round % 4 == 0)
                         .verdict == ACCESS_MEMORY;
    }
    assert_true(found > 100);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_instruction_before_gives_the_address),
        cmocka_unit_test(a_fault_is_at_its_own_instruction),
        cmocka_unit_test(arithmetic_waits_for_nothing),
        cmocka_unit_test(the_way_to_a_target_is_unknown_unless_it_is_the_only_one),
        cmocka_unit_test(a_fused_branch_stands_for_its_comparison),
        cmocka_unit_test(a_lost_index_leaves_the_array),
        cmocka_unit_test(a_lost_row_of_a_matrix_leaves_the_first),
        cmocka_unit_test(only_a_chase_makes_do_with_the_pointer_that_it_has_loaded),
        cmocka_unit_test(unoptimised_code_has_its_pointers_in_the_frame),
        cmocka_unit_test(a_streaming_loop_waits_for_its_next_access),
        cmocka_unit_test(a_copy_is_shared_by_its_two_sides),
        cmocka_unit_test(any_bytes_may_be_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
