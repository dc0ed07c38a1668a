// The usual way through malloc's hook and free's is a few instructions, and each one shows in the benchmark.
// No hook has a state to undo, so exceptions and longjmp pass through.
#include "companions/heap/block_hooks.h"

#include "common/bare/bytes.h"
#include "companions/heap/allocator_kind.h"
#include "companions/heap/bulk_frees.h"
#include "companions/heap/entries.h"
#include "companions/heap/ledger.h"

// Every entry takes its arguments in integer registers, so one type passes on whatever it was given.
#define ANY_PARAMETERS size_t a, size_t b, size_t c, size_t d, size_t e, size_t f
#define ANY_ARGUMENTS a, b, c, d, e, f
typedef void *any_function(ANY_PARAMETERS);

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
#define IS_RARE(condition) __builtin_expect(!!(condition), 0)

// An overflow must not look like a size of zero, with which realloc frees.
INLINE size_t product(size_t count, size_t size) {
    size_t bytes;
    return __builtin_mul_overflow(count, size, &bytes) ? SIZE_MAX : bytes;
}

INLINE size_t at_offset(size_t size) {
    bulk_frees_note_offset();
    return size;
}

INLINE void *count(void *block, size_t size, enum allocator_kind kind) {
    return IS_RARE(!block) ? block : ledger_allocated(block, size, LEDGER_SITE, kind);
}

INLINE void settle(const void *old, struct ledger_block taken, bool is_gone) {
    if (is_gone)
        ledger_freed(taken);
    else
        ledger_put_back(old, taken);
}

#define ALLOCATE(next, size) return count(next(ANY_ARGUMENTS), size, kind);

// Some releases of jemalloc build new on whatever malloc or aligned_alloc the program has. Behind a wrapper,
// or another allocator, that call comes to a hook again.
static bool may_new_be_nested;

OUT_OF_LINE void *new_once(size_t a, size_t b, size_t c, any_function *next, struct ledger_site site,
                           enum allocator_kind kind) {
    uint64_t calls = ledger_thread_calls();
    void *block = next(a, b, c, 0, 0, 0);
    if (block && ledger_thread_calls() == calls) ledger_allocated(block, a, site, kind);
    return block;
}

#define NEW(next, ...)                                                                                       \
    if (IS_RARE(may_new_be_nested)) return new_once(a, b, c, next, LEDGER_SITE, kind);                       \
    ALLOCATE(next, a)

#define ALLOCATE_INTO(next, size)                                                                            \
    void *result = next(ANY_ARGUMENTS);                                                                      \
    if ((int)(intptr_t)result == 0) count(*(void **)a, size, kind);                                          \
    return result;

#define COPY(next, is_new)                                                                                   \
    char *text = next(ANY_ARGUMENTS);                                                                        \
    return text && (is_new) ? count(text, text_length(text) + 1, kind) : text;

OUT_OF_LINE void *free_kept(size_t a, size_t b, size_t c, any_function **next) {
    ledger_freeing((void *)a);
    return (*next)(a, b, c, 0, 0, 0);
}

#define FREE(next, ...)                                                                                      \
    return IS_RARE(ledger_may_be_kept((void *)a)) ? free_kept(a, b, c, &(next)) : next(ANY_ARGUMENTS);

struct move {
    size_t a, b, c, d, e, f;
    any_function *next;
    const void *old;
    size_t size;
    bool is_gone_on_failure;
    enum allocator_kind kind;
};

OUT_OF_LINE void *move_kept(const struct move *move, struct ledger_site site) {
    struct ledger_block taken = ledger_take(move->old);
    void *block = move->next(move->a, move->b, move->c, move->d, move->e, move->f);
    settle(move->old, taken, block || move->is_gone_on_failure);
    return block ? ledger_allocated(block, move->size, site, move->kind) : NULL;
}

#define MOVE_WITH(next, old, size, is_gone_on_failure)                                                       \
    if (IS_RARE(ledger_may_be_kept((void *)(old))))                                                          \
        return move_kept(&(struct move){ANY_ARGUMENTS, next, (void *)(old), size, is_gone_on_failure, kind}, \
                         LEDGER_SITE);                                                                       \
    ALLOCATE(next, size)
