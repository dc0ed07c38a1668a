#include "handler/thunk.h"

#include <stdatomic.h>
#include <stddef.h>

_Static_assert(sizeof(struct thunk) == THUNK_RECORD_SIZE && offsetof(struct thunk, target) == THUNK_TARGET,
               "assembly code reads it");

extern __attribute__((visibility("hidden"))) char thunk_code[THUNK_COUNT][THUNK_CODE_SIZE];
struct thunk thunk_records[THUNK_COUNT];
static _Atomic size_t used;

// Threads that race may each get one of their own.
void *thunk_for(struct thunk record) {
    size_t index = 0;
    for (size_t count = used; index < count && index < THUNK_COUNT; index++) {
        const struct thunk *each = &thunk_records[index];
        if (__atomic_load_n(&each->entry, __ATOMIC_ACQUIRE) == record.entry &&
            each->target == record.target && each->flags == record.flags && each->data == record.data)
            return thunk_code[index];
    }
    if ((index = used++) >= THUNK_COUNT) return NULL;
    struct thunk *made = &thunk_records[index];
    made->target = record.target;
    made->flags = record.flags;
    made->data = record.data;
    __atomic_store_n(&made->entry, record.entry, __ATOMIC_RELEASE);
    return thunk_code[index];
}

const struct thunk *thunk_record(const void *code) {
    uintptr_t offset = (uintptr_t)code - (uintptr_t)thunk_code;
    return offset < sizeof thunk_code ? &thunk_records[offset / THUNK_CODE_SIZE] : NULL;
}
