// Unwinds snapshots that this process takes of itself.
#include "code/unwind/unwind.h"
#include "process_code.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#define SEPARATE __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("" : : : "memory")

enum {
    RBP = ARCH_REGISTER_FP,
    RSP = ARCH_REGISTER_SP,
    PC = ARCH_REGISTER_PC,
    MAX_FRAMES = 65536,
    SIDE_STACK_BYTES = 1 << 17
};

static struct process_code code;
static struct unwinder *unwinder;
static uint64_t registers[ARCH_REGISTER_COUNT];
static uint8_t copies[2][4 << 20];
static struct stack_window windows[2];
static _Alignas(16) char side_stack[SIDE_STACK_BYTES];

// Through /proc, which stops at the end of the stack and does not mind a sanitizer's poison.
static void copy_stack(size_t index, uint64_t address) {
    int memory = open("/proc/self/mem", O_RDONLY);
    ssize_t size = pread(memory, copies[index], sizeof *copies, (off_t)address);
    close(memory);
    windows[index] = (struct stack_window){address, size > 0 ? (uint64_t)size : 0, copies[index]};
}

SEPARATE static void capture(void) {
    __asm__ volatile("mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0);"
                     "lea 0(%%rip), %%rax; mov %%rax, 128(%0)"
                     :
                     : "D"(registers)
                     : "rax", "memory");
    copy_stack(0, registers[RSP]);
    NO_TAIL_CALL();
}

static const struct unwound_stack *walk(size_t window_count) {
    return unwinder_walk(unwinder, code.space,
                         &(struct snapshot){1, registers, windows, window_count, false});
}

static size_t count_frames(const struct unwound_stack *stack, const char *function) {
    size_t count = 0;
    for (size_t i = 0; i < stack->frames.count; i++)
        count += strcmp(process_code_name(&code, stack->frames.items[i].address), function) == 0;
    return count;
}

static void assert_complete_through(const struct unwound_stack *stack, const char *function) {
    assert_int_equal(stack->end, UNWIND_COMPLETE);
    assert_int_equal(count_frames(stack, "capture"), 1);
    assert_int_equal(count_frames(stack, function), 1);
}

SEPARATE static void recurse(int depth) {
    if (depth > 1)
        recurse(depth - 1);
    else
        capture();
    NO_TAIL_CALL();
}

static void deep_stacks_are_whole_up_to_the_limit(void **state) {
    (void)state;
    recurse(6000);
    assert_complete_through(walk(1), "_start");
    assert_int_equal(count_frames(walk(1), "recurse"), 6000);
    assert_false(walk(1)->met_unknown_code);
    recurse(MAX_FRAMES);
    assert_int_equal(walk(1)->end, UNWIND_TOO_DEEP);
    assert_int_equal(walk(1)->frames.count, MAX_FRAMES);
}

SEPARATE static void hold_huge_frame(void) {
    char huge[1 << 20];
    __asm__ volatile("" : : "r"(huge) : "memory");
    capture();
    NO_TAIL_CALL();
}

static void a_cut_stack_names_the_window_that_completes_it(void **state) {
    (void)state;
    hold_huge_frame();
    struct stack_window whole = windows[0];
    windows[0].size = 4096;
    assert_int_equal(walk(1)->end, UNWIND_STACK_CUT);
    uint64_t skip = walk(1)->missing_address - whole.address;
    assert_in_range(skip, 1 << 20, (1 << 20) + 4096);
    skip -= 64; // Registers are saved just below the return address.
    windows[1] = (struct stack_window){whole.address + skip, whole.size - skip, whole.bytes + skip};
    assert_complete_through(walk(2), "main");
}

static void *run_thread(void *argument) {
    capture();
    return argument;
}

static void a_thread_is_complete_at_clone(void **state) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, run_thread, state), 0);
    pthread_join(thread, NULL);
    assert_complete_through(walk(1), "run_thread");
}

static void a_coroutine_is_complete_at_its_trampoline(void **state) {
    (void)state;
    static ucontext_t outside, inside;
    getcontext(&inside);
    inside.uc_stack = (stack_t){.ss_sp = side_stack, .ss_size = sizeof side_stack};
    inside.uc_link = &outside;
    makecontext(&inside, capture, 0);
    swapcontext(&outside, &inside);
    assert_int_equal(walk(1)->end, UNWIND_COMPLETE);
    assert_int_equal(walk(1)->frames.count, 2);
}

static void handle(int number, siginfo_t *information, void *context) {
    (void)number, (void)information;
    capture();
    copy_stack(1, (uint64_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RSP]);
}