#define MOVE(next, old, size) MOVE_WITH(next, old, size, (size) == 0)
#define MOVE_OR_FREE(next, old, size) MOVE_WITH(next, old, size, true)

// An exception would pass by the call that puts the block back, and its later free would be lost.
#define MOVE_OR_THROW(next, old, size)                                                                       \
    if (ledger_may_be_kept((void *)(old))) ledger_freeing((void *)(old));                                    \
    ALLOCATE(next, size)

#define MOVE_INTO(next, size)                                                                                \
    void *old = a ? *(void **)a : NULL;                                                                      \
    struct ledger_block taken = ledger_take(old);                                                            \
    void *result = next(ANY_ARGUMENTS);                                                                      \
    bool is_moved = a && (int)(intptr_t)result == 0;                                                         \
    settle(old, taken, is_moved);                                                                            \
    if (is_moved) count(*(void **)a, size, kind);                                                            \
    return result;

#define RESIZE(next, size)                                                                                   \
    void *result = next(ANY_ARGUMENTS);                                                                      \
    if ((size_t)result < (size)) return result;                                                              \
    if (ledger_may_be_kept((void *)a)) ledger_freeing((void *)a);                                            \
    count((void *)a, size, kind);                                                                            \
    return result;

#define FREE_MANY(next, announcement)                                                                        \
    announcement;                                                                                            \
    return next(ANY_ARGUMENTS);

#define KIND_OF_glibc ALLOCATOR_GLIBC
#define KIND_OF_jemalloc ALLOCATOR_JEMALLOC
#define KIND_OF_tcmalloc ALLOCATOR_TCMALLOC
#define KIND_OF_mimalloc ALLOCATOR_MIMALLOC

#define DEFINE_HOOK(in, name, shape, ...)                                                                    \
    static any_function *next_##in##_##name;                                                                 \
    static __attribute__((aligned(64))) void *hook_##in##_##name(ANY_PARAMETERS) {                           \
        __attribute__((unused)) const enum allocator_kind kind = KIND_OF_##in;                               \
        shape(next_##in##_##name, ##__VA_ARGS__)                                                             \
    }

ENTRIES_OF_GLIBC(DEFINE_HOOK)
ENTRIES_OF_JEMALLOC(DEFINE_HOOK)
ENTRIES_OF_TCMALLOC(DEFINE_HOOK)
ENTRIES_OF_MIMALLOC(DEFINE_HOOK)

// One entry of an allocator often calls another, and only the outer one may count. A free does no harm twice,
// and an allocator may well free what the program or libc has allocated.
OUT_OF_LINE any_function *add(const struct block_hooks_target *target, const char *name, any_function *hook,
                              const char *shape) {
    bool spares_own_calls = !target->is_libc && !text_after(shape, "FREE");
    return (any_function *)target->host->add_allocator_hook(target->module, name, (void *)hook,
                                                            spares_own_calls);
}

// Calls rather than a table of pointers, which the loader would have to relocate at each start.
#define ADD_HOOK(in, name, shape, ...) next_##in##_##name = add(target, #name, hook_##in##_##name, #shape);

void block_hooks_add_glibc(const struct block_hooks_target *target) { ENTRIES_OF_GLIBC(ADD_HOOK) }

void block_hooks_add_jemalloc(const struct block_hooks_target *target) {
    may_new_be_nested = !target->is_first;
    bulk_frees_start_jemalloc(target->host, target->module);
    ENTRIES_OF_JEMALLOC(ADD_HOOK)
}

void block_hooks_add_tcmalloc(const struct block_hooks_target *target) { ENTRIES_OF_TCMALLOC(ADD_HOOK) }

void block_hooks_add_mimalloc(const struct block_hooks_target *target) {
    bulk_frees_start_mimalloc(target->host, target->module);
    ENTRIES_OF_MIMALLOC(ADD_HOOK)
}
