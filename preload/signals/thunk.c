#include "signals/thunk.h"

#include <stdatomic.h>

static _Atomic size_t used;

// A stub always has the same `before` and `after`. Threads that race may each get a thunk of their own.
void *thunk_for(struct thunk record) {
    size_t index = 0;
    for (size_t count = used; index < count && index < THUNK_COUNT; index++) {
        const struct thunk *each = &thunk_records[index];
        if (__atomic_load_n(&each->stub, __ATOMIC_ACQUIRE) == record.stub && each->target == record.target &&
            each->flags == record.flags && each->data == record.data)
            return thunk_code[index];
    }
    if ((index = used++) >= THUNK_COUNT) return NULL;
    struct thunk *made = &thunk_records[index];
    made->before = record.before;
    made->after = record.after;
    made->target = record.target;
    made->flags = record.flags;
    made->data = record.data;
    __atomic_store_n(&made->stub, record.stub, __ATOMIC_RELEASE);
    return thunk_code[index];
}

const struct thunk *thunk_record(const void *code) {
    uintptr_t offset = (uintptr_t)code - (uintptr_t)thunk_code;
    return offset < sizeof thunk_code ? &thunk_records[offset / THUNK_CODE_SIZE] : NULL;
}
