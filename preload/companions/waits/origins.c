#include "companions/waits/origins.h"

#include "common/bare/slot.h"
#include "companions/waits/forward.h"

enum { ORIGIN_BITS = 13 };

static struct origin { _Atomic uintptr_t object, caller; } origins[1 << ORIGIN_BITS];

static struct origin *entry_of(uintptr_t object) { return &origins[slot_of_key(object, ORIGIN_BITS)]; }

uintptr_t origin_of(uintptr_t object) {
    struct origin *origin = entry_of(object);
    return origin->object == object ? origin->caller : 0;
}

static void note(long object, const void *caller) {
    struct origin *origin = entry_of((uintptr_t)object);
    if (!caller && origin->object != (uintptr_t)object) return;
    atomic_store_explicit(&origin->caller, (uintptr_t)caller, memory_order_relaxed);
    atomic_store_explicit(&origin->object, (uintptr_t)object, memory_order_release);
}

#define LIFE_HOOKS(type)                                                                                     \
    HOOK_AS(type##_init, ANY_PARAMETERS) {                                                                   \
        note(a, __builtin_return_address(0));                                                                \
        return NEXT(type##_init)(ANY_ARGUMENTS);                                                             \
    }                                                                                                        \
    HOOK_AS(type##_destroy, ANY_PARAMETERS) {                                                                \
        note(a, NULL);                                                                                       \
        return NEXT(type##_destroy)(ANY_ARGUMENTS);                                                          \
    }

LIFE_HOOKS(pthread_mutex)
LIFE_HOOKS(mtx)
LIFE_HOOKS(pthread_rwlock)
LIFE_HOOKS(pthread_spin)
