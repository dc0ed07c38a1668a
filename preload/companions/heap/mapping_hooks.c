#include "companions/heap/mapping_hooks.h"

#include "arch/jump_hook.h"
#include "companions/heap/allocators.h"
#include "companions/heap/memory_calls.h"

#include <sys/syscall.h>

#define HIDDEN __attribute__((visibility("hidden")))

// Each takes its arguments in integer registers, so one type passes on whatever it was given.
typedef long any_function(long, ...);

static any_function *next_syscall;

// The call goes on to `next`, which may be syscall().
static inline __attribute__((always_inline)) long pass_on(any_function *next, struct memory_call call) {
    const long *given = call.arguments;
    call.site = LEDGER_SITE;
    memory_call_begin(&call);
    long result = next == next_syscall
                      ? next(call.number, given[0], given[1], given[2], given[3], given[4], given[5])
                      : next(given[0], given[1], given[2], given[3], given[4], given[5]);
    // Some return an int, which leaves the upper half undefined. No page's address looks like that -1.
    if ((int)result != -1) memory_call_end(&call, (uintptr_t)result);
    return result;
}

// A hook's symbol names, up to any dot, the function that it stands in for: see wire/own_code.h.
#define DEFINE_HOOK(id, symbol, call_name)                                                                   \
    static any_function *next_##id;                                                                          \
    static long hook_##id(long a, long b, long c, long d, long e, long f) __asm__(symbol);                   \
    static long hook_##id(long a, long b, long c, long d, long e, long f) {                                  \
        struct memory_call call = {.number = SYS_##call_name, .arguments = {a, b, c, d, e, f}};              \
        return pass_on(next_##id, call);                                                                     \
    }

#define LIBC_CALLS(X) X(mmap) X(munmap) X(mremap) X(mprotect) X(pkey_mprotect)
#define TCMALLOC_CALLS(X) X(mmap, mmap) X(mmap64, mmap) X(munmap, munmap) X(mremap, mremap)

#define DEFINE_FOR_LIBC(name) DEFINE_HOOK(name, #name ".heap", name)
#define DEFINE_FOR_TCMALLOC(name, call_name) DEFINE_HOOK(tcmalloc_##name, #name ".tcmalloc", call_name)
LIBC_CALLS(DEFINE_FOR_LIBC)
TCMALLOC_CALLS(DEFINE_FOR_TCMALLOC)

static long on_syscall(long number, long a, long b, long c, long d, long e, long f) __asm__("syscall.heap");
static long on_syscall(long number, long a, long b, long c, long d, long e, long f) {
    struct memory_call call = {.number = number, .arguments = {a, b, c, d, e, f}};
    return pass_on(next_syscall, call);
}

#define CASE(name) case SYS_##name:

// Other calls may not return to a frame of ours: see arch/jump_hook.h.
void *choose_syscall(long number) {
    switch (number) {
        LIBC_CALLS(CASE) return (void *)on_syscall;
    default: return (void *)next_syscall;
    }
}
JUMP_HOOK(syscall);
void jump_syscall(void) HIDDEN;

#define ADD_TO_LIBC(name) next_##name = (any_function *)host->add_hook(#name, (void *)hook_##name);
#define ADD_TO_TCMALLOC(name, call_name)                                                                     \
    next_tcmalloc_##name = (any_function *)allocators_hook_tcmalloc(#name, (void *)hook_tcmalloc_##name);

void mapping_hooks_start(const struct host *host) {
    memory_calls_start(host);
    next_syscall = (any_function *)host->add_hook("syscall", (void *)jump_syscall);
    LIBC_CALLS(ADD_TO_LIBC)
    TCMALLOC_CALLS(ADD_TO_TCMALLOC)
}