static void a_signal_stack_leads_to_the_thread_stack(void **state) {
    (void)state;
    stack_t former;
    sigaltstack(&(stack_t){.ss_sp = side_stack, .ss_size = sizeof side_stack}, &former);
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO | SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    sigaltstack(&former, NULL);
    assert_int_equal(walk(1)->end, UNWIND_STACK_CUT);
    assert_complete_through(walk(2), "main");
}

typedef void relay_function(void (*callback)(void));

SEPARATE static void capture_through(relay_function *relay) {
    relay(capture);
    NO_TAIL_CALL();
}

static void capture_through_library(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    assert_non_null(library);
    process_code_refresh(&code);
    capture_through((relay_function *)dlsym(library, "relay"));
}

static void code_without_eh_frame_is_passed_by_other_means(void **state) {
    (void)state;
    capture_through_library(FIXTURE("relay-frame-pointer.so"));
    assert_complete_through(walk(1), "capture_through");
    capture_through_library(FIXTURE("relay-debug-frame.so"));
    assert_complete_through(walk(1), "capture_through");
}

static void code_without_any_means_stops_the_walk(void **state) {
    (void)state;
    capture_through_library(FIXTURE("relay-nothing.so"));
    const struct unwound_frame relay = walk(1)->frames.items[1];
    registers[PC] = relay.address;
    registers[RSP] = relay.stack_pointer;
    registers[RBP] = 0;
    memset(copies[0], 0, 4096);
    assert_int_equal(walk(1)->end, UNWIND_NO_RULE);
    assert_int_equal(count_frames(walk(1), "relay"), 1);
}

static void generated_code_is_passed_by_its_frame_pointer(void **state) {
    (void)state;
    // push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
    static const uint8_t relay[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
    uint8_t *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(page != MAP_FAILED);
    capture_through((relay_function *)memcpy(page + 16, relay, sizeof relay));
    assert_complete_through(walk(1), "capture_through");
    assert_true(walk(1)->met_unknown_code);
    process_code_refresh(&code);
    assert_complete_through(walk(1), "capture_through");
    assert_false(walk(1)->met_unknown_code);
    registers[PC] = registers[RBP] = registers[RSP] = 1;
    assert_int_equal(walk(1)->end, UNWIND_UNKNOWN_CODE);
}

// Words that look like code and stack addresses lead much further than pure noise does.
static uint64_t plausible_word(unsigned short *seed, const struct stack_window *window) {
    const struct mapping *libc = address_space_find(code.space, (uintptr_t)getcontext, UINT64_MAX);
    switch (random_below(seed, 8)) {
    case 0: return random_below(seed, UINT64_MAX);
    case 1: return random_below(seed, 32) - 16;
    case 2:
    case 3: return window->address + random_below(seed, window->size + 16) / 8 * 8;
    default: return libc->start + random_below(seed, libc->end - libc->start);
    }
}

static void garbage_ends_without_a_fault(void **state) {
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    size_t longest = 0;
    for (int round = 0; round < 5000; round++) {
        size_t size = 1 + random_below(seed, 1024);
        uint64_t *words = memory_zeroed(size, 1); // Exactly, so that a sanitizer sees any overrun.
        windows[0] = (struct stack_window){round % 8 ? 0x7000 : -size, size, (uint8_t *)words};
        for (size_t i = 0; i < size / 8; i++) words[i] = plausible_word(seed, windows);
        for (size_t i = 0; i < ARCH_REGISTER_COUNT; i++) registers[i] = plausible_word(seed, windows);
        if (round % 4) registers[RSP] = windows[0].address;
        size_t count = walk(1)->frames.count;
        assert_in_range(count, 1, MAX_FRAMES - 1);
        if (count > longest) longest = count;
        free(words);
    }
    assert_true(longest > 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(deep_stacks_are_whole_up_to_the_limit),
        cmocka_unit_test(a_cut_stack_names_the_window_that_completes_it),
        cmocka_unit_test(a_thread_is_complete_at_clone),
        cmocka_unit_test(a_coroutine_is_complete_at_its_trampoline),
        cmocka_unit_test(a_signal_stack_leads_to_the_thread_stack),
        cmocka_unit_test(code_without_eh_frame_is_passed_by_other_means),
        cmocka_unit_test(code_without_any_means_stops_the_walk),
        cmocka_unit_test(generated_code_is_passed_by_its_frame_pointer),
        cmocka_unit_test(garbage_ends_without_a_fault),
    };
    code = process_code_open(getpid());
    unwinder = unwinder_create();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unwinder_free(unwinder);
    process_code_close(&code);
    return failures;
}
