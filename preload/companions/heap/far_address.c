#include "companions/heap/far_address.h"

#include "common/bare/range.h"

#include <stdatomic.h>

void *far_address_take(size_t size) {
    static _Atomic uintptr_t taken;
    return (void *)(page_start((uintptr_t)&taken / 2) + atomic_fetch_add(&taken, page_end(size)));
}
