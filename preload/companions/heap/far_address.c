#include "companions/heap/far_address.h"

#include "common/bare/range.h"

#include <stdatomic.h>
#include <stdbool.h>

static bool is_forgone;

void far_address_forgo(void) { is_forgone = true; }

void *far_address_take(size_t size) {
    if (is_forgone) return NULL;
    static _Atomic uintptr_t taken;
    return (void *)(page_start((uintptr_t)&taken / 2) + atomic_fetch_add(&taken, page_end(size)));
}
