// The frames that lie between a tick and the code whose time it measured.
#include "arch/relay_stub.h"

#include <stdbool.h>

enum { KERNEL_CONTEXT_SIZE = 304, MAX_NESTED_SIGNALS = 64 };

extern __attribute__((visibility("hidden"))) const char relay_stub_mask_is_set[], context_mask_is_set[];

static bool starts_handler(uintptr_t pc) {
    for (size_t index = 0; index < THUNK_COUNT; index++)
        if (thunk_records[index].stub == relay_stub &&
            (pc == (uintptr_t)thunk_code[index] || pc == (uintptr_t)thunk_records[index].target))
            return true;
    return false;
}

// NULL unless the thread was just entering a handler.
static const ucontext_t *outer_context(const greg_t *registers) {
    uintptr_t pc = (uintptr_t)registers[REG_RIP];
    greg_t above_return = registers[REG_RSP] + (greg_t)sizeof(uintptr_t);
    if (pc == (uintptr_t)relay_stub_mask_is_set) return (const ucontext_t *)registers[REG_R8];
    bool has_kernels_arguments =
        registers[REG_RDX] == above_return && registers[REG_RSI] == above_return + KERNEL_CONTEXT_SIZE;
    return pc == (uintptr_t)context_mask_is_set || (has_kernels_arguments && starts_handler(pc))
               ? (const ucontext_t *)above_return
               : NULL;
}

const ucontext_t *relay_stub_find_interrupted(const ucontext_t *context) {
    for (int depth = 0; depth < MAX_NESTED_SIGNALS; depth++) {
        const ucontext_t *outer = outer_context(context->uc_mcontext.gregs);
        if (!outer) break;
        context = outer;
    }
    return context;
}
